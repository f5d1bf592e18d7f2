"""Finds the edits that turn one text into another, in whole words or East Asian characters."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.text.spacing import WORD

# Each shape is the number of words that an edit removes, and the number that it puts in.
_SHAPES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (1, 0), (0, 1))
_MAX_STRETCH = 100


class WordEdit(NamedTuple):
    """An edit that replaces the source's words from index `first` up to `end`."""

    first: int
    end: int
    replacement: str


def word_edits(source: str, target: str) -> set[WordEdit]:
    """Return the edits that turn the source into the target. A split or a merge is one edit."""
    old, new = WORD.findall(source), WORD.findall(target)
    if len(old) == len(new):
        places = [i for i, (a, b) in enumerate(zip(old, new, strict=True)) if a != b]
        if 1 not in np.diff(places):  # Changed words that are not adjacent are an edit each.
            return {WordEdit(i, i + 1, new[i]) for i in places}
    return {
        WordEdit(i + edit.first, i + edit.end, edit.replacement)
        for i, j, k, m in _stretches(old, new)
        for edit in _cheapest(old[i:j], new[k:m])
    }


def _stretches(old: list[str], new: list[str]) -> list[list[int]]:
    """Return `[i, j, k, m]` for each stretch in which `old[i:j]` differs from `new[k:m]`.

    Stretches that are only one equal word apart are joined, since that word may match by chance.
    """
    found: list[list[int]] = []
    for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal" and found and i <= found[-1][1] + 1:
            found[-1][1], found[-1][3] = j, m
        elif tag != "equal":
            found.append([i, j, k, m])
    return found


def _cheapest(old: list[str], new: list[str]) -> Iterator[WordEdit]:
    """Divide a stretch into the edits that change the fewest characters, and yield them."""
    if max(len(old), len(new)) > _MAX_STRETCH:  # A stretch this long was rewritten outright.
        yield WordEdit(0, len(old), " ".join(new))
        return

    @cache
    def best(i: int, j: int) -> tuple[float, int, int]:
        """Return the cost of aligning `old[:i]` and `new[:j]`, and where the last edit starts."""
        if not (i or j):
            return 0.0, 0, 0
        return min(
            (
                best(i - m, j - n)[0] + _distance(old[i - m : i], new[j - n : j]) + 0.1 * (m != n),
                i - m,
                j - n,
            )
            for m, n in _SHAPES
            if m <= i and n <= j
        )

    i, j = len(old), len(new)
    while i or j:
        _, first, start = best(i, j)
        if old[first:i] != new[start:j]:
            yield WordEdit(first, i, " ".join(new[start:j]))
        i, j = first, start


def _distance(old: list[str], new: list[str]) -> int:
    return Levenshtein.distance(" ".join(old).lower(), " ".join(new).lower())
