"""Reads ARPA files, a chunk of lines at a time."""

import re
from collections.abc import Iterator
from itertools import groupby, tee
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from rescorer import RescorerError
from rescorer.io.lines import read_chunks
from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.ngram.tables.leftward import LN_10, LOG_ZERO
from rescorer.ngram.tables.listing import Listing
from rescorer.ngram.words.fields import Fields, split_text
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import new_vocabulary
from rescorer.plugin_api import Array, NgramModel, at, log, quote
from rescorer.runtime.threads import thread_map

_HEADING = re.compile(r"\n[ \t]*\\(data\\|\d{1,9}-grams:|end\\)[ \t]*(?=\n)", re.IGNORECASE)
_COUNT = re.compile(r"\s*ngram\s+(\d{1,9})\s*=\s*(\d{1,18})\s*", re.IGNORECASE)
_SECOND_FIELD = re.compile(r"(?m)^[ \t]*+\S++[ \t]++([^ \t\n]+)")
_BLANK_LINE = re.compile(r"(?m)^[ \t\v\f]+$")
_REMEDY = "Copy or write the model again"
_DATA = "data\\"
_MAX_LOG_10 = 100.0  # CMU's models have 99.999 for a back-off weight that is undefined.
_IF_MISSING = {
    "<unk>": "<unk>, so an unknown word gets the probability 1e-7",
    "<s>": "<s>, so a sentence's first word has no context",
    "</s>": "</s>, so a sentence's end gets the probability 1e-7 unless you pass --no-eos",
}


class _Piece(NamedTuple):
    """Some lines of the file, and the heading of their section, such as `2-grams:`."""

    heading: str
    text: str
    first_line: int


def read_arpa(path: str, interpolated: bool, settings: bytes) -> NgramModel:
    """Read an ARPA file. An `interpolated` one is in IRSTLM's intermediate format, iARPA."""
    sections = groupby(_pieces(path), attrgetter("heading"))

    def section(expected: str) -> tuple[str, Iterator[_Piece]]:
        heading, pieces = next(sections)
        where = at(path, next(pieces).first_line)
        if heading != expected:
            raise RescorerError(f"{where}: \\{heading} in place of \\{expected}. {_REMEDY}.")
        return where, pieces

    counts = _read_counts(section(_DATA)[1], path)
    if not 1 <= len(counts) <= MAX_ORDER:
        raise RescorerError(f"{path}: the header must list 1 to {MAX_ORDER} orders. {_REMEDY}.")
    listings = []
    for order, count in enumerate(counts, 1):
        where, pieces = section(f"{order}-grams:")
        if order == 1:
            pieces, unigrams = tee(pieces)
            entries = _EntryParser(unigrams, path)
        listings.append(entries.read(pieces, order))
        if len(listings[-1].words) != count:
            raise RescorerError(
                f"{where}: the header promises {count:,} {order}-grams, and "
                f"{len(listings[-1].words):,} follow. If the file is cut off, copy it again; "
                "if it was edited, correct the header."
            )
    section("end\\")
    model = NgramModel.from_listings(
        entries.vocabulary, listings, path, interpolated=interpolated, settings=settings
    )
    if entries.missing:
        log.warning("%s lacks %s.", path, "; and ".join(entries.missing))
    return model


def _pieces(path: str) -> Iterator[_Piece]:
    """Yield the file in pieces, from \\data\\ on. Each section opens with an empty piece."""
    heading, line = "", 1
    for chunk in read_chunks(path, remedy="Convert it to UTF-8, with iconv for example"):
        text, start, line = "\n" + chunk.text, 1, chunk.first_line
        for match in _HEADING.finditer(text) if "\\" in text else ():
            lines = text[start : match.start() + 1]
            if heading:
                yield _Piece(heading, lines, line)
            line += lines.count("\n")
            if heading or match[1].lower() == _DATA:
                heading = match[1].lower()
                yield _Piece(heading, "", line)
            start, line = match.end() + 1, line + 1
        if heading:
            yield _Piece(heading, text[start:], line)
    if heading:
        line += text.count("\n", start) - 1
    raise RescorerError(f"{at(path, line)}: the model is cut off before \\end\\. {_REMEDY}.")


