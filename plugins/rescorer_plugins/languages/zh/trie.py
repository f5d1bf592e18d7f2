"""Finds the words that can be spelled with the symbols on offer at each place of a text."""

from typing import NamedTuple

import numpy as np

from rescorer.plugin_api import Array, kernel, slices, thread_map

MAX_LENGTH = 8
_MAX_CHANGE = 2
_BATCH_PLACES = 2_000
MATCH = np.dtype(
    [
        ("start", "<i4"),
        ("end", "<i4"),
        ("key", "<i4"),
        ("score", "<f4"),  # Of its offers.
        ("place", "<i4"),  # Of the first offer that is a change, or -1.
        ("first", "<i4"),  # That offer, or -1.
        ("second", "<i4"),  # Likewise a change at the next place.
    ]
)
# `change` is 0 for what was typed, and a word's changes add up to at most 2.
OFFER = np.dtype([("symbol", "<i4"), ("step", "<i4"), ("score", "<f4"), ("change", "<i4")])


class Offers(NamedTuple):
    """Place p has the rows from `firsts[p]` to `lasts[p]`, by rising `change`."""

    rows: Array
    firsts: Array
    lasts: Array


class Trie(NamedTuple):
    """Node n has the children from `children[n]` on, and the keys from `ends[n]` on."""

    symbols: Array
    children: Array
    ends: Array
    keys: Array

    @classmethod
    def of(cls, codes: Array, starts: Array) -> "Trie":
        """Key i is `codes[starts[i]:starts[i + 1]]`. Equal keys keep their order."""
        lengths, nodes = np.diff(starts), np.zeros(len(starts) - 1, np.int64)
        levels, count = [np.array([-1 << 32])], 1
        for depth in range(lengths.max(initial=0)):
            longer = np.flatnonzero(lengths > depth)
            edges = nodes[longer] << 32 | codes[starts[longer] + depth]
            edges, numbers = np.unique(edges, return_inverse=True)
            nodes[longer], count = count + numbers, count + len(edges)
            levels.append(edges)
        edges, keys = np.concatenate(levels), np.argsort(nodes, kind="stable")
        every = np.arange(count + 1)
        parts = (
            edges & 0xFFFFFFFF,
            (edges >> 32).searchsorted(every),
            nodes[keys].searchsorted(every),
        )
        return cls(*(part.astype(np.int32) for part in (*parts, keys)))

    def matches(self, offers: Offers, most: int = 1) -> Array:
        """In the order of their starts, with at most `most` of any equal keys."""

        def walk(part: slice) -> Array:
            given = (*self, *offers, part.start, part.stop, most)
            found = np.empty(256 * (part.stop - part.start), MATCH)
            if (count := _walk(*given, found)) > len(found):
                _walk(*given, found := np.empty(count, MATCH))
            return found[:count].view(np.uint8)  # Which is quicker to join.

        parts = thread_map(walk, slices(len(offers.firsts), _BATCH_PLACES))
        return np.concatenate([np.empty(0, np.uint8), *parts]).view(MATCH)


@kernel
def _walk(
    symbols: Array,
    children: Array,
    ends: Array,
    keys: Array,
    offers: Array,
    firsts: Array,
    lasts: Array,
    first_start: int,
    last_start: int,
    most: int,
    found: Array,
) -> int:
    """Depth first from each place. Returns the number of matches, even if they do not fit."""
    count = 0
    for start in range(first_start, last_start):
        stack = [(0, start, 0.0, 0, -1, -1, -1)]
        while stack:
            node, here, score, changed, place, first, second = stack.pop()
            for key in range(ends[node], min(ends[node + 1], ends[node] + most)):
                if count < len(found):
                    match = found[count]
                    match["start"], match["end"], match["key"] = start, here, keys[key]
                    match["score"], match["place"] = score, place
                    match["first"], match["second"] = first, second
                count += 1
            if here == len(firsts) or children[node] == children[node + 1]:
                continue
            for row in range(firsts[here], lasts[here]):
                offer = offers[row]
                change = changed + offer["change"]
                if change > _MAX_CHANGE or (offer["change"] and changed and here > place + 1):
                    break
                low, high = np.int64(children[node]), np.int64(children[node + 1])
                while high - low > 1:
                    middle = (low + high) >> 1
                    low, high = (
                        (low, middle) if symbols[middle] > offer["symbol"] else (middle, high)
                    )
                if symbols[low] == offer["symbol"]:
                    changes = (place, first, second)
                    if offer["change"]:
                        changes = (place, first, row) if changed else (here, row, -1)
                    step = (int(low), here + offer["step"], score + offer["score"], change)
                    stack.append(step + changes)
    return count
