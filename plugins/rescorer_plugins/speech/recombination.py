"""Adds the likely mixtures of a list's candidates to the list.

In a confusion network of the candidates, each is the first one with some edits. The decoder's score
is taken to be a sum over those edits, whose costs are fitted by least squares. The cheapest sets of
edits that the list lacks are the mixtures.
"""

import heapq
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rescorer.plugin_api import Array, Batch, Candidate, CandidateList
from rescorer.text.spacing import UNIT
from rescorer_plugins.features.first_pass import decoder_scores
from rescorer_plugins.speech.revising.network import Network
from rescorer_plugins.speech.revising.stretches import runs_of

_MAX_PARENTS = 20  # The first so many distinct candidates are mixed.
_MIXTURES = 10
_DECIMALS = 9
# A word keeps the space before it, so that a mixture of Chinese is spaced as its parents are.
_WORD = re.compile(f" ?(?:{UNIT.pattern})")


class _Edit(NamedTuple):
    """Other ids for a run of the first candidate's slots."""

    start: int
    stop: int
    ids: tuple[int, ...]


def recombined(lists: Sequence[CandidateList]) -> list[CandidateList]:
    """Return the lists with their mixtures. A list that has some already gets no more."""
    batch, extended = Batch.of(lists), []
    merits = decoder_scores(batch)
    for item, (start, end) in zip(batch, pairwise(batch.starts.tolist()), strict=True):
        is_mixed = any(each.fields.get("recombined") for each in item.candidates)
        mixtures = () if is_mixed else _mixtures(item.candidates, merits[start:end])
        extended.append(replace(item, candidates=[*item.candidates, *mixtures]))
    return extended


def _mixtures(candidates: Sequence[Candidate], merits: Array) -> Iterator[Candidate]:
    """Yield new candidates, best first. `merits` has the decoder's scores, where more is better."""
    places: dict[str, int] = {}
    for place, candidate in enumerate(candidates):
        places.setdefault(" ".join(candidate.text.split()), place)
    if len(places) < 2:
        return
    if not np.ptp(merits):
        merits = -np.arange(len(merits))
    parents = [*places.values()][:_MAX_PARENTS]
    ids, words = _network([_WORD.findall(f" {text}") for text in islice(places, _MAX_PARENTS)])
    own_edits = [[*_edits(ids[0], row)] for row in ids]
    edits = sorted({edit for own in own_edits for edit in own})
    has_edit = np.array([[edit in own for edit in edits] for own in map(set, own_edits)], float)

    # Each row has a candidate's merit and then its named scores, which are all fitted at once.
    names = [*candidates[0].scores]
    known = np.column_stack([merits, *([c.scores[name] for c in candidates] for name in names)])
    gains = np.linalg.lstsq(has_edit, known[parents] - known[0], rcond=None)[0]
    worst = known[merits.argmin()]

    new: dict[str, Array] = {}
    for chosen in _best_sets(edits, gains[:, 0].tolist(), len(parents) + _MIXTURES):
        path = ids[0].tolist()
        for start, stop, other in map(edits.__getitem__, chosen):
            path[start:stop] = other
        if (text := "".join(words[id] for id in path).strip()) not in places:
            estimate = known[0] + gains[[*chosen]].sum(axis=0)
            # The decoder would have listed a text that it scored above its last candidate.
            new.setdefault(text, worst if estimate[0] > worst[0] else estimate.round(_DECIMALS))
    for text, estimate in islice(new.items(), _MIXTURES):
        scores = dict(zip(names, estimate[1:].tolist(), strict=True))
        yield Candidate(text, scores, {"text": text, "scores": scores, "recombined": True})


def _edits(first: Array, other: Array) -> Iterator[_Edit]:
    for start, stop in runs_of(other != first):
        yield _Edit(start, stop, tuple(other[start:stop].tolist()))


def _network(texts: Sequence[Sequence[str]]) -> tuple[Array, list[str]]:
    """Align some texts. Return a row of ids for each, and the word of each id."""
    # The network reserves the first two ids, of which the first stands for no word.
    words = ["", "", *dict.fromkeys(word for text in texts for word in text)]
    id_of = {word: id for id, word in enumerate(words)}
    rows = [np.array([id_of[word] for word in text], np.int64) for text in texts]
    return Network.of_ids(rows, words).ids, words


def _best_sets(edits: Sequence[_Edit], gains: Sequence[float], count: int) -> list[tuple[int, ...]]:
    """Return the `count` sets of edits that gain most, by beam search. No two of a set overlap."""
    beam: list[tuple[float, int, tuple[int, ...]]] = [(0.0, -1, ())]
    for number, (edit, gain) in enumerate(zip(edits, gains, strict=True)):
        longer = [
            (total + gain, edit.stop, (*chosen, number))
            for total, stop, chosen in beam
            if stop <= edit.start
        ]
        beam = heapq.nlargest(count, beam + longer)
    return [chosen for _, _, chosen in beam]
