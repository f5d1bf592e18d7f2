"""Cuts a confusion network into the stretches where transcripts differ, and lists their paths."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer_plugins.speech.revising.network import Network
from rescorer_plugins.speech.revising.units import BREAK, EMPTY

ABSENT = -1
"""The id in a slot where a transcript has no vote."""

_MAX_SLOTS, _MIXTURES = 6, 6
# A transcript that lacks this many units in a row has left that part of the recording out.
_LEFT_OUT = 25
# A recogniser that is stuck in a loop says each of its units at least this often, on average.
_LOOP = 4

Path = tuple[int, ...]
"""An id for each slot of a stretch."""


class Stretch(NamedTuple):
    start: int
    stop: int
    paths: list[Path]
    """The candidates, of which the earliest transcript's is the first."""


def runs_of(mask: Array) -> list[list[int]]:
    """Return the start and the stop of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def ballots(network: Network) -> Array:
    """Return the network's ids, with `ABSENT` for the votes that must not count.

    A later transcript that was cut short must not delete the rest, and a loop is no speech.
    """
    ids = network.ids.copy()
    for n, row in enumerate(network.ids):
        for start, stop in runs_of(row <= BREAK):
            if stop - start < _LEFT_OUT:
                continue
            said = [each[each > BREAK].tolist() for each in network.ids[:, start:stop]]
            absent = [other for other, units in enumerate(said) if _is_loop(units)]
            lengths = [len(units) for other, units in enumerate(said) if other not in absent]
            if n and max(lengths) >= _LEFT_OUT:
                absent.append(n)
            ids[absent, start:stop] = ABSENT
    return np.where(network.ids == BREAK, BREAK, ids)


def _is_loop(units: Sequence[int]) -> bool:
    return len(units) >= max(_LEFT_OUT, _LOOP * len({*pairwise(units)}))


def plurality(ids: Array) -> tuple[Array, Array]:
    """Return each slot's winner, which in a tie is the earliest transcript's, and its votes."""
    votes = sum(ids == row for row in ids) * (ids != ABSENT)
    winners = ids[votes.argmax(axis=0), np.arange(ids.shape[1])]
    return np.maximum(winners, EMPTY), votes.max(axis=0)


def stretches(ids: Array) -> Iterator[Stretch]:
    """Yield the runs of slots in which the ballots differ."""
    winners, votes = plurality(ids)
    is_open = ((ids != winners) & (ids != ABSENT)).any(axis=0)
    is_firm = (2 * votes > (ids != ABSENT).sum(axis=0)) & (winners != EMPTY)
    firmness, columns = (votes * is_firm).tolist(), ids.T.tolist()
    for first, after in runs_of(is_open):
        for start, stop in _parts(first, after, firmness):
            yield Stretch(start, stop, [*dict.fromkeys(_paths(columns[start:stop]))])


def _parts(start: int, stop: int, firmness: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Cut a long run of slots, each time after the word with the largest majority."""
    while stop - start > _MAX_SLOTS:
        firm = (n for n in range(start, stop - 1) if firmness[n])
        if (cut := next(firm, None)) is None:
            break
        cut = max(range(cut, min(cut + _MAX_SLOTS, stop - 1)), key=lambda n: (firmness[n], n))
        yield start, cut + 1
        start = cut + 1
    yield start, stop


def _paths(slots: Sequence[list[int]]) -> list[Path]:
    """List each transcript's own path, and the mixtures of them that have the most votes."""
    own = [path for path in zip(*slots, strict=True) if ABSENT not in path]
    if len(slots) == 1:
        return own
    if len(slots) > _MAX_SLOTS:
        return [*own, tuple(plurality(np.array(slots).T)[0].tolist())]
    beam: list[tuple[int, Path]] = [(0, ())]
    for slot in slots:
        counts = Counter(id for id in slot if id != ABSENT) or {EMPTY: 0}
        longer = ((votes + n, (*path, id)) for votes, path in beam for id, n in counts.items())
        beam = heapq.nlargest(_MIXTURES, longer, key=lambda entry: entry[0])
    return [*own, *(path for _, path in beam)]
