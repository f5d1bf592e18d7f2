import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from rescorer.plugin_api import Array, Metric, log
from rescorer.plugins.languages import primary_language
from rescorer.text import scripts
from rescorer_plugins.metrics.signature import signature_of

_ORDER = 4


class Bleu(Metric):
    """BLEU, from sacrebleu's counts. Its tokenizer is 13a, or zh for Chinese."""

    label = "BLEU"
    higher_is_better = True
    _is_checked = False

    def __init__(
        self,
        tokenize: Literal["13a", "zh", "intl", "char", "none"] | None = None,
        lowercase: bool = False,
    ) -> None:
        self._tokenize, self._lowercase = tokenize, lowercase

    @property
    def _settings(self) -> dict[str, Any]:
        default = "zh" if primary_language(self.language) == "zh" else "13a"
        return {"tokenize": self._tokenize or default, "lowercase": self._lowercase}

    @cached_property
    def _counter(self) -> BLEU:
        # Without effective_order, sacrebleu logs a warning for each sentence.
        return BLEU(**self._settings, effective_order=True)

    def statistics(self, texts: Sequence[str], references: Sequence[str]) -> list[list[int]]:
        """Return each text's length, the reference's, and the matches and n-grams by order."""
        if not self._is_checked:
            self._is_checked = True
            is_unspaced = re.search(f"{scripts.UNSPACED}{{2}}", references[0])
            if is_unspaced and self._settings["tokenize"] == "13a":
                log.warning("BLEU takes the words between spaces. For Chinese, give --lang zh.")
        scores = {text: self._counter.sentence_score(text, references) for text in {*texts}}
        return [
            [s.sys_len, s.ref_len, *s.counts, *s.totals] for s in map(scores.__getitem__, texts)
        ]

    def figure(self, statistics: Array) -> Array:
        """Compute BLEU as sacrebleu does, for many sums of statistics at once.

        Its exponential smoothing gives the kth order that has no match 1 / 2^k of a match.
        """
        length, wanted = statistics[..., 0], statistics[..., 1]
        matches, totals = statistics[..., 2 : 2 + _ORDER], statistics[..., 2 + _ORDER :]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
        precision = np.log(smoothed / np.maximum(totals, 1)).mean(axis=-1)
        brevity = np.minimum(1 - wanted / np.maximum(length, 1), 0)
        return 100 * np.exp(precision + brevity) * ((matches[..., 0] > 0) & (totals[..., -1] > 0))

    def sentence_loss(self, statistics: Array) -> Array:
        """Add 1 to the counts above order 1 (Lin and Och 2004), or short texts would all tie."""
        return self.loss(statistics + np.array([0, 0, *[0, 1, 1, 1] * 2]))

    def signature(self, reference_counts: set[int]) -> str:
        return signature_of(BLEU, self._settings, reference_counts)
