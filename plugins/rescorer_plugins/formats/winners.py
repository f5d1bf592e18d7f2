"""The formats that are written with only the winner of each list."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, BinaryIO, ClassVar

from rescorer.plugin_api import CandidateList, Format, RankedBatch
from rescorer_plugins.formats.rows import as_word, id_of, one_line, unfit_characters

Winner = tuple[Any, str]
"""A list's id, and its best text."""

_MAX_GAP = 1_000_000  # Ids that are further apart than this are not taken for line numbers.


class WinnersById(Format, ABC):
    """A line for each list, with its best text and its id, or its place if it has no id."""

    reserved: ClassVar[str] = ""
    """The characters that would be read as part of the format if an id had them."""

    @abstractmethod
    def line(self, id: str, text: str) -> str:
        """Return the line of a list, with its line feed."""

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        for place, item in enumerate(lists):
            text = one_line(item.candidates[0].text)
            stream.write(self.line(id_of(item, place, self.reserved), text).encode())

    def prepare(self, ranked: RankedBatch) -> list[Winner]:
        ids = [*map(as_word, ranked.batch.field("id"))]
        if unfit_characters("".join(ids), self.reserved):
            for place, item in enumerate(ranked.batch):
                id_of(item, place, self.reserved)  # It raises the error, with the list's line.
        return [*zip(ids, _best_texts(ranked), strict=True)]

    def write_prepared(self, batches: Iterable[list[Winner]], stream: BinaryIO) -> None:
        written = 0
        for winners in batches:
            numbered = enumerate(winners, written)
            lines = [self.line(id or str(place), text) for place, (id, text) in numbered]
            stream.write("".join(lines).encode())
            written += len(winners)


class Trn(WinnersById):
    """To write: each list's best text and its (id), as NIST's sclite reads them."""

    reserved = "()"

    def line(self, id: str, text: str) -> str:
        return f"{text} ({id})\n"


class BestText(Format):
    """To write: each list's best text, one a line.

    Where the ids number the lines of the decoder's input, a missing one gets a blank line.
    """

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        self.write_prepared(map(_prepared_list, lists), stream)

    def prepare(self, ranked: RankedBatch) -> tuple[bool, list[Winner]]:
        winners = zip(ranked.batch.field("id"), _best_texts(ranked), strict=True)
        return ranked.batch.is_numbered, [*winners]

    def write_prepared(
        self, batches: Iterable[tuple[bool, list[Winner]]], stream: BinaryIO
    ) -> None:
        expected: int | None = None
        rows = ((is_numbered, *each) for is_numbered, winners in batches for each in winners)
        for place, (is_numbered, id, text) in enumerate(rows):
            if place == 0 and (is_numbered or id in (0, 1)):
                expected = 0 if is_numbered else id
            if expected is not None and type(id) is int and 0 <= id - expected <= _MAX_GAP:
                stream.write(b"\n" * (id - expected))
                expected = id + 1
            else:
                expected = None
            stream.write(f"{text}\n".encode())


def _prepared_list(item: CandidateList) -> tuple[bool, list[Winner]]:
    return item.is_numbered, [(item.fields.get("id"), one_line(item.candidates[0].text))]


def _best_texts(ranked: RankedBatch) -> list[str]:
    texts = ranked.batch.texts
    return [one_line(texts[index]) for index in ranked.winners.tolist()]
