"""The evidence for and against putting a name in place of some words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from rescorer.text import scripts
from rescorer.text.spacing import joined
from rescorer_plugins.speech.revising.name_candidates import Candidate, by_place, differing_words
from rescorer_plugins.speech.revising.name_list import NameList, folded
from rescorer_plugins.speech.revising.name_search import Speech
from rescorer_plugins.speech.revising.sounds import Sound

_UNSPACED = re.compile(scripts.UNSPACED)
_CONTEXT = 3
_LIKELY = 16.0  # Words are likely as far as their surprisal is below that of an unknown word.
_USUAL_CONFIDENCE = 0.8
# A first guess at a candidate's log odds, by which candidates are evidence for each other.
_ODDS_PER_NAT, _ODDS_PER_EDIT, _ODDS_AT_ZERO = 0.5, -0.75, -5.0
# The weights were fitted to sizes in these ranges, and are not extrapolated.
_LIST_SIZES, _RECORDING_SIZES = (20, 2_000), (20, 10_000)


class Surprisals(NamedTuple):
    """Negative log probabilities under the language model."""

    heard: float
    name: float
    heard_in_context: float
    """What the heard words add to the surprisal of the words on both sides."""
    name_in_context: float


def surprisals(speech: Speech, found: Sequence[Candidate], names: NameList) -> list[Surprisals]:
    texts = []
    recordings = speech.starts.searchsorted([each.match.start for each in found], "right")
    bounds = speech.starts[recordings - 1].tolist(), speech.starts[recordings].tolist()
    for each, first, after in zip(found, *bounds, strict=True):
        start, stop = each.match.start, each.match.stop
        left = speech.bare[max(start - _CONTEXT, first) : start]
        right = speech.bare[stop : min(stop + _CONTEXT, after)]
        middles = each.heard + each.ending, each.name
        texts += [*middles, *(joined([*left, middle, *right]) for middle in middles)]
        texts += [joined(left), joined(right)]
    scores = -names.familiarity.log_probabilities(texts).reshape(-1, 6)
    scores[:, 2:4] -= scores[:, 4:].sum(axis=1, keepdims=True)
    if not names.familiarity.has_model:
        scores[:, 2:4] = scores[:, :2]
    return [*map(Surprisals._make, scores[:, :4].clip(min=0).tolist())]


class Evidence:
    """What the whole of one recording says about each of its candidates."""

    def __init__(
        self, speech: Speech, places: range, found: dict[Candidate, Surprisals], names: NameList
    ) -> None:
        self._speech, self._found, self._names = speech, found, names
        self._size = len(places)
        self._words = Counter(map(str.lower, speech.bare[places.start : places.stop]))
        self._exact = Counter(each.name for each in found if each.is_exact)
        self._forms = Counter((each.name, folded(each.heard)) for each in found)
        self._odds = {each: _first_guess(each, found[each]) for each in found if not each.is_exact}
        self._covering = by_place(self._odds)
        self._misheard = defaultdict[str, float](float)
        for each, odds in self._odds.items():
            self._misheard[each.name] += (1 + math.tanh(odds / 2)) / 2
        self._wholes = defaultdict[str, float](float)
        for name in dict.fromkeys(each.name for each in found):
            for part in names.parts.get(name, ()):
                self._wholes[part] += self._exact[name] + self._misheard[name]

    def features(self, each: Candidate) -> dict[str, float]:
        names, name, wanted = self._names, each.name, each.match.target.sound
        surprisal, said = self._found[each], names.pronouncer.sounds(each.heard)[0]
        distance = dict(zip(Sound._fields, each.match.distances, strict=True))
        lost, new = differing_words(each)
        likeliness = max(_LIKELY - surprisal.heard_in_context, 0)
        is_unspaced = bool(_UNSPACED.search(each.heard))
        span = self._speech.words[each.match.start : each.match.stop]
        confidences = [word.confidence for word in span if word.confidence is not None]
        repeats = self._forms[name, folded(each.heard)]
        is_part = name not in names.phrases
        return {
            "bias": 1,
            # How alike the two sound.
            "length": math.log(len(wanted.classes)),
            "phone_edits": distance["phones"] / len(wanted.phones),
            "consonant_edits": distance["consonants"],
            "new_words_differ": names.pronouncer.difference(joined(lost), joined(new)),
            "letter_edits": distance["letters"] / len(wanted.letters),
            "other_start": said.classes[:1] != wanted.classes[:1],
            "other_end": said.classes[-1:] != wanted.classes[-1:],
            "same_letters": not distance["letters"],
            "shared_word": joined(new) != joined(folded(name).split()),
            "plural": each.ending == "s",
            "comma": each.heard.count(",") > name.count(","),
            # How likely each is to have been said.
            "heard_likely": likeliness / 10,
            "heard_fit": (surprisal.heard - surprisal.heard_in_context) / 10,
            "name_surprisal": math.log1p(surprisal.name),
            "name_fit": (surprisal.name - surprisal.name_in_context) / 10,
            "heard_ordinary": names.familiarity.is_ordinary(joined(lost)),
            "name_ordinary": names.familiarity.is_ordinary(joined(new)),
            "doubt": _USUAL_CONFIDENCE - fmean(confidences) if confidences else 0,
            # Homophones abound among Chinese characters, so a likeness of sound means less there.
            "likely_characters": is_unspaced * likeliness,
            "other_syllables": is_unspaced * each.edits,
            # What the rest of the recording and of the list say.
            "name_occurs": math.log1p(self._exact[name]),
            "name_misheard": math.log1p(self._misheard[name]),
            "form_recurs": math.log(repeats),
            "words_recur": math.log(max(min(self._words[word] for word in lost) / repeats, 1)),
            "rival": self._lead_of_rival(each),
            "part": is_part,
            "whole_occurs": is_part * min(self._wholes[name], 1),
            "short_list": _smallness(len(names.phrases), *_LIST_SIZES),
            "short_recording": _smallness(self._size, *_RECORDING_SIZES),
        }

    def _lead_of_rival(self, each: Candidate) -> float:
        """Return how much better another name fits here, counted from nearly as well."""
        name = folded(each.name)
        others = (other for place in each.places for other in self._covering[place])
        rivals = (o for o in others if folded(o.name) not in name and name not in folded(o.name))
        best = max(map(self._odds.__getitem__, rivals), default=-math.inf)
        return max(best - self._odds[each] + 1, 0)


def _first_guess(each: Candidate, surprisal: Surprisals) -> float:
    return _ODDS_AT_ZERO + _ODDS_PER_NAT * surprisal.heard_in_context + _ODDS_PER_EDIT * each.edits


def _smallness(size: int, least: int, most: int) -> float:
    return math.log(most / min(max(size, least), most))
