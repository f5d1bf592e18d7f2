"""What the decoder's own ranking says of each candidate, in units that suit any decoder."""

from collections.abc import Sequence

import numpy as np

from rescorer.plugin_api import Array, Batch, CandidateList, Feature
from rescorer.plugins.languages import spoken_forms
from rescorer.ranking.mert import first_best
from rescorer.runtime.arrays import descending_order, starts_of
from rescorer.text.joined_lines import JoinedLines
from rescorer_plugins.features.counting import count_by_line, is_alphanumeric

_LEADERS = 10  # The spread of a list is measured among this many of its best scores.
_MAX_RATIO = 4  # The unit of a list's margins is within this factor of its spread.
_RANKS_PER_UNIT = 3


class Margin(Feature):
    """How far a candidate's score is behind the best of its list, whatever the scale of the scores.

    With `by_rank`, the order of a list stands in for scores that are absent or all equal.
    """

    def __init__(self, by_rank: bool = False) -> None:
        self._by_rank = by_rank

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        batch = Batch.of(lists)
        scores, owners, starts, ranks = (
            decoder_scores(batch),
            batch.owners,
            batch.starts,
            batch.ranks,
        )
        best = np.maximum.reduceat(scores, starts[:-1])
        own = ~batch.is_recombined  # The estimated scores of mixtures must not change the unit.
        spread = _spreads(scores[own], owners[own])
        # A best log probability near 0 shows a decoder that is sure, so its gaps count for more.
        doubt = np.clip(-best, spread / _MAX_RATIO, spread * _MAX_RATIO)
        unit = np.where(best < 0, doubt, spread)[owners]
        without_scores = -ranks / _RANKS_PER_UNIT if self._by_rank else np.zeros(len(ranks))
        return {"margin": np.divide(scores - best[owners], unit, without_scores, where=unit > 0)}


class Copies(Feature):
    """The log of the number of times that a candidate's text is in its list."""

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        batch = Batch.of(lists)
        ids = batch.starts[batch.owners] + batch.text_ids
        return {"copies": np.log(np.bincount(ids)[ids])}


class DroppedLetters(Feature):
    """How many spoken letters a candidate has fewer than the best scored one of its list.

    A language model prefers whatever leaves speech out, and this offsets that. Letters are counted
    as bytes of UTF-8, so a Chinese character is worth three.
    """

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        batch = Batch.of(lists)
        spoken = JoinedLines.of(spoken_forms(batch.lines, self.language))
        letters = count_by_line(spoken, is_alphanumeric(spoken.data) | (spoken.data >= 0x80))
        best = first_best(decoder_scores(batch), batch.starts)
        return {"dropped_letters": np.maximum(letters[best][batch.owners] - letters, 0)}


def decoder_scores(batch: Batch) -> Array:
    """Return the decoder's score of each candidate, where a higher one is better.

    A decoder puts its choice first, which shows if its scores are costs.
    """
    named, owners, starts = batch.scores, batch.owners, batch.starts
    scores = named.get("first_pass", sum(named.values(), np.zeros(len(owners))))
    first = scores[starts[:-1]]
    lowest, highest = (each.reduceat(scores, starts[:-1]) for each in (np.minimum, np.maximum))
    falls = np.diff(scores, prepend=0) < 0
    falls[starts[:-1]] = False
    only_rise = (np.bincount(owners, falls) == 0) & ~np.isclose(np.bincount(owners, scores), 1)
    # Scores that start from their lowest are costs, unless they may be unsorted probabilities.
    are_costs = (first == lowest) & (first >= 0) & ((highest >= 1) | only_rise)
    # If a plain sum of the scores favours another candidate, it is not the decoder's total.
    is_sum = len(named) > 1 and "first_pass" not in named
    signs = np.select([are_costs, (first < highest) & is_sum], [-1.0, 0.0], 1.0)
    return signs[owners] * scores


def _spreads(scores: Array, owners: Array) -> Array:
    """Return the mean excess of each list's best scores over the last of them.

    This is Hill's estimate of the scale of their gaps, which does not depend on their number.
    """
    starts = starts_of(np.bincount(owners))
    descending = scores[descending_order(scores, owners)]
    leaders = np.minimum(np.diff(starts), _LEADERS)
    excess = np.maximum(descending - descending[starts[:-1] + leaders - 1][owners], 0)
    return np.bincount(owners, excess) / np.maximum(leaders - 1, 1)
