"""Cuts a document into the parts to search, and places their suspects in it again."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from rescorer.plugins.contracts import Language
from rescorer.plugins.contracts.markup import Passage, Piece
from rescorer_plugins.spelling.checking.suspects import Searched, Suspect, visible_length
from rescorer_plugins.spelling.checking.verdicts import MOSTLY, DomainChoice, Verdict
from rescorer_plugins.spelling.correction.contracts import moved
from rescorer_plugins.spelling.correction.domains import words_of

SearcherKey = tuple[str, bool]
"""A language's code, and whether the model is that of its second domain."""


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


def run_together(parts: Iterable[Part]) -> Iterator[Part]:
    """Join neighbouring parts of one language into one text, with a paragraph for each."""
    for (_, room), group in groupby(parts, lambda part: (part.searcher, part.passage.room)):
        alike = [*group]
        if room is not None or len(alike) == 1:  # A limit on growth holds for one passage only.
            yield from alike
            continue
        pieces = list[Piece]()
        for part in alike:
            [excerpt] = part.passage.nested([Passage([Piece(part.text, part.start)])])
            pieces += [*excerpt.pieces, Piece("\n\n", 0)]
        joined = Passage(pieces)
        yield alike[0]._replace(passage=joined, start=0, text=joined.text)


class Plan(NamedTuple):
    document: str
    passages: list[Passage]
    parts: list[Part]
    domain: DomainChoice
    strings: list[Part]
    """The strings that read as prose. They have no say in whether the document is foreign."""

    def verdict(self, found: Mapping[SearcherKey, Mapping[str, Searched]]) -> Verdict:
        """Gather the results for this document, from those of all that were searched together."""
        results = [(part, found[part.searcher][part.text]) for part in self.parts]
        is_complete = all(result.has_corrector for _, result in results)
        length = sum(visible_length(passage.text) for passage in self.passages)
        share = sum(result.checked for _, result in results) / length if length else 1.0
        foreign = sum(visible_length(part.text) - result.checked for part, result in results)
        # A heading is too short to show its language. In a foreign document it is taken for
        # foreign too, unless it has one of its language's common words.
        if len(results) > 1 and share < MOSTLY and _is_mostly_foreign(results):
            results = [(part, result) for part, result in results if part.shows_its_language()]
        results += [(part, found[part.searcher][part.text]) for part in self.strings]
        suspects = [each for part, result in results for each in self._placed(part, result)]
        suspects.sort(key=lambda suspect: suspect.start)
        return Verdict(suspects, share, foreign, self.domain, is_complete)

    def _placed(self, part: Part, result: Searched) -> Iterator[Suspect]:
        """Move suspects to their offsets in the document. One with markup inside it is dropped."""
        room = part.passage.room
        for suspect in result.suspects:
            start = part.passage.place(suspect.original, part.start + suspect.start, self.document)
            if start is not None:
                share = None if room is None else room // len(result.suspects)
                yield replace(suspect, edit=moved(suspect.edit, start - suspect.start), room=share)


def _is_mostly_foreign(results: list[tuple[Part, Searched]]) -> bool:
    """Say whether the text in the languages' own scripts is mostly of other languages."""
    alike = [(part, result) for part, result in results if part.language.count_words(part.text)]
    length = sum(visible_length(part.text) for part, _ in alike)
    return sum(result.checked for _, result in alike) < MOSTLY * length
