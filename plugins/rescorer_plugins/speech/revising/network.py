"""Aligns transcripts into a confusion network, one after another, as ROVER does (Fiscus 1997)."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.runtime.arrays import Array
from rescorer_plugins.speech.revising.units import BREAK, BREAK_WORD, EMPTY, Units, ngram_codes

NOWHERE = -1
"""The place of a unit that a transcript lacks."""

# Different words that are further apart never share a slot. Subtitles tell a word's time roughly.
_MAX_SECONDS_APART = 4.0
_SHARE_OF_OUTLIERS = 0.02
_MAX_CELLS = 2_500  # A larger stretch is first cut at the runs of units that both sides have.
_LEAST_RUN = 2
_SUBSTITUTION, _PER_LETTERS, _OPTIONAL = 0.7, 0.6, 0.5

_Pair = tuple[int, int]


class Network(NamedTuple):
    """Each array has a row for each transcript, and a column for each slot."""

    ids: Array
    places: Array
    """The number of the transcript's unit that stands in the slot, or `NOWHERE`."""
    times: Array
    """The unit's time on the first clock that any transcript has, or NaN."""

    @classmethod
    def of(cls, transcripts: Sequence[Units], texts: Sequence[str]) -> Self:
        """Align some transcripts. `texts` has the unit of each id."""
        first = transcripts[0]
        network = cls(first.ids[None], np.arange(len(first.ids))[None], first.times()[None])
        for units in transcripts[1:]:
            network = network.joined(units, texts)
        return network.with_first_breaks()

    @classmethod
    def of_ids(cls, rows: Sequence[Array], texts: Sequence[str]) -> Self:
        """Align some sequences of ids that have no times."""
        transcripts = [Units([BREAK_WORD], ids, 0 * ids, 0 * ids + 1) for ids in rows]
        return cls.of(transcripts, texts)

    def joined(self, units: Units, texts: Sequence[str]) -> Self:
        """Add a transcript, with a new slot for each of its units that fits none."""
        aligner = _Aligner(self, units, texts)
        slots, places = np.array([*aligner.pairs()], np.int64).reshape(-1, 2).T

        def stacked(old: Array, new: Array, padding: float) -> Array:
            # NOWHERE is -1, and so selects the padding.
            old = np.pad(old, ((0, 0), (0, 1)), constant_values=padding)
            return np.vstack([old[:, slots], np.append(new, padding)[places]])

        return type(self)(
            stacked(self.ids, units.ids, EMPTY),
            stacked(self.places, np.arange(len(units.ids)), NOWHERE),
            stacked(self.times, aligner.unit_times, np.nan),
        )

    def with_first_breaks(self) -> Self:
        """Give every transcript the breaks of the first, and no others."""
        kept = ~(self.ids[1:] == BREAK).any(axis=0) | (self.ids[0] == BREAK)
        ids, places, times = (array[:, kept] for array in self)
        ids[:, ids[0] == BREAK] = BREAK
        return type(self)(ids, places, times)


