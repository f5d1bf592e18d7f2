"""Precision, recall and F1 over edits to the words between white space, or Chinese characters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.runtime.arrays import Array

# How many words an edit may take and give. Of equally good ones, the earlier is chosen.
_SHAPES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (1, 0), (0, 1))
WORD = re.compile(r"[\u3001-\u9fff\uff01-\uff60]|[^\s\u3001-\u9fff\uff01-\uff60]+")
_MAX_STRETCH = 100
COUNTS = ("right", "proposed", "wanted", "correct_sentences", "changed")
LABELS = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "correct_sentences_changed": "Correct sentences changed",
}


class WordEdit(NamedTuple):
    first: int
    end: int
    replacement: str


def word_edits(source: str, target: str) -> set[WordEdit]:
    """What turns one text into the other. A split or a merge is one edit."""
    old, new = WORD.findall(source), WORD.findall(target)
    if len(old) == len(new):
        places = [i for i, (a, b) in enumerate(zip(old, new, strict=True)) if a != b]
        if 1 not in np.diff(places):
            return {WordEdit(i, i + 1, new[i]) for i in places}
    return {
        WordEdit(i + edit.first, i + edit.end, edit.replacement)
        for i, j, k, m in _stretches(old, new)
        for edit in _cheapest(old[i:j], new[k:m])
    }


def _stretches(old: list[str], new: list[str]) -> list[list[int]]:
    """The parts that differ. One equal word between two of them may be chance, and joins them."""
    found: list[list[int]] = []
    for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal" and found and i <= found[-1][1] + 1:
            found[-1][1], found[-1][3] = j, m
        elif tag != "equal":
            found.append([i, j, k, m])
    return found


def _cheapest(old: list[str], new: list[str]) -> Iterator[WordEdit]:
    """The cut into edits that changes the fewest characters."""
    if max(len(old), len(new)) > _MAX_STRETCH:  # A text that was written anew.
        yield WordEdit(0, len(old), " ".join(new))
        return

    @cache
    def best(i: int, j: int) -> tuple[float, int, int]:
        """The cost of the first i and j words, and where the last edit starts."""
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


@lru_cache(1 << 16)  # Most outputs are the same at each threshold or weight that is tried.
def statistics(source: str, target: str, output: str) -> list[int]:
    """One sentence's `COUNTS`."""
    wanted, proposed = word_edits(source, target), word_edits(source, output)
    return [
        len(wanted & proposed),
        len(proposed),
        len(wanted),
        not wanted,
        bool(proposed) and not wanted,
    ]


def figures(rows: Iterable[Sequence[int]] | Array) -> dict[str, float | None]:
    """In percent, or None where there is nothing to divide by, and then the counts."""
    sums = np.reshape([*rows], (-1, len(COUNTS))).sum(axis=0).astype(int).tolist()
    shares = {name: 100 * a / b if b else None for name, (a, b) in ratios(*sums).items()}
    return shares | dict(zip(COUNTS, sums, strict=True))


def ratios(right: Any, proposed: Any, wanted: Any, correct: Any, changed: Any) -> dict[str, Any]:
    """Each figure's part and whole, from sums of `COUNTS` or arrays of those."""
    return {
        "precision": (right, proposed),
        "recall": (right, wanted),
        "f1": (2 * right, (wanted > 0) * (proposed + wanted)),
        "correct_sentences_changed": (changed, correct),
    }
