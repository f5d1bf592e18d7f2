"""Gathers all that is known of each place where an unknown word may be a slip."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import TextKind
from rescorer_plugins.spelling.checking.places import (
    Place,
    in_case_of,
    in_lower_case,
    kind_at,
    places_of,
)
from rescorer_plugins.spelling.checking.prose import PART_OF_NAME
from rescorer_plugins.spelling.checking.slips import Features, Fix, ProjectWords, log_odds, shares
from rescorer_plugins.spelling.checking.verdicts import Verdict
from rescorer_plugins.spelling.checking.zones import Zones
from rescorer_plugins.spelling.correction.contracts import UnknownWord

Choices = list[tuple[str, float]]
"""Replacements, best first, each with a probability."""

HOPELESS = -6.0  # No place lifts a word with lower log odds of its own far enough to be reported.
_COST_OF_SEVERAL_SLIPS = 9.0
_SUREST = 0.999
_KIND_FEATURES: Mapping[TextKind, str] = {
    "document": "in_prose",
    "comment": "in_prose",
    "string": "in_string",
    "identifier": "in_identifier",
    "code": "in_code",
    "file-name": "in_identifier",
}


class Case(NamedTuple):
    place: Place
    kind: TextKind
    choices: Choices
    """The replacements, with probabilities that add up to 1."""
    features: Features


class SlipSearch:
    """Weighs each distinct word once for all the documents of a project."""

    def __init__(self, words: ProjectWords) -> None:
        self._words = words
        self._weighed: dict[tuple[str, bool], tuple[list[Fix], Features, bool]] = {}

    def cases(
        self, document: Document, verdict: Verdict, searched: Mapping[int, Choices]
    ) -> Iterator[Case]:
        """`searched` has the choices of the corrector by their offsets, for words in sentences."""
        in_sentences = {word for start in searched if (word := _word_at(document.text, start))}
        lowered = cache(lambda: in_lower_case(document.text))
        for word, unknown in verdict.unknown.items():
            fixes, own, is_possible = self._weigh(word, unknown, verdict.domain.chosen)
            if not (is_possible or word in in_sentences):
                continue
            for place, kind in _places(word, document, lowered(), verdict.zones):
                features = place.features(verdict.unknown) | {_KIND_FEATURES[kind]: 1.0}
                features["unknown_in_file"] = verdict.unknown_share
                # Listings and screens cut their lines off in the middle of a word.
                is_last = not place.after.strip()
                features["cut_off"] = is_last and self._words.vocabulary.has_longer(word)
                if kind != "file-name" and (choices := searched.get(place.start)):
                    yield self._in_context(Case(place, kind, choices, features), unknown, fixes)
                elif is_possible and place.is_word():
                    yield Case(place, kind, _choices(place, fixes), own | features)

    def _weigh(
        self, word: str, unknown: UnknownWord, in_domain: bool
    ) -> tuple[list[Fix], Features, bool]:
        if (word, in_domain) not in self._weighed:
            fixes = self._words.fixes(word, unknown)
            features = self._words.features(word, unknown, fixes[0]) if fixes else {}
            is_possible = bool(fixes) and log_odds(features) > HOPELESS
            self._weighed[word, in_domain] = fixes, features, is_possible
        return self._weighed[word, in_domain]

    def _in_context(self, case: Case, unknown: UnknownWord, fixes: list[Fix]) -> Case:
        """The corrector's choices count, unless the best fix is one of the project's own words."""
        total, meant = sum(share for _, share in case.choices), case.choices[0][0].lower()
        choices = [(text, share / total) for text, share in case.choices]
        far = Fix(meant, _COST_OF_SEVERAL_SLIPS, 1.0, self._words.count(meant))
        fix = next((each for each in fixes if each.word == meant), far)
        if fixes and fixes[0].is_own and fixes[0].merit > fix.merit:
            fix, choices = fixes[0], _choices(case.place, fixes)
        wrong = min(max(total, 1 - _SUREST), _SUREST)
        context = {"has_context": 1.0, "context": math.log(wrong / (1 - wrong))}
        own = self._words.features(case.place.text.lower(), unknown, fix)
        return case._replace(choices=choices, features=own | case.features | context)


def _places(
    word: str, document: Document, lowered: str, zones: Zones
) -> Iterator[tuple[Place, TextKind]]:
    name = document.file_name
    for place in places_of(word, name, in_lower_case(name), Zones.of([])):
        yield place, "file-name"
    for place in places_of(word, document.text, lowered, zones):
        yield place, kind_at(place.zone, document)


def _choices(place: Place, fixes: list[Fix]) -> Choices:
    return [(in_case_of(place.text, text), share) for text, share in shares(fixes)]


def _word_at(text: str, start: int) -> str:
    found = PART_OF_NAME.match(text, start)
    return found[0].lower() if found else ""
