"""Scores texts that differ from a base text in a few places, and each difference only once.

A word changes the scores of the next few tokens much, and those of later ones little. So a
difference is scored where it stands in the base, with a few tokens after it, and every other token
takes its score from the base. Rivals that share a difference then share all the work on it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.plugin_api import Array

FOLLOWING = 4
"""The number of tokens after a difference that are scored anew."""

Ids = tuple[int, ...]
Network = Callable[[Sequence[list[int]], Sequence[int]], list[Array]]
"""Gives the log probabilities of each sequence's tokens, after so many unscored ones."""


class Rival(NamedTuple):
    """A text and its base, both of which start with the ids of the same context."""

    ids: Ids
    base: Ids
    context_length: int


class _Piece(NamedTuple):
    """A sequence to run, whose tokens are scored from `start` on."""

    ids: Ids
    start: int


class _Span(NamedTuple):
    """The tokens of a rival that are scored anew, and where they start in the base."""

    source: int
    start: int
    stop: int


def log_probabilities(rivals: Sequence[Rival], network: Network) -> list[Array]:
    """Return an estimate for each token of each rival, after its context."""
    differences = [[*_differences(rival)] for rival in rivals]
    bases = [_Piece(rival.base, rival.context_length) for rival in rivals]
    pieces = [*dict.fromkeys([*bases, *(piece for own in differences for _, piece in own)])]
    found = network([[*piece.ids] for piece in pieces], [piece.start for piece in pieces])
    scores = dict(zip(pieces, found, strict=True))
    results = []
    for rival, base, own in zip(rivals, bases, differences, strict=True):
        of_base = np.pad(scores[base], (rival.context_length, 0))
        values = np.zeros(len(rival.ids), np.float32)
        for source, target, size in Levenshtein.opcodes(rival.base, rival.ids).as_matching_blocks():
            values[target : target + size] = of_base[source : source + size]
        for place, piece in own:
            values[place : place + len(scores[piece])] = scores[piece]
        results.append(values[rival.context_length :])
    return results


def _differences(rival: Rival) -> Iterator[tuple[int, _Piece]]:
    """Yield each place where a rival leaves its base, with the base up to there and what follows.

    Edits that are too close for the tokens after one to be the base's make one difference.
    """
    spans: list[_Span] = []
    for tag, source, _, start, stop in Levenshtein.opcodes(rival.base, rival.ids).as_list():
        if tag == "equal":
            continue
        if spans and start < spans[-1].stop:
            spans[-1] = spans[-1]._replace(stop=stop + FOLLOWING)
        else:
            spans.append(_Span(source, start, stop + FOLLOWING))
    for source, start, stop in spans:
        yield start, _Piece(rival.base[:source] + rival.ids[start:stop], source)
