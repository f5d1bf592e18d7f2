"""Finds the words that can be spelled with the symbols on offer at each place of a text."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rescorer.decoding.tries import NO_NODE, build_trie_of, child
from rescorer.plugin_api import Array
from rescorer.runtime.kernels import kernel
from rescorer.runtime.threads import slices, thread_map

MAX_LENGTH = 8
_MAX_CHANGE = 2
_BATCH_PLACES = 2_000
# A match is a key of the trie that the offers spell, from the place `start` up to `end`.
MATCH = np.dtype(
    [
        ("start", "<i4"),
        ("end", "<i4"),
        ("key", "<i4"),
        ("score", "<f4"),  # The sum of the scores of the offers that spell the key.
        ("place", "<i4"),  # The place of the first offer that changes the text, or -1.
        ("first", "<i4"),  # The row of that offer, or -1.
        ("second", "<i4"),  # The row of an offer that changes the next place too, or -1.
    ]
)
# An offer is a symbol that may stand at a place, and covers `step` places. Its `change` is 0 if it
# is what was typed. The changes within one word add up to at most `_MAX_CHANGE`.
OFFER = np.dtype([("symbol", "<i4"), ("step", "<i4"), ("score", "<f4"), ("change", "<i4")])


class Offers(NamedTuple):
    """The offers of place p are `rows[firsts[p]:lasts[p]]`, in rising order of `change`."""

    rows: Array
    firsts: Array
    lasts: Array


class Trie(NamedTuple):
    """A trie of sequences of symbols, as flat arrays. Node 0 is the root.

    The children of node n are the nodes from `children[n]` up to `children[n + 1]`, sorted by their
    `symbols`. The keys that end at node n are `keys[ends[n]:ends[n + 1]]`.
    """

    symbols: Array
    children: Array
    ends: Array
    keys: Array

    @classmethod
    def of(cls, codes: Array, starts: Array) -> "Trie":
        """Build a trie whose key i is `codes[starts[i]:starts[i + 1]]`.

        Equal keys keep their order.
        """
        symbols, children, nodes = build_trie_of(codes, starts)
        keys = np.argsort(nodes, kind="stable").astype(np.int32)
        ends = nodes[keys].searchsorted(np.arange(len(symbols) + 1)).astype(np.int32)
        return cls(symbols, children, ends, keys)

    def matches(
        self, offers: Offers, most: int = 1, prune: Callable[[Array], Array] = lambda found: found
    ) -> Array:
        """Return a `MATCH` for each key that the offers spell, in the order of their starts.

        Where several keys are equal, only the first `most` of them match. `prune` thins out the
        matches of a few places at a time, so that the rest take no memory.
        """

        def walk(part: slice) -> Array:
            given = (*self, *offers, part.start, part.stop, most)
            found = np.empty(256 * (part.stop - part.start), MATCH)
            if (count := _walk(*given, found)) > len(found):
                _walk(*given, found := np.empty(count, MATCH))
            return prune(found[:count]).view(np.uint8)  # Bytes are quicker to concatenate.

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
    """Search the trie depth first from each place, and write the matches to `found`.

    Return the number of matches, even if they do not all fit.
    """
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
                # A word's changes must be adjacent. Later offers change more, so they fail too.
                if change > _MAX_CHANGE or (offer["change"] and changed and here > place + 1):
                    break
                following = child(symbols, children, node, offer["symbol"])
                if following != NO_NODE:
                    changes = (place, first, second)
                    if offer["change"]:
                        changes = (place, first, row) if changed else (here, row, -1)
                    step = (int(following), here + offer["step"], score + offer["score"], change)
                    stack.append(step + changes)
    return count
