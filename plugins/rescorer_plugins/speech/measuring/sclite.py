"""Aligns two networks of alternatives, with the costs and the ties of NIST's sclite."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.kernels import helper, tiered_kernel
from rescorer_plugins.speech.measuring.alternatives import State
from rescorer_plugins.speech.measuring.stretches import Alignment

# sclite adds its costs in 32 bits, and the rounding decides some ties.
_MATCH, _SUBSTITUTION, _NEVER = map(np.float32, (0, 4, np.inf))
_GAP, _OPTIONAL_GAP, _EMPTY_BRANCH = 3, 2, 0.001
_NO_UNIT, _JOIN = 0, 1  # The units are numbered after these.
_CELLS, _LEAST_MARGIN = 8_000_000, 50


class _Arrays(NamedTuple):
    """The states of a network."""

    units: Array
    previous: Array
    gaps: Array
    """The cost of pairing each with nothing: a deletion or an insertion."""


def align_networks(reference: Sequence[State], transcript: Sequence[State]) -> Alignment:
    """An optional unit that the other side lacks is correct, and is paired with itself in brackets.

    The table of costs has a row for each state of the reference, and a column for the transcript's.
    """
    numbers = {"": _NO_UNIT, " ": _JOIN}
    wanted, found = _arrays(reference, numbers), _arrays(transcript, numbers)
    low, high = _band(wanted, found)
    starts = starts_of(high - low + 1)
    path = np.empty((len(reference) + len(transcript), 2), np.int64)
    length = _cheapest_path(np.empty(starts[-1], np.float32), starts, low, wanted, found, path)

    pairs, positions, nothing = [], array("i"), reference[0]
    last_row = last_column = 0
    for row, column in path[:length][::-1].tolist():
        meant = reference[row] if row != last_row else nothing
        heard = transcript[column] if column != last_column else nothing
        pair = meant.unit, heard.unit
        if (meant.is_optional or heard.is_optional) and not all(pair):
            excused = f"({meant.unit or heard.unit})"
            pair = excused, excused
        if any(pair):
            pairs.append(pair)
            positions.append(row)
        last_row, last_column = row, column
    return Alignment(pairs, positions, len(reference) - 1)


def _arrays(network: Sequence[State], numbers: dict[str, int]) -> _Arrays:
    units = (" " if state.is_join else state.unit for state in network)
    gaps = [_OPTIONAL_GAP if s.is_optional else _GAP if s.unit else _EMPTY_BRANCH for s in network]
    return _Arrays(
        np.array([numbers.setdefault(unit, len(numbers)) for unit in units], np.int64),
        np.array([state.previous for state in network], np.int64),
        np.array(gaps, np.float32),
    )


def _band(wanted: _Arrays, found: _Arrays) -> tuple[Array, Array]:
    """Return the first and last column of the table to fill, for each row.

    A large table is filled only near a guide: the alignment of the two first readings by the fewest
    edits. That keeps the work in proportion to the length. The band always holds the guide itself.
    """
    rows, last = np.arange(len(wanted.units)), len(found.units) - 1
    if len(rows) * last <= _CELLS:
        return np.zeros_like(rows), np.full_like(rows, last)
    said, heard = _first_reading(wanted), _first_reading(found)
    blocks = Levenshtein.opcodes(
        wanted.units[said].tolist(), found.units[heard].tolist(), score_hint=31
    )
    corners = np.array([(0, 0), *((block.src_end, block.dest_end) for block in blocks)]).T

    def passed(rows: Array) -> Array:
        """Return how many units of the transcript the guide has passed at these rows."""
        counts = np.interp(said.searchsorted(rows, "right"), *corners).astype(np.int64)
        return np.where(rows < 0, 0, counts)

    # The band reaches so far along both axes, to get around a long gap in either text.
    margin = max(_CELLS // (4 * len(rows)), _LEAST_MARGIN)
    low = np.append(0, heard)[passed(wanted.previous - margin)] - margin
    high = np.append(heard, last)[passed(rows + margin)] + margin
    return low.clip(min=0), high.clip(max=last)


def _first_reading(network: _Arrays) -> Array:
    """Return the states that have a unit in the first branch of each choice, unless optional."""
    states, previous = [len(network.units) - 1], network.previous.tolist()
    while states[-1]:
        states.append(previous[states[-1]])
    path = np.array(states[::-1])
    return path[network.gaps[path] == _GAP]


@tiered_kernel
def _cheapest_path(
    costs: Array, starts: Array, low: Array, wanted: _Arrays, found: _Arrays, path: Array
) -> int:
    """Write the path's rows and columns, from its end back, and return their number."""
    table = costs, starts, low
    costs[0] = _MATCH
    for row in range(len(low)):
        for cell in range(max(starts[row], 1), starts[row + 1]):
            costs[cell] = _best_step(table, wanted, found, row, low[row] + cell - starts[row])[0]
    row, column, length = len(low) - 1, len(found.units) - 1, 0
    while row or column:
        path[length, 0], path[length, 1] = row, column
        _, row, column = _best_step(table, wanted, found, row, column)
        length += 1
    return length


@helper
def _best_step(
    table: tuple[Array, ...], wanted: _Arrays, found: _Arrays, row: int, column: int
) -> tuple[np.float32, int, int]:
    """Return the cost of a cell, and the cell that it is best reached from.

    A tie goes to the earlier branch, and to a substitution, an insertion or a deletion in turn.
    """
    above, left = wanted.previous[row], found.previous[column]
    if wanted.units[row] == _JOIN:
        first, second = _cost(table, above, column), _cost(table, row - 1, column)
        return (first, above, column) if first <= second else (second, row - 1, column)
    if found.units[column] == _JOIN:
        first, second = _cost(table, row, left), _cost(table, row, column - 1)
        return (first, row, left) if first <= second else (second, row, column - 1)
    insertion = _cost(table, row, left) + found.gaps[column] if column else _NEVER
    deletion = _cost(table, above, column) + wanted.gaps[row] if row else _NEVER
    if wanted.units[row] != _NO_UNIT and found.units[column] != _NO_UNIT:
        is_match = wanted.units[row] == found.units[column]
        substitution = _cost(table, above, left) + (_MATCH if is_match else _SUBSTITUTION)
        if substitution <= insertion and substitution <= deletion:
            return substitution, above, left
    return (insertion, row, left) if insertion <= deletion else (deletion, above, column)


@helper
def _cost(table: tuple[Array, ...], row: int, column: int) -> np.float32:
    costs, starts, low = table
    cell = starts[row] + column - low[row]
    return costs[cell] if starts[row] <= cell < starts[row + 1] else _NEVER
