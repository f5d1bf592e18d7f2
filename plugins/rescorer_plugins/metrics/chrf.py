"""chrF (Popović 2015) with sacrebleu's defaults, for many pairs of texts at once."""

from collections.abc import Sequence

import numpy as np

from rescorer.plugin_api import Array, Metric
from rescorer.runtime.arrays import starts_of
from rescorer.runtime.kernels import kernel
from rescorer_plugins.metrics.signature import signature_of

_ORDER = 6
_BETA = 2


class Chrf(Metric):
    """chrF2, the F-score of character n-grams up to 6, as in sacrebleu."""

    label = "chrF2"
    higher_is_better = True

    def __init__(self, lowercase: bool = False) -> None:
        self._lowercase = lowercase

    def statistics(self, texts: Sequence[str], references: Sequence[str]) -> Array:
        """Return each text's statistics against the reference that gives it the best score."""
        if self._lowercase:
            texts, references = [t.lower() for t in texts], [r.lower() for r in references]
        pairs = pairwise_statistics(texts, references)
        return pairs[np.arange(len(texts)), f_score(pairs).argmax(axis=1)]

    def figure(self, statistics: Array) -> Array:
        return f_score(statistics)

    def signature(self, reference_counts: set[int]) -> str:
        from sacrebleu.metrics.chrf import CHRF

        return signature_of(CHRF, {"lowercase": self._lowercase}, reference_counts)


def f_score(statistics: Array) -> Array:
    """Compute chrF from the mean precision and recall over the orders that both sides have."""
    found, wanted, matches = (statistics[..., k * _ORDER : (k + 1) * _ORDER] for k in range(3))
    orders = np.maximum(np.count_nonzero(found * wanted, axis=-1), 1)
    precision, recall = (
        (matches / np.maximum(n, 1)).sum(axis=-1) / orders for n in (found, wanted)
    )
    weighted = np.maximum(_BETA**2 * precision + recall, 1e-300)
    return 100 * (1 + _BETA**2) * precision * recall / weighted


def pairwise_statistics(texts: Sequence[str], references: Sequence[str]) -> Array:
    """Return a row of statistics for each pair of a text and a reference.

    A row has the text's n-gram counts by order, then the reference's, and then the matches.
    """
    squeezed = ["".join(text.split()) for text in (*texts, *references)]
    characters = np.frombuffer("".join(squeezed).encode("utf-32-le", "replace"), np.uint32)
    starts = starts_of([len(text) for text in squeezed])
    statistics = np.zeros((len(texts), len(references), 3 * _ORDER))
    ids = np.zeros(len(characters), np.int64)
    for n in range(min(_ORDER, len(characters))):
        _, ids = np.unique(ids[: len(characters) - n] << 21 | characters[n:], return_inverse=True)
        _count_matches(ids, starts, n, statistics)
    return statistics


@kernel
def _count_matches(ids: Array, starts: Array, n: int, statistics: Array) -> None:
    """Fill in the statistics of order n + 1. `ids` numbers the n-gram at each character."""
    texts, references = statistics.shape[0], statistics.shape[1]
    unmatched = np.zeros(len(ids), np.int64)
    for j in range(references):
        theirs = ids[starts[texts + j] : max(starts[texts + j + 1] - n, 0)]
        for id in theirs:
            unmatched[id] += 1
        for i in range(texts):
            ours, matches = ids[starts[i] : max(starts[i + 1] - n, 0)], 0
            for id in ours:
                matches += unmatched[id] > 0
                unmatched[id] -= 1
            for id in ours:
                unmatched[id] += 1
            statistics[i, j, n] = len(ours) if len(theirs) else 0
            statistics[i, j, _ORDER + n], statistics[i, j, 2 * _ORDER + n] = len(theirs), matches
        for id in theirs:
            unmatched[id] = 0
