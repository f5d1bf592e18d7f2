"""Finds where a word stands in a document, and describes each place by what is around it."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import TextKind
from rescorer_plugins.spelling.checking.prose import PART_OF_NAME
from rescorer_plugins.spelling.checking.zones import Zone, Zones

_REACH = 200
_RUN_BEFORE, _RUN_AFTER = re.compile(r"\S*\Z"), re.compile(r"\S*")
# A word is no word after these: an address, a mention, an escape, a format or a class of letters.
_NO_WORD_AFTER = re.compile(r"(?:(?:://|www\.|\w@)[^\s\"'<>)]*|[@\\%&\]]|\\f|[^\W\x00-\x7f])\Z")
# Nor is it one before these: the rest of an address, a letter with an accent, or a wildcard.
_NO_WORD_BEFORE = re.compile(r"[\w.+-]*@\w|[\w.-]*\.(?:com|org|net|io)\b|[^\W\x00-\x7f]|\[\w|'t\b")
_TOKEN_BEFORE, _TOKEN_AFTER = re.compile(r"[A-Za-z0-9+/]*\Z"), re.compile(r"[A-Za-z0-9+/]*")
_CHANGE_OF_CLASS = re.compile(r"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9]")
_FREE_BEFORE = re.compile(r"(?:\A|\s)[(\[\"“*_]*\Z")
_FREE_AFTER = re.compile(r"(?:['’]s)?[.,;:!?)\]\"”*_]*(?:\s|\Z)")
_IN_SENTENCE = re.compile(r"[\w,][ (]+\Z")
_CAPITAL_BEFORE, _CAPITAL_AFTER = re.compile(r"\b[A-Z][a-z]*\.? \Z"), re.compile(r",? [A-Z<(]")
_CREDIT = re.compile(r"(?i)\b(?:by|thanks|authors?|copyright|from|et al|credits?)\b|\(c\)|©")


class Place(NamedTuple):
    """One occurrence of a word, with the rest of its line on each side."""

    start: int
    text: str
    before: str
    after: str
    zone: Zone

    @classmethod
    def of(cls, document: str, start: int, end: int, zones: Zones) -> "Place":
        before = document[max(start - _REACH, 0) : start].rpartition("\n")[2]
        after = document[end : end + _REACH].partition("\n")[0]
        return cls(start, document[start:end], before, after, zones.at(start))

    @property
    def stands_free(self) -> bool:
        """Whether it is a word by itself, and no part of a name, a path or a compound."""
        return bool(_FREE_BEFORE.search(self.before[-10:]) and _FREE_AFTER.match(self.after))

    @property
    def is_in_sentence(self) -> bool:
        return bool(_IN_SENTENCE.search(self.before[-5:]))

    def is_word(self) -> bool:
        """Say whether these letters are meant as a word, and not as a part of a hash or a URL."""
        run = _RUN_BEFORE.search(self.before[self.before.rfind(" ") + 1 :])[0]  # type: ignore[index]
        token = _TOKEN_BEFORE.search(run)[0] + self.text + _TOKEN_AFTER.match(self.after)[0]  # type: ignore[index]
        has_digits = len(token) > len(self.text) + 4 and not token.replace("/", "").isalpha()
        is_encoded = has_digits and len(_CHANGE_OF_CLASS.findall(token)) > len(token) / 5
        is_part = _NO_WORD_AFTER.search(run) or _NO_WORD_BEFORE.match(self.after)
        return self.zone != Zone.UNREAD and not (is_encoded or is_part)

    def features(self, unknown: Collection[str]) -> dict[str, float]:
        """`unknown` has the document's unknown words. A line with many is in no language."""
        others = {word.lower() for word in PART_OF_NAME.findall(f"{self.before} {self.after}")}
        is_capitalised = self.text.istitle() and self.stands_free
        is_beside_capital = _CAPITAL_BEFORE.search(self.before[-30:]) or _CAPITAL_AFTER.match(
            self.after
        )
        return {
            "stands_free": self.stands_free,
            "capitals": self.text.isupper(),
            "name": is_capitalised and self.is_in_sentence,
            "beside_capital": is_capitalised and bool(is_beside_capital),
            "credit": is_capitalised and bool(_CREDIT.search(self.before + self.after)),
            "unknown_in_line": min(sum(word in unknown for word in others), 4),
            "known_in_line": min(sum(word not in unknown for word in others), 4),
        }


def places_of(word: str, document: str, lowered: str, zones: Zones) -> Iterator[Place]:
    """Yield each place of a word, in any case and also inside a name. `lowered` is as long."""
    start = lowered.find(word)
    while start >= 0:
        end = start + len(word)
        parts = PART_OF_NAME.finditer(document, max(start - 2, 0), end + 2)
        if any(part.span() == (start, end) for part in parts):
            yield Place.of(document, start, end, zones)
        start = lowered.find(word, end)


def in_lower_case(text: str) -> str:
    """Lower the letters of ASCII alone, since others may change the length of the text."""
    return text.encode("ascii", "replace").lower().decode()


def kind_at(zone: Zone, document: Document) -> TextKind:
    if zone == Zone.STRING:
        return "string"
    if zone == Zone.CODE:
        return "identifier" if document.is_program else "code"
    return "comment" if document.is_program else "document"


def in_case_of(original: str, word: str) -> str:
    return word.upper() if original.isupper() else word.title() if original.istitle() else word
