"""Joins the two searches of a document: that of its sentences, and that of its unknown words."""

import math
import re
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from rescorer.plugins.contracts.markup import FROZEN
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import TextKind
from rescorer_plugins.spelling.checking.judging import Evidence, Weighed, in_project
from rescorer_plugins.spelling.checking.places import (
    Place,
    in_case_of,
    in_lower_case,
    kind_at,
    places_of,
)
from rescorer_plugins.spelling.checking.prose import PART_OF_NAME
from rescorer_plugins.spelling.checking.slip_search import Case, Choices, SlipSearch
from rescorer_plugins.spelling.checking.slips import ProjectWords, log_odds
from rescorer_plugins.spelling.checking.suspects import Suspect
from rescorer_plugins.spelling.checking.verdicts import Verdict
from rescorer_plugins.spelling.checking.zones import Zone
from rescorer_plugins.spelling.correction.contracts import Alternative, Edit

LEAST_SLIP = 0.3
"""An unknown word is reported if the judge of slips gives it this probability."""
# In a project, a non-word that this judge passes is reported only if the corrector is this sure.
# Most of the others are abbreviations. Names in strings, and closed compounds, need more.
_LEAST_UNJUDGED, _LEAST_FOR_COINAGE = 0.5, 0.95
_TWO_LONG_WORDS = re.compile(r"\w{4,} \w{4,}")
_LEAST_IN_CODE = 0.5  # The examples in documents name much that the project itself never does.
_PLAIN_SLIP = 0.9  # At this confidence, one in prose is fixed whatever the corrector thinks.
_LEAST_UNOPPOSED = 0.5  # Below this probability, the corrector's own confidence is not enough.


class Weigher:
    """Weighs the suspects of the documents that share some evidence, such as a project's."""

    def __init__(self, words: ProjectWords, threshold: float | None, is_project: bool) -> None:
        """The judge of slips is fitted to projects, so elsewhere it may only add findings."""
        self._evidence, self._slips = Evidence(words.uses, words.stems), SlipSearch(words)
        self._threshold = _PLAIN_SLIP if threshold is None else threshold
        self._is_project = is_project

    def cases(self, document: Document, verdict: Verdict) -> tuple[dict[int, Weighed], list[Case]]:
        """Return the corrector's suspects by their offsets, and the cases of unknown words."""
        found = {
            each.start: Weighed(
                each, in_project(each, self._evidence), _kind(each, document, verdict)
            )
            for each in verdict.suspects
            if not each.is_term
        }
        respelled = {start: each.choices for start, each in found.items() if _is_respelled(each)}
        return found, [*self._slips.cases(document, verdict, respelled)]

    def weigh(self, document: Document, verdict: Verdict) -> list[Weighed]:
        found, cases = self.cases(document, verdict)
        if self._is_project:
            found = {start: _with_caution(each) for start, each in found.items()}
        taken = {
            offset
            for each in found.values()
            if each.choices and each.choices[0][1] >= _LEAST_UNOPPOSED and not _is_respelled(each)
            for offset in range(each.suspect.start, each.suspect.end)
        }
        in_name = []
        for case in cases:
            slip = self._slip(case, document)
            if case.kind == "file-name":
                in_name.append(slip)
            elif "has_context" in case.features:
                found[case.place.start] = self._joined(found[case.place.start], slip)
            elif case.place.start not in taken and _total(slip.choices) >= LEAST_SLIP:
                found[case.place.start] = slip
        return in_name + [found[start] for start in sorted(found)]

    def _slip(self, case: Case, document: Document) -> Weighed:
        wrong = 1 / (1 + math.exp(-log_odds(case.features)))
        place, choices = case.place, [(text, wrong * share) for text, share in case.choices]
        suspect = _suspect(place, choices, "non-word", self._threshold)
        if case.kind == "file-name":
            start = int(document.text.startswith("\ufeff"))
            suspect = replace(suspect, edit=replace(suspect.edit, start=start, end=start))
        return Weighed(
            suspect, choices, case.kind, _LEAST_IN_CODE if case.kind == "code" else LEAST_SLIP
        )

    def _joined(self, searched: Weighed, slip: Weighed) -> Weighed:
        """Choose between the corrector's view of a word and that of the judge of slips."""
        suspect, (best, confidence) = searched.suspect, searched.choices[0]
        wrong, is_confident = _total(slip.choices), confidence >= suspect.threshold
        agrees = wrong >= _LEAST_UNOPPOSED and slip.choices[0][0] == best
        is_surer = is_confident or wrong < _total(searched.choices)
        if is_confident and agrees:
            return searched._replace(least_reported=slip.least_reported)
        if is_surer and not self._is_project:
            return searched
        if wrong < LEAST_SLIP and _total(searched.choices) >= searched.least_reported:
            return searched._replace(suspect=replace(suspect, room=FROZEN))
        edit = replace(slip.suspect.edit, kind=suspect.edit.kind, unknown=suspect.edit.unknown)
        return slip._replace(suspect=replace(suspect, edit=edit, threshold=slip.suspect.threshold))


def _with_caution(weighed: Weighed) -> Weighed:
    is_compound = any(_TWO_LONG_WORDS.fullmatch(text) for text, _ in weighed.choices[:1])
    may_be_coined = is_compound or weighed.found_in == "string"
    return weighed._replace(least_reported=_LEAST_FOR_COINAGE if may_be_coined else _LEAST_UNJUDGED)


def other_spellings(
    document: Document, verdict: Verdict, spellings: Mapping[str, str]
) -> Iterator[Weighed]:
    """Find the words of the prose that the chosen region spells otherwise. Names are left alone."""
    lowered = in_lower_case(document.text)
    for word in spellings.keys() & {*PART_OF_NAME.findall(lowered)}:
        for place in places_of(word, document.text, lowered, verdict.zones):
            is_name = not place.text.islower() and (place.is_in_sentence or place.text.isupper())
            if place.zone in (Zone.PROSE, Zone.FROZEN) and place.stands_free and not is_name:
                choices = [(in_case_of(place.text, spellings[word]), 1.0)]
                suspect = replace(_suspect(place, choices, "regional", 1.0), is_non_word=False)
                yield Weighed(suspect, choices, kind_at(place.zone, document))


def _suspect(place: Place, choices: Choices, kind: str, threshold: float) -> Suspect:
    (best, confidence), end = choices[0], place.start + len(place.text)
    alternatives = [Alternative(*choice) for choice in choices]
    edit = Edit(place.start, end, place.text, best, kind, confidence, alternatives, {})
    room = None if place.zone == Zone.PROSE and place.stands_free else FROZEN
    return Suspect(edit, threshold, odds=0.0, is_non_word=True, is_term=False, room=room)


def _kind(suspect: Suspect, document: Document, verdict: Verdict) -> TextKind:
    zone = verdict.zones.at(suspect.start)
    return kind_at(zone if zone == Zone.STRING else Zone.PROSE, document)


def _is_respelled(weighed: Weighed) -> bool:
    """Say whether the best edit turns a non-word of plain letters into one other such word."""
    suspect, choices = weighed.suspect, weighed.choices
    letters = suspect.original + choices[0][0] if choices and choices[0][0] else ""
    return suspect.is_non_word and letters.isascii() and letters.isalpha()


def _total(choices: Choices) -> float:
    return sum(share for _, share in choices)
