"""The alignments of all the transcripts of an utterance, cut into stretches if it is long."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rescorer_plugins.speech.alignment import Pair

LONG = 100  # An utterance of more words than this is a recording, and is cut.
_WORDS = 25


class Alignment(NamedTuple):
    pairs: list[Pair]
    positions: Sequence[int]
    """For each pair, the number of the reference's last unit so far, from 1 to `size`."""
    size: int

    @classmethod
    def of(cls, pairs: list[Pair]) -> "Alignment":
        """Number the pairs of a reference that has no alternatives."""
        positions = array("i", accumulate(1 if meant else 0 for meant, _ in pairs))
        return cls(pairs, positions, positions[-1] if pairs else 0)

    @property
    def errors(self) -> int:
        return sum(meant != found for meant, found in self.pairs)

    @property
    def length(self) -> int:
        """The number of units of the reference, in the branches that were taken."""
        return sum(1 for meant, _ in self.pairs if meant)

    def part(self, start: int, end: int) -> "Alignment":
        return Alignment(self.pairs[start:end], self.positions[start:end], self.size)


class Stretch(NamedTuple):
    id: str
    start: int | None
    """The number of the reference's units before it, or None if it is a whole utterance."""
    alignments: list[Alignment]
    """One for each transcript."""


def agreed(alignments: Sequence[Alignment]) -> set[tuple[int, str]]:
    """Return the position and the text of each unit that every transcript has right."""

    def right(each: Alignment) -> set[tuple[int, str]]:
        # An optional word, which is in brackets, may have no position of its own.
        pairs = zip(each.positions, each.pairs, strict=True)
        return {(n, meant) for n, (meant, found) in pairs if meant == found and meant[0] != "("}

    return set.intersection(*map(right, alignments))


def stretches_of(id: str, alignments: list[Alignment], words: int) -> Iterator[Stretch]:
    """Cut the alignments to a reference of so many words, all at the same places in it."""
    size = alignments[0].size
    if words <= LONG or not size:
        yield Stretch(id, None, alignments)
        return
    cuts, start = [*_cuts(alignments, words // _WORDS)], 0
    # The sizes differ only where the transcripts are nearest to different references.
    ends = [
        [0, *(bisect_right(each.positions, n * each.size / size) for n in cuts), len(each.pairs)]
        for each in alignments
    ]
    for spans in zip(*map(pairwise, ends), strict=True):
        parts = [each.part(*span) for each, span in zip(alignments, spans, strict=True)]
        yield Stretch(id, start, parts)
        start += parts[0].length


def _cuts(alignments: Sequence[Alignment], count: int) -> Iterator[int]:
    """Space the cuts evenly, but move each on to a word that all have right, if one is near."""
    right, step = sorted(agreed(alignments)), alignments[0].size / count
    # Where the units are characters, the words end at the spaces.
    places = [n for n, unit in right if unit == " "] or [n for n, _ in right]
    for even in (round(step * n) for n in range(1, count)):
        following = bisect_left(places, even)
        is_near = following < len(places) and places[following] < even + step / 2
        yield places[following] if is_near else even