class _Aligner:
    """Pairs the slots of a network with the units of one more transcript."""

    def __init__(self, network: Network, units: Units, texts: Sequence[str]) -> None:
        votes = sum(network.ids == row for row in network.ids)
        leaders = (votes * (network.ids != EMPTY)).argmax(axis=0)
        pivot = network.ids[leaders, np.arange(len(leaders))]
        self._slots, self._texts = network.ids.T.tolist(), texts
        self._pivot, self._ids = pivot.tolist(), units.ids.tolist()
        slot_times, self.unit_times = np.fmin.reduce(network.times), units.times()
        self._times: tuple[Array, Array] | None = None
        if not (np.isnan(slot_times).all() or np.isnan(self.unit_times).all()):
            self.unit_times += _clock_shift(pivot, slot_times, units.ids, self.unit_times)
            if not np.isnan(self.unit_times).all():
                self._times = _filled(slot_times), _filled(self.unit_times)

    def pairs(self) -> Iterator[_Pair]:
        return self._by_runs(range(len(self._pivot)), range(len(self._ids)))

    def _between(self, slots: range, units: range) -> Iterator[_Pair]:
        if not (slots and units):
            return zip_longest(slots, units, fillvalue=NOWHERE)
        is_small = len(slots) * len(units) <= _MAX_CELLS
        return iter(self._cheapest(slots, units)) if is_small else self._by_runs(slots, units)

    def _by_runs(self, slots: range, units: range) -> Iterator[_Pair]:
        """Pair the runs that both sides have at about the same time, and then what lies between."""
        left, right = self._pivot[slots.start : slots.stop], self._ids[units.start : units.stop]
        blocks = Levenshtein.opcodes(left, right, score_hint=len(left) // 8).as_matching_blocks()
        runs = [(slots[a], units[b], n) for a, b, n in blocks if n >= _LEAST_RUN]
        near = self._are_near
        runs = [(i, j, n) for i, j, n in runs if near(i, j) and near(i + n - 1, j + n - 1)]
        if not runs and len(slots) * len(units) > _MAX_CELLS:
            yield from self._by_halves(slots, units)
            return
        slot, unit = slots.start, units.start
        for i, j, n in [*runs, (slots.stop, units.stop, 0)]:
            yield from self._between(range(slot, i), range(unit, j))
            slot, unit = i + n, j + n
            yield from zip(range(i, slot), range(j, unit), strict=True)

    def _by_halves(self, slots: range, units: range) -> Iterator[_Pair]:
        """Cut both sides at their middle time, or if that cuts neither, each in its own middle."""
        i, j = len(slots) // 2, len(units) // 2
        if self._times:
            left, right = self._times[0][slots], self._times[1][units]
            middle = np.median(np.r_[left, right])
            if (cuts := (int((left < middle).sum()), int((right < middle).sum()))) != (0, 0):
                i, j = cuts
        yield from self._between(slots[:i], units[:j])
        yield from self._between(slots[i:], units[j:])

    def _are_near(self, slot: int, unit: int) -> bool:
        if not (times := self._times) or self._ids[unit] == BREAK:
            return True
        return abs(times[0][slot] - times[1][unit]) <= _MAX_SECONDS_APART

    def _cheapest(self, slots: range, units: range) -> list[_Pair]:
        """Align by edit distance (Wagner and Fischer 1974). Like letters make a pair cheaper."""
        row = [(float(n), 0, 1) for n in range(len(units) + 1)]
        table = [row]  # A cell has its cost, and the slots and the units that its last step takes.
        for slot in slots:
            above, skip = row, _OPTIONAL if EMPTY in self._slots[slot] else 1.0
            row = [(above[0][0] + skip, 1, 0)]
            for n, unit in enumerate(units):
                paired = above[n][0] + self._cost(slot, unit)
                row.append(
                    min((paired, 1, 1), (above[n + 1][0] + skip, 1, 0), (row[n][0] + 1, 0, 1))
                )
            table.append(row)
        pairs, i, j = [], len(slots), len(units)
        while i or j:
            _, takes_slot, takes_unit = table[i][j]
            i, j = i - takes_slot, j - takes_unit
            pairs.append((slots[i] if takes_slot else NOWHERE, units[j] if takes_unit else NOWHERE))
        return pairs[::-1]

    def _cost(self, slot: int, unit: int) -> float:
        id = self._ids[unit]
        if id in self._slots[slot]:
            return 0.0 if self._are_near(slot, unit) else _SUBSTITUTION
        if BREAK in (id, self._pivot[slot]) or not self._are_near(slot, unit):
            return np.inf
        letters = Levenshtein.normalized_distance(self._texts[self._pivot[slot]], self._texts[id])
        return _SUBSTITUTION + _PER_LETTERS * letters


def _filled(times: Array) -> Array:
    """Give each unit without a time one between those of its neighbours."""
    known = np.flatnonzero(~np.isnan(times))
    return np.interp(np.arange(len(times)), known, times[known])


def _clock_shift(ids: Array, times: Array, other_ids: Array, other_times: Array) -> float:
    """Return the seconds to add to the other's clock, by the trigrams that each has only once.

    If no shift makes the clocks agree, as when one runs faster, the result is NaN.
    """
    (ours, here), (theirs, there) = map(_single_trigrams, (ids, other_ids))
    _, i, j = np.intersect1d(ours, theirs, return_indices=True)
    shifts = times[here[i]] - other_times[there[j]]
    if not len(shifts := shifts[~np.isnan(shifts)]):
        return 0.0
    shift = float(np.median(shifts))
    outliers = (abs(shifts - shift) > _MAX_SECONDS_APART).sum()
    return shift if outliers <= 1 + _SHARE_OF_OUTLIERS * len(shifts) else np.nan


def _single_trigrams(ids: Array) -> tuple[Array, Array]:
    """Return a code for each trigram that occurs once, and its place."""
    codes, places, counts = np.unique(ngram_codes(ids, 3), return_index=True, return_counts=True)
    return codes[counts == 1], places[counts == 1]
