"""The parts of a document that are searched, and the way from their suspects back to it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from rescorer.checking.suspects import Searched, Suspect, visible_length
from rescorer.checking.verdicts import MOSTLY, DomainChoice, Verdict
from rescorer.correction.domains import words_of
from rescorer.plugins.contracts import Language
from rescorer.plugins.contracts.markup import FROZEN, Passage

SearcherKey = tuple[str, bool]
"""A language's code, and whether the model is that of its second domain."""

_FUNCTION = re.compile(r"(?<!\w)(\w++)\(")


class Part(NamedTuple):
    """Consecutive sentences of a passage that are in one language."""

    passage: Passage
    start: int
    text: str
    language: Language
    in_domain: bool

    @property
    def searcher(self) -> SearcherKey:
        return self.language.code, self.in_domain

    def shows_its_language(self) -> bool:
        common = self.language.common_words
        return not common or not common.isdisjoint(words_of(self.text))


class Plan(NamedTuple):
    document: str
    passages: list[Passage]
    parts: list[Part]
    domain: DomainChoice

    def verdict(self, found: Mapping[SearcherKey, Mapping[str, Searched]]) -> Verdict:
        """Gather the results for this document, from those of all that were searched together."""
        results = [(part, found[part.searcher][part.text]) for part in self.parts]
        length = sum(visible_length(passage.text) for passage in self.passages)
        share = sum(result.checked for _, result in results) / length if length else 1.0
        # A heading is too short to show that it is foreign, so it goes with its document.
        if share < MOSTLY and _is_mostly_foreign(results):
            results = [(part, result) for part, result in results if part.shows_its_language()]
        suspects = [each for part, result in results for each in self._placed(part, result)]
        if any(suspect.is_non_word for suspect in suspects):
            # A fix to a comment would not rename the function that the comment speaks of.
            functions = {*_FUNCTION.findall(self.document)}
            suspects = [
                replace(each, room=FROZEN)
                if each.is_non_word and each.original in functions
                else each
                for each in suspects
            ]
        return Verdict(sorted(suspects, key=lambda suspect: suspect.start), share, self.domain)

    def _placed(self, part: Part, result: Searched) -> Iterator[Suspect]:
        """Move suspects to their offsets in the document. One with markup inside it is dropped."""
        room = part.passage.room
        for suspect in result.suspects:
            start = part.passage.place(suspect.original, part.start + suspect.start, self.document)
            if start is not None:
                share = None if room is None else room // len(result.suspects)
                yield replace(suspect, start=start, end=start + len(suspect.original), room=share)


def _is_mostly_foreign(results: list[tuple[Part, Searched]]) -> bool:
    """Say whether the text in the languages' own scripts is mostly of other languages."""
    alike = [(part, result) for part, result in results if part.language.count_words(part.text)]
    length = sum(visible_length(part.text) for part, _ in alike)
    return sum(result.checked for _, result in alike) < MOSTLY * length
