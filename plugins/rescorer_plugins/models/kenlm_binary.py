import sys
from collections.abc import Sequence
from copy import copy
from math import log
from pathlib import Path
from typing import Any, Self

import numpy as np

from rescorer import RescorerError
from rescorer.plugin_api import (
    FileGuard,
    ModelSource,
    NgramScorer,
    Spec,
    TokenScores,
    choose_tokenizer,
    require,
    should_map,
)


class KenLm(ModelSource):
    """KenLM binary models, to score with. They need the kenlm extra."""

    def matches_file(self, head: bytes) -> bool:
        return head.startswith(b"mmap lm ")

    def load(self, source: str) -> NgramScorer:
        kenlm = _library(source)
        config, guard = kenlm.Config(), None
        config.show_progress, config.load_method = False, kenlm.LoadMethod.READ
        if should_map(source):
            with Path(source).open("rb") as file:
                config.load_method, guard = kenlm.LoadMethod.LAZY, FileGuard(source, file.fileno())
        try:
            return _Scorer(kenlm.Model(source, config), guard)
        except OSError as error:
            reason = " ".join(str(error.__cause__ or error).split())
            raise RescorerError(
                f"{source}: KenLM cannot read it ({reason}). If it is compressed, decompress it; "
                "otherwise copy it again, or give the ARPA file that it was built from."
            ) from error


def _library(source: str) -> Any:
    try:
        return require("kenlm", "kenlm")
    except RescorerError as error:
        if sys.version_info < (3, 13):
            raise
        raise type(error)(
            f"{source}: a KenLM binary model needs the module kenlm, whose release does not build "
            "on Python 3.13 or later, so the extra kenlm installs nothing here. Give the ARPA "
            "file that the model was built from, or use Python 3.11 or 3.12."
        ) from error


class _Scorer(NgramScorer):
    def __init__(self, model: Any, guard: FileGuard | None) -> None:
        self._model, self._guard, self.order = model, guard, model.order
        self.tokenizer = choose_tokenizer("whitespace").create()

    def configured(self, *, tokenizer: Spec | None = None) -> Self:
        scorer = copy(self)
        scorer.tokenizer = choose_tokenizer(tokenizer).create() if tokenizer else self.tokenizer
        return scorer

    def score_batch(self, texts: Sequence[str], bos: bool, eos: bool) -> TokenScores:
        if self._guard:
            self._guard.check()
        rows, starts = [], [0]
        for text in self.tokenizer.spaced(texts):
            rows += self._model.full_scores(_sentence(text), bos, eos)
            starts.append(len(rows))
        values, orders, unknown = np.array(rows, float).reshape(-1, 3).T
        return TokenScores(values * log(10), unknown > 0, np.array(starts), orders.astype(np.uint8))


def _sentence(text: str) -> bytes:
    """Drop the `<s>` and `</s>` around a line, and make any inside it `<unk>`.

    rescorer's own models treat these markers in the same way.
    """
    words = text.encode(errors="replace").split()
    words = words[words[:1] == [b"<s>"] : len(words) - (words[-1:] == [b"</s>"])]
    return b" ".join(b"<unk>" if word in (b"<s>", b"</s>") else word for word in words)