def _read_counts(pieces: Iterator[_Piece], path: str) -> list[int]:
    counts: list[int] = []
    for _, text, first in pieces:
        for number, line in enumerate(text.split("\n"), first):
            if (match := _COUNT.fullmatch(line)) and int(match[1]) == len(counts) + 1:
                counts.append(int(match[2]))
            elif line.strip():
                raise RescorerError(
                    f"{at(path, number)}: {quote(line)} in place of "
                    f"`ngram {len(counts) + 1}=COUNT`. Correct the header."
                )
    return counts


def _split_entries(text: str) -> Fields:
    """Split lines at spaces and tabs only, since KenLM keeps other white space inside its words."""
    if "\f" not in text and "\v" not in text:
        return split_text(text)
    text = _BLANK_LINE.sub("", text)
    masked = split_text(text.replace("\f", "_").replace("\v", "_"))
    return masked._replace(data=split_text(text).data)


def parse_logs(fields: Fields, indices: Array) -> Array:
    """Parse the base-10 logs at `indices` into natural logs. An unusable number becomes NaN."""
    values = fields.decimals(indices)
    for unusual in np.flatnonzero(np.isnan(values)):  # Such as 1e-5 or -inf.
        try:
            values[unusual] = float(fields.text(indices[unusual]))
        except ValueError:
            break
    values[values <= LOG_ZERO] = -np.inf
    values[values > _MAX_LOG_10] = np.nan
    return (values * LN_10).astype(np.float32)


class _EntryParser:
    """Parses lines of a log probability, n words and perhaps a back-off weight."""

    def __init__(self, unigrams: Iterator[_Piece], path: str) -> None:
        self._path = path
        words = [word for piece in unigrams for word in _SECOND_FIELD.findall(piece.text)]
        self.vocabulary: StringIndex = new_vocabulary(words)[0]
        listed = ["<unk>", *words] if "<UNK>" in words else words
        self.missing = [note for marker, note in _IF_MISSING.items() if marker not in listed]

    def read(self, pieces: Iterator[_Piece], order: int) -> Listing:
        parts = [
            self._parse("", 0, order),
            *thread_map(lambda piece: self._parse(piece.text, piece.first_line, order), pieces),
        ]
        return Listing(*map(np.concatenate, zip(*parts, strict=True)))

    def _parse(self, text: str, first_line: int, order: int) -> Listing:
        fields = _split_entries(text)
        lines = np.flatnonzero(np.diff(fields.lines))
        firsts = fields.lines[lines]
        widths = fields.lines[lines + 1] - firsts

        def refuse(wrong: Array, problem: str) -> None:
            if wrong.any():
                index = int(lines[wrong.reshape(len(lines), -1).any(axis=1).argmax()])
                line = quote(text.split("\n")[index])
                raise RescorerError(
                    f"{at(self._path, first_line + index)}: {line} {problem}. "
                    "If the file is cut off, copy it again; otherwise correct the line."
                )

        has_backoff = widths == order + 2
        refuse(~has_backoff & (widths != order + 1), f"is not a {order}-gram entry")
        log_probability = parse_logs(fields, firsts)
        # SRILM's rounding can leave the log of a probability of 1 slightly above 0.
        refuse(~(log_probability <= 1e-3), "does not start with a log probability of 0 or less")
        backoff = np.zeros(len(lines), np.float32)
        backoff[has_backoff] = parse_logs(fields, firsts[has_backoff] + order + 1)
        refuse(np.isnan(backoff), "has a word too many, or a back-off weight that is no number")
        spans = fields.spans.take((firsts[:, None] + np.arange(1, order + 1)).ravel(), axis=0)
        words = self.vocabulary.find(fields.data, spans).reshape(-1, order)
        refuse(words < 0, "has a word that is not among the 1-grams")
        return Listing(words, np.minimum(log_probability, 0), backoff)
