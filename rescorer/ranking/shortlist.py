"""Prunes the candidates that a slow model is asked about: a cascade, with a cheap guide first."""

from collections.abc import Mapping, Sequence
from itertools import compress, pairwise

import numpy as np
from msgspec.structs import replace

from rescorer.plugins.contracts.batch import Batch
from rescorer.ranking.mert import first_best
from rescorer.runtime.arrays import Array

# A candidate is kept if it would win with this many more nats than the guide gives it. A margin of
# 6 skips half of a recogniser's candidates, but costs over a tenth of what a neural model gains.
_PRUNING_MARGIN = 10.0
_NATS_PER_BYTE = 0.4  # What one more byte costs a rival, on average, under a neural model.


class Shortlist:
    """Ranks some lists as if the slow models agreed with a guide, to see who can still win.

    The guide is the mean of the fast models or, where none has a say, a text's length.
    """

    def __init__(
        self,
        lists: Batch,
        columns: Mapping[str, Array],
        weights: Mapping[str, float],
        slow_names: Sequence[str],
    ) -> None:
        """`columns` has all the features but the slow models' log probabilities, `slow_names`."""
        self._lists, self._guide = lists, _guide(lists, columns)
        slow_weights = np.array([weights.get(name, 0.0) for name in slow_names])
        totals = slow_weights.sum() * self._guide
        for name, column in columns.items():
            totals += weights.get(name, 0.0) * column
        self.winners = first_best(totals, lists.starts)
        """The index of each list's best candidate by the guide."""
        winner = self.winners[lists.owners]
        can_win = totals + abs(slow_weights).sum() * _PRUNING_MARGIN >= totals[winner]
        is_rival = can_win & (lists.text_ids != lists.text_ids[winner])
        self.is_contested = np.bincount(lists.owners, is_rival) > 0
        """Whether more than one text can win each list. If not, nothing needs to be asked."""
        self.is_kept = can_win & self.is_contested[lists.owners]

    def kept(self) -> Batch:
        """Return the contested lists, each with only the candidates that can win."""
        bounds = zip(self._lists, pairwise(self._lists.starts.tolist()), strict=True)
        return Batch(
            [
                replace(item, candidates=[*compress(item.candidates, self.is_kept[start:end])])
                for item, (start, end) in compress(bounds, self.is_contested)
            ]
        )

    def with_estimates(self, scores: Array) -> Array:
        """Given the scores of the `kept` candidates, return scores for all.

        A pruned one stays as far behind the guide's winner as the guide had it, so it cannot win.
        """
        values = self._guide.copy()
        values[self.is_kept] = scores
        shift = (values - self._guide)[self.winners][self._lists.owners]
        return np.where(self.is_kept, values, self._guide + shift)


def _guide(lists: Batch, columns: Mapping[str, Array]) -> Array:
    by_length = -_NATS_PER_BYTE * (np.diff(lists.lines.ends, prepend=-1) - 1)
    if not (fast := [column for name, column in columns.items() if name.startswith("lm:")]):
        return by_length
    by_models = np.mean(fast, axis=0)
    return np.where(by_models < 0, by_models, by_length)
