from collections.abc import Sequence
from copy import copy
from math import log
from typing import Any, Self

import numpy as np

from rescorer import RescorerError
from rescorer.plugin_api import (
    ModelSource,
    NgramScorer,
    Spec,
    TokenScores,
    choose_tokenizer,
    require,
)


class KenLm(ModelSource):
    """KenLM binary models, to score with. They need the kenlm extra."""

    def matches_file(self, head: bytes) -> bool:
        return head.startswith(b"mmap lm ")

    def load(self, source: str) -> NgramScorer:
        kenlm = require("kenlm", "kenlm")
        config = kenlm.Config()
        config.show_progress, config.load_method = False, kenlm.LoadMethod.LAZY
        try:
            return _Scorer(kenlm.Model(source, config))
        except OSError as error:
            reason = " ".join(str(error.__cause__ or error).split())
            raise RescorerError(
                f"{source}: KenLM cannot read it ({reason}). If it is compressed, decompress it; "
                "otherwise copy it again, or give the ARPA file that it was built from."
            ) from error


class _Scorer(NgramScorer):
    def __init__(self, model: Any) -> None:
        self._model, self.order = model, model.order
        self.tokenizer = choose_tokenizer("whitespace").create()

    def configured(self, *, tokenizer: Spec | None = None) -> Self:
        scorer = copy(self)
        scorer.tokenizer = choose_tokenizer(tokenizer).create() if tokenizer else self.tokenizer
        return scorer

    def score_batch(self, texts: Sequence[str], bos: bool, eos: bool) -> TokenScores:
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
