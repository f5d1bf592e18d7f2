"""A corpus is files or lines, one sentence a line."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, cast

from rescorer.errors import RescorerError
from rescorer.files import FilePath, name_of
from rescorer.registry import registry
from rescorer.text import DEFAULT_ENCODING, read_chunks

Corpus = FilePath | Iterable[FilePath]

_BATCH_LINES = 10_000
_TEXT_FILE_NAME = re.compile(r"\S+\.(txt|gz|bz2|xz)")


class Sentences(NamedTuple):
    """Consecutive lines of one source."""

    lines: list[str]
    source: str
    first_line: int


def read_corpus(corpus: Corpus, encoding: str = DEFAULT_ENCODING) -> Iterator[Sentences]:
    """Read a path, several paths, or lines, in batches. Each source gives at least one."""
    if isinstance(corpus, str | os.PathLike):
        yield from _read_file(corpus, encoding)
        return
    items = iter(corpus)
    first = list(islice(items, 1))
    if first and _is_path(first[0], listed=isinstance(corpus, list | tuple)):
        for path in chain(first, items):
            yield from _read_file(path, encoding)
        return
    lines = cast(Iterator[str], chain(first, items))
    number = 1
    while (batch := list(islice(lines, _BATCH_LINES))) or number == 1:
        yield Sentences(batch, "the given text", number)
        number += _BATCH_LINES


def _is_path(item: FilePath, listed: bool) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    # Unlike Path.is_file, isfile accepts a sentence that is too long to be a file's name.
    return os.path.isfile(item) or (listed and bool(_TEXT_FILE_NAME.fullmatch(item)))  # noqa: PTH113


def _read_file(path: FilePath, encoding: str) -> Iterator[Sentences]:
    name, empty = name_of(path), True
    for chunk in read_chunks(path, encoding, inspect=partial(_refuse_model, name)):
        empty = False
        yield Sentences(chunk.lines(), name, chunk.first_line)
    if empty:
        yield Sentences([], name, 1)


def _refuse_model(name: str, head: bytes) -> None:
    if any(source.matches_file(head) for source in registry().create_all("model")):
        raise RescorerError(
            f"{name}: this is a language model, not text. Give text with one sentence a line "
            "here. A model goes after -m, and `rescorer convert` changes its format."
        )
