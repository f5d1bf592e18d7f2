"""Files with one word a line."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from rescorer.errors import RescorerError, at, quote
from rescorer.io.lines import DEFAULT_ENCODING, Chunk, read_chunks
from rescorer.io.privacy import make_private_file
from rescorer.io.streams import FilePath, is_compressed, name_of, unwritable

_NUMBERED = re.compile(
    r"""
    "?(\S+?)"?                    # A word,
    (?!,\d{3}\Z(?<=\d,...))       # which is not the start of a number such as 1,000,
    [\s,;]++"?-?\d[\d.e+-]*"?     # and its count or id.
    """,
    re.VERBOSE,
)
_SEPARATOR = re.compile(r"\s|[^\W\d][,;]")
_JOINERS = re.compile("[\u200c\u200d]")  # Persian and Indic words have them.
_REMARK = re.compile(r"(^|\s)#.*|^personal_ws-\d.*")  # A comment, or aspell's header line.


def read_word_list(path: FilePath, encoding: str = DEFAULT_ENCODING) -> list[str]:
    """Read a list of words. Either every word or none has a number after it, such as a count."""
    lines = _without_header(dict(_lines(read_chunks(path, encoding))))
    if not lines:
        raise RescorerError(f"{name_of(path)}: no words. Give one word a line.")
    matches = [_NUMBERED.fullmatch(line) for line in lines.values()]
    if all(matches):
        return [match[1] for match in matches if match]
    remedy = "Give one word a line, with a number after every word or after none"
    return [_one_word(line, path, number, remedy) for number, line in lines.items()]


def read_dictionary(path: FilePath, encoding: str | None = None) -> list[str]:
    """Read a user's own words. The list may be empty, and may have comments and numbers."""
    chunks = (
        read_chunks(path, encoding) if encoding else read_chunks(path, remedy="Save it as UTF-8")
    )
    lines = {n: text for n, line in _lines(chunks) if (text := _REMARK.sub("", line).strip())}
    return [
        match[1]
        if (match := _NUMBERED.fullmatch(line))
        else _one_word(line, path, number, "Give one word a line")
        for number, line in _without_header(lines).items()
    ]


def _without_header(lines: dict[int, str]) -> dict[int, str]:
    """Drop the first line if it is the header of a table of words and numbers."""
    # Only two lines are looked at, since `add_words` appends words without numbers.
    numbered = [bool(_NUMBERED.fullmatch(line)) for line in islice(lines.values(), 2)]
    if numbered == [False, True] and _SEPARATOR.search(lines[first := min(lines)]):
        del lines[first]
    return lines


def add_words(path: Path, words: Iterable[str]) -> None:
    """Append words to a list, skipping any text that is not one word.

    A single appending write needs no lock: neither another writer nor a kill can come between its
    bytes.
    """
    if not (lines := "".join(f"{word}\n" for word in words if is_one_word(word)).encode()):
        return
    if is_compressed(path):
        raise RescorerError(f"{path}: words cannot be added to a compressed list. Decompress it.")
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        make_private_file(path)
        with path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            ends_line = file.read(1) in (b"", b"\n")
            file.write(lines if ends_line else b"\n" + lines)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise unwritable(path, error) from error


def is_one_word(text: str) -> bool:
    """Say whether a word list can hold this as a line, and would give it back."""
    is_printable = _JOINERS.sub("", text).isprintable()
    is_misread = _SEPARATOR.search(text) or _REMARK.match(text) or _NUMBERED.fullmatch(text)
    return bool(text) and is_printable and not is_misread


def _lines(chunks: Iterable[Chunk]) -> Iterator[tuple[int, str]]:
    """Yield the number and the stripped text of each line that is not blank."""
    for chunk in chunks:
        numbered = enumerate(map(str.strip, chunk.lines()), chunk.first_line)
        yield from ((number, line) for number, line in numbered if line)


def _one_word(line: str, path: FilePath, number: int, remedy: str) -> str:
    """Return the line, or raise an error if it holds more than one word."""
    if _SEPARATOR.search(line):
        where = at(name_of(path), number)
        raise RescorerError(f"{where}: {quote(line)} is not one word. {remedy}.")
    return line
