"""Picks the candidates that a slow model is asked about: a cascade, with a cheap guide first."""

from collections.abc import Mapping, Sequence
from itertools import compress, pairwise

import numpy as np
from msgspec.structs import replace

from rescorer.plugins.contracts.batch import Batch
from rescorer.ranking.mert import first_best
from rescorer.runtime.arrays import Array

# How many nats a slow model is taken to give a candidate at most, over what the guide gives it.
_DOUBT_OF_MODEL, _DOUBT_OF_LENGTH = 6.0, 10.0
_NATS_PER_BYTE = 0.4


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
        self._lists = lists
        fast = [column for name, column in columns.items() if name.startswith("lm:")]
        by_models = np.mean(fast, axis=0) if fast else np.zeros(len(lists.texts))
        by_length = -_NATS_PER_BYTE * np.array(
            [len(t.encode(errors="replace")) for t in lists.texts]
        )
        self._guide = np.where(by_models < 0, by_models, by_length)
        slow_weights = np.array([weights.get(name, 0.0) for name in slow_names])
        totals = slow_weights.sum() * self._guide
        for name, column in columns.items():
            totals += weights.get(name, 0.0) * column
        self.winners = first_best(totals, lists.starts)
        """The index of each list's best candidate so far."""
        doubt = abs(slow_weights).sum() * np.where(by_models < 0, _DOUBT_OF_MODEL, _DOUBT_OF_LENGTH)
        self.is_asked = totals + doubt >= totals[self.winners][lists.owners]
        # If only one text can win, nothing needs to be asked.
        is_rival = self.is_asked & (lists.text_ids != lists.text_ids[self.winners][lists.owners])
        self.is_open = np.bincount(lists.owners, is_rival) > 0
        """Whether each list has a rival to its winner."""
        self.is_asked &= self.is_open[lists.owners]

    def asked(self) -> Batch:
        """Return the open lists, each with only the candidates that can win."""
        bounds = zip(self._lists, pairwise(self._lists.starts.tolist()), strict=True)
        return Batch(
            [
                replace(item, candidates=[*compress(item.candidates, self.is_asked[start:end])])
                for item, (start, end) in compress(bounds, self.is_open)
            ]
        )

    def completed(self, scores: Array) -> Array:
        """Given the scores of the `asked` candidates, estimate the others' by the guide.

        Each stays as far behind its list's winner so far as the guide had it, and so cannot win.
        """
        values = self._guide.copy()
        values[self.is_asked] = scores
        shift = (values - self._guide)[self.winners][self._lists.owners]
        return np.where(self.is_asked, values, self._guide + shift)
