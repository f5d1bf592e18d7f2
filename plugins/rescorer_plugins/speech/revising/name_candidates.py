"""Turns the spans that sound like names into candidates, and drops those that would do harm."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rescorer.text.spacing import joined
from rescorer_plugins.speech.listed_words import with_edges_apart
from rescorer_plugins.speech.revising.name_list import NameList, folded
from rescorer_plugins.speech.revising.name_search import ENDING, Match, Speech

_NOT_DIGIT = re.compile(r"\D")
_MOST_DIFFERENT = 0.6


class Candidate(NamedTuple):
    match: Match
    name: str
    places: range
    edits: int
    opening: str
    heard: str
    """The text that the name would replace, without the marks and the ending around it."""
    ending: str
    closing: str
    is_exact: bool
    """Whether the name is already there, but for its capitals and silent marks."""


def candidates(speech: Speech, matches: Iterable[Match], names: NameList) -> list[Candidate]:
    """Return the candidates in order. Of those for one name that overlap, the closest is kept."""
    found = filter(_keeps_the_rest, (_candidate(speech, match) for match in matches))
    closest, taken = [], set[tuple[str, int]]()
    for each in sorted(found, key=_closeness):
        if taken.isdisjoint(places := [(each.name, place) for place in each.places]):
            closest.append(each)
            taken.update(places)

    there = by_place(each for each in closest if each.is_exact)
    kept = [
        each
        for each in closest
        if each.is_exact
        or (
            all(_yields(old, each, names) for n in each.places for old in there.get(n, ()))
            and _is_alike_where_it_differs(each, names)
        )
    ]
    return sorted(kept, key=lambda each: (each.match.start, each.match.stop, each.name))


def by_place(found: Iterable[Candidate]) -> Mapping[int, list[Candidate]]:
    """Map the index of each word to the candidates that cover it."""
    covering = defaultdict(list)
    for each in found:
        for place in each.places:
            covering[place].append(each)
    return covering


def differing_words(each: Candidate) -> tuple[list[str], list[str]]:
    """Return the words that an edit removes and adds. A run of Chinese characters is one word."""
    heard, name = (joined(folded(text).split()).split() for text in (each.heard, each.name))
    lost, new = [w for w in heard if w not in name], [w for w in name if w not in heard]
    return (lost, new) if lost and new else (heard, name)


def _yields(old: Candidate, new: Candidate, names: NameList) -> bool:
    """Say whether a name that is already there may be replaced, as by a longer one that has it."""
    if old.name not in names.phrases and new.name in names.phrases:
        return True
    is_kept = old.match.target.sound.letters in new.match.target.sound.letters
    return {*old.places} < {*new.places} and (is_kept or names.familiarity.is_ordinary(old.name))


def _is_alike_where_it_differs(each: Candidate, names: NameList) -> bool:
    """The words that two names share are no reason to turn `Acme Steel` into `Acme Foods`."""
    return names.pronouncer.difference(*map(joined, differing_words(each))) < _MOST_DIFFERENT


def _candidate(speech: Speech, match: Match) -> Candidate:
    text = joined([word.text for word in speech.words[match.start : match.stop]])
    opening, inner, closing = with_edges_apart(text)
    heard, name = ENDING.sub("", inner) if match.has_ending else inner, match.target.name
    places, edits, ending = (
        range(match.start, match.stop),
        sum(match.distances),
        inner[len(heard) :],
    )
    is_exact = folded(heard) == folded(name)
    return Candidate(match, name, places, edits, opening, heard, ending, closing, is_exact)


def _keeps_the_rest(each: Candidate) -> bool:
    """An edit must not lose a number or the rest of `Oslo-based`, nor double a possessive."""
    if each.ending and each.name.lower().endswith(("'s", "s'")):
        return False
    if _NOT_DIGIT.sub("", each.heard) not in ("", _NOT_DIGIT.sub("", each.name)):
        return False
    return each.is_exact or f" {folded(each.name)} " not in f" {folded(each.heard)} "


def _closeness(each: Candidate) -> tuple[int, ...]:
    return not each.is_exact, each.edits, len(each.ending), len(each.places), each.match.start
