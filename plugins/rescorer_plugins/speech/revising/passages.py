"""Aligns and describes a few thousand words at a time, which may be of many utterances."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.plugins.contracts import Scorer
from rescorer.ranking.foreign_text import ForeignText
from rescorer.runtime.arrays import Array
from rescorer.text.spacing import words_or_characters
from rescorer_plugins.speech.revising import features
from rescorer_plugins.speech.revising.network import NOWHERE, Network
from rescorer_plugins.speech.revising.stretches import ballots, plurality
from rescorer_plugins.speech.revising.units import BREAK, Speller, Units
from rescorer_plugins.speech.revising.utterances import Utterance

_LEAST_WORDS = 3_000
_FEW_UNITS, _SAMPLED_UNITS = 30, 500
_SURE = 0.99  # A confidence is kept this far from certainty.


def batches(utterances: Sequence[Utterance]) -> Iterator[list[int]]:
    """Group the numbers of consecutive utterances for which the same files have a version."""
    waiting, sizes = defaultdict(list), defaultdict[object, int](int)
    for number, each in enumerate(utterances):
        key = tuple(version is None for version in each.versions)
        waiting[key].append(number)
        sizes[key] += len(each.versions[0] or ())
        if sizes[key] >= _LEAST_WORDS:
            sizes[key] = 0
            yield waiting.pop(key)
    yield from waiting.values()


class Passage:
    """The confusion network of some utterances, and the paths through its stretches."""

    def __init__(self, utterances: Sequence[Utterance], speller: Speller) -> None:
        self._utterances, self.speller = utterances, speller
        self.sources = [n for n, each in enumerate(utterances[0].versions) if each is not None]
        """The transcript of each row."""
        self.units = [
            speller.units(each.versions[n] or () for each in utterances) for n in self.sources
        ]
        self.network = Network.of(self.units, speller.texts)
        self.paths = features.Paths(ballots(self.network), speller)

    def utterance_of_stretches(self) -> Array:
        breaks = np.flatnonzero(self.network.ids[0] == BREAK)
        return breaks.searchsorted([stretch.start for stretch in self.paths.stretches])

    def shared_pairs(self) -> Iterator[tuple[int, int, int]]:
        """Yield each later transcript, the pairs of units that it shares with the first, and the
        length of the shorter of the two."""
        first = self.network.ids[0]
        for source, row in zip(self.sources[1:], self.network.ids[1:], strict=True):
            is_same = (row == first)[np.maximum(row, first) > BREAK]
            length = min((row > BREAK).sum(), (first > BREAK).sum())
            yield source, int((is_same[1:] & is_same[:-1]).sum()), int(length)

    def models_that_can_judge(self, models: Mapping[str, Scorer]) -> dict[str, Scorer]:
        """Leave out any model that does not know the language of this passage."""
        sample = [self.speller.text(plurality(self.paths.ballots[:, :_SAMPLED_UNITS])[0].tolist())]
        able = {}
        for label, model in models.items():
            scores = model.score_tokens(sample, bos=False, eos=False)
            # A few words say too little, if just one name makes them unlikely.
            is_telling = len(scores.unknown) >= _FEW_UNITS or scores.unknown.sum() > 1
            if not (is_telling and ForeignText(model).is_costly(scores)[0]):
                able[label] = model
        return able

    def columns(self, models: Mapping[str, Scorer]) -> dict[str, Array]:
        paths, places = self.paths, self.network.places
        confidences = np.array([*map(_relative_confidences, self.units, places)])
        own_votes = (
            (f"transcript:{source + 1}", -distances)
            for source, distances in zip(self.sources, paths.distances, strict=True)
        )
        columns = dict(features.vote_features(paths, confidences))
        columns.update(features.cache_features(paths, next(iter(models.values()), None)))
        for label, model in models.items():
            scores, unknown = features.model_scores(paths, model)
            columns |= {f"lm:{label}": scores, f"oov:{label}": unknown}
            columns.setdefault("trust", features.trust(paths, scores, unknown, columns["words"]))
        columns["first"] = -paths.distances[0] / (len(self.sources) - 1 or 1)
        return columns | dict(own_votes)

    def errors(self, normalise: Callable[[str], str]) -> Array:
        """Return the errors that each path makes, in its context, against the references."""
        reference = self.speller.units(each.references[0] for each in self._utterances)
        both = self.network.joined(reference, self.speller.texts)
        # Slot n is at 2n + 1, and a unit of the reference that fits no slot is at an even place.
        is_slot = (both.places[:-1] != NOWHERE).any(axis=0)
        is_said = both.ids[-1] > BREAK
        places, said = (2 * is_slot.cumsum() - is_slot)[is_said], both.ids[-1, is_said].tolist()
        normal = cache(lambda *ids: words_or_characters(normalise(self.speller.text(ids))))
        errors = []
        for stretch, (before, after) in zip(self.paths.stretches, self.paths.contexts, strict=True):
            start, stop = places.searchsorted([2 * stretch.start, 2 * stretch.stop + 1])
            wanted = normal(*before[-1:], *said[start:stop], *after[:1])
            found = (normal(*before[-1:], *path, *after[:1]) for path in stretch.paths)
            errors += [Levenshtein.distance(each, wanted) for each in found]
        return np.array(errors, float)


def _relative_confidences(units: Units, places: Array) -> Array:
    """Return each slot's log odds in a transcript, less their mean, since scales differ."""
    confidences = units.of_words([word.confidence for word in units.words]).clip(1 - _SURE, _SURE)
    if np.isnan(odds := np.log(confidences / (1 - confidences))).all():
        return np.zeros(len(places))
    return np.append(np.nan_to_num(odds - np.nanmean(odds)), 0)[places]
