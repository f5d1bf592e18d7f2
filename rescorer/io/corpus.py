"""A corpus is files or lines, with one sentence a line or as running prose."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import NamedTuple, cast

from rescorer.errors import RescorerError, TextError, at
from rescorer.io.lines import read_chunks
from rescorer.io.streams import FilePath, name_of
from rescorer.text.sentences import sentence_spans, unwrapped

Corpus = FilePath | Iterable[FilePath]
Inspect = Callable[[str, bytes], None]

_BATCH_LINES = 10_000
_MAX_SENTENCE_LENGTH = 100_000  # Prose with no sentence end is cut where a batch ends.
_FILE_NAME = re.compile(r"\S+\.[a-z][a-z0-9]{1,4}|\S+( \S+)?\.(txt|gz|bz2|xz)")


class Sentences(NamedTuple):
    """Consecutive sentences of one source, and the number of the line on which each starts."""

    lines: list[str]
    source: str
    numbers: Sequence[int]

    def where(self, index: int) -> str:
        return at(self.source, self.numbers[index])

    @contextmanager
    def located(self) -> Iterator[None]:
        """Add the file and line to a model's error about one of these sentences."""
        try:
            yield
        except TextError as error:
            raise RescorerError(f"{self.where(self.lines.index(error.text))}: {error}") from None


def read_sentences(
    corpus: Corpus, encoding: str, split_sentences: bool, inspect: Inspect
) -> Iterator[Sentences]:
    """Read a path, several paths, or lines, in batches. Each source gives at least one batch.

    `inspect` sees the name and the first bytes of each file, and may refuse it.
    """
    batches = _read_lines(corpus, encoding, inspect)
    return _split(batches) if split_sentences else batches


def _split(batches: Iterator[Sentences]) -> Iterator[Sentences]:
    """Cut batches of running prose into sentences, which may run across lines and batches."""
    for source, group in groupby(batches, attrgetter("source")):
        rest, line = "", 1  # The last sentence is held back, as the next batch may continue it.
        for batch in group:
            text = rest + "".join(each.rstrip("\r\n") + "\n" for each in batch.lines)
            spans = list(sentence_spans(text))
            numbers, counted = [], 0
            for start, _ in [*spans, (len(text), 0)]:
                numbers.append(line := line + text.count("\n", counted, start))
                counted = start
            rest = ""
            if spans and len(text) - spans[-1][0] < _MAX_SENTENCE_LENGTH:
                rest, line = text[spans.pop()[0] :], numbers[-2]
            yield Sentences([unwrapped(text[start:end]) for start, end in spans], source, numbers)
        if rest:
            yield Sentences([unwrapped(rest.rstrip())], source, [line])


def _read_lines(corpus: Corpus, encoding: str, inspect: Inspect) -> Iterator[Sentences]:
    """Read a corpus in batches of lines, after deciding whether its items are paths or text."""
    if isinstance(corpus, str | os.PathLike):
        yield from _read_file(corpus, encoding, inspect)
        return
    items = iter(corpus)
    first = list(islice(items, 1))
    if first and not isinstance(first[0], str | os.PathLike):
        raise TypeError("a corpus is paths or lines of text; join a list of tokens with spaces")
    if first and all(map(_is_path, corpus if isinstance(corpus, list | tuple) else first)):
        for path in chain(first, items):
            yield from _read_file(path, encoding, inspect)
        return
    lines = cast(Iterator[str], chain(first, items))
    number = 1
    while (batch := list(islice(lines, _BATCH_LINES))) or number == 1:
        yield Sentences(batch, "the given text", range(number, number + _BATCH_LINES))
        number += _BATCH_LINES


def _is_path(item: FilePath) -> bool:
    """Guess whether an item of a corpus names a file, as opposed to being a line of text."""
    # Unlike Path.is_file, isfile accepts a sentence that is too long to be a file's name.
    return not isinstance(item, str) or os.path.isfile(item) or bool(_FILE_NAME.fullmatch(item))  # noqa: PTH113


def _read_file(path: FilePath, encoding: str, inspect: Inspect) -> Iterator[Sentences]:
    name, empty = name_of(path), True
    for chunk in read_chunks(path, encoding, inspect=partial(inspect, name)):
        empty = False
        lines = chunk.lines()
        yield Sentences(lines, name, range(chunk.first_line, chunk.first_line + len(lines)))
    if empty:
        yield Sentences([], name, [])
