"""A corpus is files or lines, with one sentence a line or as running prose."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, cast

from rescorer.errors import RescorerError, TextError, as_texts, at, check_type, quote
from rescorer.io.lines import read_chunks
from rescorer.io.streams import FilePath, is_standard, name_of
from rescorer.text.sentences import sentence_spans, unwrapped

Corpus = FilePath | Iterable[FilePath]
Inspect = Callable[[str, bytes], None]

_BATCH_LINES = 10_000
_MAX_SENTENCE_LENGTH = 100_000  # Prose with no sentence end is cut where a batch ends.
_FILE_NAME = re.compile(
    r"\S+\.[a-z][a-z0-9]{1,9}|\S+( \S+){0,3}\.(txt|gz|bz2|xz)|[\w.~:-]*[/\\][\w./\\-]+|\w+/",
    re.IGNORECASE | re.ASCII,
)
_SAMPLE_ITEMS = 100
_CORPUS = "paths or lines of text. Decode bytes, and join a list of tokens with spaces"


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
    for batches in _sources(corpus, encoding, inspect):
        yield from _split(batches) if split_sentences else batches


def _split(batches: Iterator[Sentences]) -> Iterator[Sentences]:
    """Cut one source's running prose into sentences, which may run across lines and batches."""
    rest, line = "", 1  # The last sentence is held back, as the next batch may continue it.
    for lines, source, _ in batches:
        text = rest + "".join(each.rstrip("\r\n") + "\n" for each in lines)
        spans = list(sentence_spans(text))
        numbers, counted = [], 0
        for start, _end in [*spans, (len(text), 0)]:
            numbers.append(line := line + text.count("\n", counted, start))
            counted = start
        rest = ""
        if spans and len(text) - spans[-1][0] < _MAX_SENTENCE_LENGTH:
            rest, line = text[spans.pop()[0] :], numbers[-2]
        yield Sentences([unwrapped(text[start:end]) for start, end in spans], source, numbers)
    if rest:
        yield Sentences([unwrapped(rest.rstrip())], source, [line])


def _sources(corpus: Corpus, encoding: str, inspect: Inspect) -> Iterator[Iterator[Sentences]]:
    """Yield the batches of each source, after deciding whether the items are paths or text."""
    if isinstance(corpus, str):
        _refuse_text_as_path(corpus)
    corpus = [corpus] if isinstance(corpus, os.PathLike) else corpus
    check_type("A corpus", corpus, Iterable, _CORPUS)
    items = iter([corpus] if isinstance(corpus, str) else corpus)
    sample = list(islice(items, _SAMPLE_ITEMS))
    for item in sample:
        check_type("A corpus", item, str | os.PathLike, _CORPUS)
    if isinstance(corpus, str) or _are_paths(sample):
        yield from (_read_file(path, encoding, inspect) for path in chain(sample, items))
    else:
        yield _batches(cast(Iterator[str], chain(sample, items)))


def _refuse_text_as_path(path: str) -> None:
    if not (is_standard(path) or os.path.lexists(path) or _looks_like_path(path)):
        raise RescorerError(
            f"{path if path.isprintable() and len(path) < 200 else quote(path)}: No such file or "
            "directory. Check the path. If this is the text itself, give it in a list of lines to "
            "a function, or on standard input to a command."
        )


def _batches(lines: Iterator[str]) -> Iterator[Sentences]:
    number = 1
    while (batch := as_texts("A corpus", islice(lines, _BATCH_LINES))) or number == 1:
        yield Sentences(batch, "the given text", range(number, number + _BATCH_LINES))
        number += _BATCH_LINES


def _are_paths(items: Sequence[FilePath]) -> bool:
    """Guess whether the items of a corpus name files, as opposed to being lines of text.

    A missing file among real ones must be an error, while a line of a text may happen to be the
    name of a file.
    """
    names = [item for item in items if isinstance(item, str)]
    if len(names) < len(items):
        return True
    # Unlike Path.is_file, isfile accepts a sentence that is too long to be a file's name.
    files = [*filter(os.path.isfile, names)]
    doubtful = [name for name in names if name not in files and not _looks_like_path(name)]
    if not doubtful:
        return bool(items)
    # The doubtful items are missing files if two of these signs agree. One alone may be chance.
    are_few = len(doubtful) <= len(files)
    have_no_spaces = all(name.split() == [name] for name in doubtful)
    are_beside_a_plain_path = any(map(_looks_like_path, files))
    return are_few + have_no_spaces + are_beside_a_plain_path >= 2


def _looks_like_path(name: str) -> bool:
    """Say whether a name has a file's extension, or a folder."""
    return bool(_FILE_NAME.fullmatch(name))


def _read_file(path: FilePath, encoding: str, inspect: Inspect) -> Iterator[Sentences]:
    name, is_empty = name_of(path), True
    for chunk in read_chunks(path, encoding, inspect=partial(inspect, name)):
        is_empty, lines = False, chunk.lines()
        yield Sentences(lines, name, range(chunk.first_line, chunk.first_line + len(lines)))
    if is_empty:
        yield Sentences([], name, [])
