"""Aligns a transcript to its reference, by the fewest edits."""

from collections.abc import Sequence
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein

Pair = tuple[str, str]
"""A unit of the reference and one of the transcript. Either is "" where it has none."""


def align(reference: Sequence[str], transcript: Sequence[str]) -> list[Pair]:
    # The units are numbered, since rapidfuzz would compare words only by their hashes.
    numbers: dict[str, int] = {}
    wanted = [numbers.setdefault(unit, len(numbers)) for unit in reference]
    found = [numbers.setdefault(unit, len(numbers)) for unit in transcript]
    pairs: list[Pair] = []
    for _, i, j, k, m in Levenshtein.opcodes(wanted, found, score_hint=31).as_list():
        pairs += zip_longest(reference[i:j], transcript[k:m], fillvalue="")
    return pairs
