"""Aligns a transcript to a network of alternatives, with the costs and ties of NIST's sclite."""

from array import array
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.kernels import helper, tiered_kernel
from rescorer_plugins.speech.measuring.alternatives import State
from rescorer_plugins.speech.measuring.stretches import Alignment

# sclite adds its costs in 32 bits, and the rounding decides some ties.
_MATCH, _SUBSTITUTION, _INSERTION, _NEVER = map(np.float32, (0, 4, 3, np.inf))
_DELETION, _OPTIONAL_DELETION, _EMPTY_BRANCH = 3, 2, 0.001
_NO_UNIT, _JOIN = 0, 1  # The units are numbered after these.
_CELLS, _LEAST_MARGIN = 8_000_000, 50


def align_to_network(network: Sequence[State], transcript: Sequence[str]) -> Alignment:
    """An optional unit that was left out is correct. It is paired with itself, in brackets."""
    numbers = {"": _NO_UNIT, " ": _JOIN}

    def numbered(units: Sequence[str]) -> Array:
        return np.array([numbers.setdefault(unit, len(numbers)) for unit in units], np.int64)

    wanted = numbered([" " if state.is_join else state.unit for state in network])
    found = numbered(transcript)
    previous = np.array([state.previous for state in network], np.int64)
    deletions = np.array([*map(_deletion_cost, network)], np.float32)
    low, high = _band(network, wanted, found, previous)
    starts = starts_of(high - low + 1)
    costs, path = (
        np.empty(starts[-1], np.float32),
        np.empty((len(wanted) + len(found), 2), np.int64),
    )
    length = _cheapest_path(costs, starts, low, wanted, previous, deletions, found, path)

    pairs, positions, last_state, last_column = [], array("i"), 0, 0
    for state, column in path[:length][::-1].tolist():
        meant = network[state].unit if state != last_state else ""
        heard = transcript[last_column] if column != last_column else ""
        if network[state].is_optional and not heard:
            meant = heard = f"({meant})"
        if meant or heard:
            pairs.append((meant, heard))
            positions.append(state)
        last_state, last_column = state, column
    return Alignment(pairs, positions, len(network) - 1)


def _deletion_cost(state: State) -> float:
    return _OPTIONAL_DELETION if state.is_optional else _DELETION if state.unit else _EMPTY_BRANCH


def _band(
    network: Sequence[State], wanted: Array, found: Array, previous: Array
) -> tuple[Array, Array]:
    """Return the first and last column of the table to fill, for each state.

    A large table is filled only near a guide: the alignment of the first reading by the fewest
    edits. That keeps the work in proportion to the length.
    """
    states = np.arange(len(wanted))
    if len(wanted) * len(found) <= _CELLS:
        return np.zeros_like(states), np.full_like(states, len(found))
    reading = [0, *_first_reading(network)]
    blocks = Levenshtein.opcodes(wanted[reading[1:]].tolist(), found.tolist(), score_hint=31)
    corners = [(0, 0), *((reading[block.src_end], block.dest_end) for block in blocks)]
    rows, columns = np.array(corners).T
    # The band reaches so far along both axes, to get around a long gap in either text.
    margin = max(_CELLS // (4 * len(wanted)), _LEAST_MARGIN)
    low = np.interp(previous - margin, rows, columns, left=0) - margin
    high = np.interp(states + margin, rows, columns) + margin
    return low.clip(min=0).astype(np.int64), high.clip(max=len(found)).astype(np.int64)


def _first_reading(network: Sequence[State]) -> list[int]:
    """Return the states that have a unit in the first branch of each choice, unless optional."""
    states, n = [], len(network) - 1
    while n:
        if network[n].unit and not network[n].is_optional:
            states.append(n)
        n = network[n].previous
    return states[::-1]


@tiered_kernel
def _cheapest_path(
    costs: Array,
    starts: Array,
    low: Array,
    wanted: Array,
    previous: Array,
    deletions: Array,
    found: Array,
    path: Array,
) -> int:
    """Write the path's states and columns, from its end back, and return their number."""
    table, problem = (costs, starts, low), (wanted, previous, deletions, found)
    costs[0] = _MATCH
    for state in range(len(wanted)):
        for cell in range(max(starts[state], 1), starts[state + 1]):
            costs[cell] = _best_step(table, problem, state, low[state] + cell - starts[state])[0]
    state, column, length = len(wanted) - 1, len(found), 0
    while state or column:
        path[length, 0], path[length, 1] = state, column
        _, state, column = _best_step(table, problem, state, column)
        length += 1
    return length


@helper
def _best_step(
    table: tuple[Array, ...], problem: tuple[Array, ...], state: int, column: int
) -> tuple[np.float32, int, int]:
    """Return the cost of a cell, and the cell that it is best reached from.

    A tie goes to the earlier branch, and to a substitution, an insertion or a deletion in turn.
    """
    wanted, previous, deletions, found = problem
    before = previous[state]
    if wanted[state] == _JOIN:
        first, second = _cost(table, before, column), _cost(table, state - 1, column)
        return (first, before, column) if first <= second else (second, state - 1, column)
    insertion = _cost(table, state, column - 1) + _INSERTION
    if state == 0:
        return insertion, state, column - 1
    deletion = _cost(table, before, column) + deletions[state]
    is_match = column > 0 and wanted[state] == found[column - 1]
    substitution = _cost(table, before, column - 1) + (_MATCH if is_match else _SUBSTITUTION)
    if substitution <= insertion and substitution <= deletion:
        return substitution, before, column - 1
    return (insertion, state, column - 1) if insertion <= deletion else (deletion, before, column)


@helper
def _cost(table: tuple[Array, ...], state: int, column: int) -> np.float32:
    costs, starts, low = table
    cell = starts[state] + column - low[state]
    return costs[cell] if starts[state] <= cell < starts[state + 1] else _NEVER
