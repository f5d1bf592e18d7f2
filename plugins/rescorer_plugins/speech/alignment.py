"""Aligns a transcript to its reference, by the fewest edits."""

from collections.abc import Sequence
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein

Pair = tuple[str, str]
"""A unit of the reference and one of the transcript. Either is "" where it has none."""


def align(reference: Sequence[str], transcript: Sequence[str]) -> list[Pair]:
    # rapidfuzz compares longer strings by their hashes, and numbers exactly.
    numbers: dict[str, int] = {}
    wanted, found = (
        [numbers.setdefault(u, len(numbers)) for u in s] for s in (reference, transcript)
    )
    pairs: list[Pair] = []
    for run in Levenshtein.opcodes(wanted, found, score_hint=31):
        meant, written = (
            reference[run.src_start : run.src_end],
            transcript[run.dest_start : run.dest_end],
        )
        pairs += zip_longest(meant, written, fillvalue="")
    return pairs
