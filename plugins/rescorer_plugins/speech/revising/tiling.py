"""Turns the chosen units back into written words, as edits to the first transcript."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.transcripts.words import Edit, Word
from rescorer_plugins.speech.revising.network import NOWHERE
from rescorer_plugins.speech.revising.passages import Passage
from rescorer_plugins.speech.revising.restyling import Conventions, Marked
from rescorer_plugins.speech.revising.units import EMPTY

_DIGIT = re.compile(r"\d")


class _Groups(NamedTuple):
    """A transcript's groups of words, each of which is written as a whole or not at all."""

    starts: Array
    stops: Array
    first_slots: Array
    last_slots: Array
    fits: Array
    """Whether the group says just what was chosen in its slots."""
    has_digits: Array


class Tiling:
    """Covers the chosen units of a passage with the written words of its transcripts."""

    def __init__(self, passage: Passage, chosen: Array, conventions: Conventions) -> None:
        self._passage, self._chosen, self._conventions = passage, chosen, conventions
        self._groups = [*map(self._groups_of, range(len(passage.units)))]
        self._tiles = [
            dict(zip(each.first_slots[each.fits].tolist(), np.flatnonzero(each.fits), strict=True))
            for each in self._groups
        ]

    def _groups_of(self, row: int) -> _Groups:
        units, network, chosen = self._passage.units[row], self._passage.network, self._chosen
        slots = np.flatnonzero(network.places[row] != NOWHERE)
        starts, stops = (each[network.places[row, slots]] for each in (units.starts, units.stops))
        firsts = np.flatnonzero(np.diff(starts, prepend=-1))
        first_slots, last_slots = slots[firsts], np.maximum.reduceat(slots, firsts)
        starts, stops = starts[firsts], stops[firsts]
        fits = ~_any_between(network.ids[row] != chosen, first_slots, last_slots + 1)
        digits = np.array([bool(_DIGIT.search(word.text)) for word in units.words])
        has_digits = _any_between(digits, starts, stops)
        # Digits must not stand for a part of a number, as 5 would in `5 point two`.
        said = np.flatnonzero(chosen)
        is_foreign = np.isin(chosen, self._passage.speller.numbers) & (network.ids[row] != chosen)
        for beside in said.searchsorted(first_slots) - 1, said.searchsorted(last_slots, "right"):
            fits &= ~(has_digits & is_foreign[said[beside % len(said)]])
        return _Groups(starts, stops, first_slots, last_slots, fits, has_digits)

    def edits(self) -> Iterator[tuple[Edit, slice]]:
        """Yield an edit, and its slots, wherever the first transcript's own words do not fit."""
        own, chosen = self._groups[0], self._chosen
        kept = np.flatnonzero(
            own.fits & ~_any_between(self._needed(), own.first_slots, own.last_slots + 1)
        )
        previous = np.r_[-1, kept[:-1]]
        starts, stops = np.r_[0, own.last_slots[kept[:-1]] + 1], own.first_slots[kept]
        for n in np.flatnonzero((kept > previous + 1) | _any_between(chosen, starts, stops)):
            if (words := self._cover(int(starts[n]), int(stops[n]))) is None:
                continue
            start = stop = own.stops[previous[n]] if n else 0
            if kept[n] > previous[n] + 1:
                start, stop = own.starts[previous[n] + 1], own.stops[kept[n] - 1]
            if _is_initialism_of(self._passage.units[0].words[start:stop], words):
                continue
            yield Edit(int(start), int(stop), words), slice(starts[n], stops[n])

    def _needed(self) -> Array:
        """Mark the slots of each group that brings a new unit, as `15%` may beside `percent`."""
        is_new = (self._chosen != self._passage.network.ids[0]) & (self._chosen != EMPTY)
        needed = np.zeros(len(is_new), bool)
        for groups in self._groups[1:]:
            starts, stops = groups.first_slots, groups.last_slots + 1
            brings = groups.fits & (stops > starts + 1) & _any_between(is_new, starts, stops)
            for start, stop in zip(starts[brings], stops[brings], strict=True):
                needed[start:stop] = True
        return needed

    def _cover(self, slot: int, stop: int) -> list[Word] | None:
        """Return words for some slots, or None if they hold a number that no transcript has."""
        words: list[Word] = []
        speller = self._passage.speller
        while slot < stop:
            if (id := self._chosen[slot]) == EMPTY:
                slot += 1
            elif tile := self._best_tile(slot, stop):
                words += self._words_of(*tile, slot)
                slot = int(self._groups[tile[0]].last_slots[tile[1]]) + 1
            elif id in speller.numbers:
                return None
            else:
                words.append(Word(speller.texts[id]))
                slot += 1
        return words

    def _best_tile(self, slot: int, stop: int) -> tuple[int, int] | None:
        """Prefer a number in the style of the first transcript, and then the longest group."""

        def merit(tile: tuple[int, int]) -> tuple[bool, int]:
            groups, n = self._groups[tile[0]], tile[1]
            return groups.has_digits[n] == self._conventions.has_digits, groups.last_slots[n]

        tiles = [(row, int(own[slot])) for row, own in enumerate(self._tiles) if slot in own]
        return max((tile for tile in tiles if merit(tile)[1] < stop), key=merit, default=None)

    def _words_of(self, row: int, group: int, slot: int) -> Sequence[Word]:
        """Return a group's words, with their times on the first transcript's clock."""
        groups = self._groups[row]
        words = self._passage.units[row].words[groups.starts[group] : groups.stops[group]]
        middle = float(self._passage.network.times[row, slot])
        if np.isnan(middle):
            return self._conventions.spelled(Word(word.text) for word in words)
        shift = middle - (words[0].start + words[0].end) / 2  # type: ignore[operator]
        return self._conventions.spelled(_shifted(word, shift) for word in words)


def _is_initialism_of(old: Sequence[Word], new: Sequence[Word]) -> bool:
    """Say whether the new words only lack the dots of the old, as `us` does those of `U.S.`."""
    if len(old) != 1 or len(new) != 1:
        return False
    dotted, plain = (Marked.of(words[0].text).core.lower() for words in (old, new))
    return "." in dotted and dotted.replace(".", "") == plain


def _shifted(word: Word, seconds: float) -> Word:
    start, end = (time if time is None else time + seconds for time in (word.start, word.end))
    return Word(word.text, start, end)


def _any_between(values: Array, starts: Array, stops: Array) -> Array:
    totals = np.r_[0, np.cumsum(values != 0)]
    return totals[stops] > totals[starts]
