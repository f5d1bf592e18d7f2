"""Text files, streamed as chunks of whole lines that know their line numbers."""

import codecs
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, cast

from rescorer.errors import RescorerError, at
from rescorer.io.binary_files import binary_kind
from rescorer.io.streams import FilePath, hidden_compression, is_standard, name_of, reading
from rescorer.runtime.progress import progress

DEFAULT_ENCODING = "utf-8-sig"
MAX_LINE_LENGTH = 200_000_000
MAX_SETTINGS_LENGTH = 1 << 20
_REMEDY = "Name its encoding with --encoding (such as utf-16, cp1252 or gbk)"
_NUL = "a NUL byte, so this is a binary file or another encoding"
_CHUNK_BYTES = 1 << 20
_LINE = re.compile("[^\r\n]+")


class Chunk(NamedTuple):
    """Whole lines, each ending in a line feed."""

    text: str
    first_line: int

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]


def read_chunks(
    path: FilePath,
    encoding: str = DEFAULT_ENCODING,
    *,
    inspect: Callable[[bytes], None] = lambda _: None,
    remedy: str = _REMEDY,
    content: bytes | None = None,
) -> Iterator[Chunk]:
    """Read text with any line ends.

    `inspect` sees the first bytes and may refuse the file. `remedy` ends the message for a file
    that is not in this encoding. `content` is the bytes of a pipe that has been read already.
    """
    name = name_of(path)
    check_encoding(encoding)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    unfinished: list[str] = []
    line, unfinished_length = 1, 0
    for index, data in enumerate(_read_bytes(path) if content is None else [content, b""]):
        if index == 0:
            if problem := hidden_compression(data):
                raise RescorerError(f"{name}: {problem}")
            inspect(data)
            if problem := binary_kind(data):
                raise RescorerError(f"{name}: {problem}")
        text = _decoded(decoder, data, name, line, encoding, remedy)
        if index == 0:
            text = text.removeprefix("\ufeff")
        if not data and unfinished_length and not text.endswith("\n"):
            text += "\n"
        unfinished_length = _checked_length(text, unfinished_length, name, line)
        if cut := text.rfind("\n") + 1:
            yield Chunk("".join([*unfinished, text[:cut]]), line)
            line, unfinished = line + text.count("\n"), []
        unfinished.append(text[cut:])


def _checked_length(text: str, unfinished_length: int, name: str, line: int) -> int:
    """Refuse a piece of text if a line of it is too long, and return the length of its last line.

    The piece continues `line`, which already has `unfinished_length` characters.
    """
    if unfinished_length + len(text) > MAX_LINE_LENGTH:
        for found in _LINE.finditer(text):
            if len(found[0]) + (0 if found.start() else unfinished_length) > MAX_LINE_LENGTH:
                line += text.count("\n", 0, found.start())
                raise RescorerError(
                    f"{at(name, line)}: the line is longer than {MAX_LINE_LENGTH:,} characters. "
                    "Put each sentence or record on a line of its own."
                )
    cut = max(text.rfind("\n"), text.rfind("\r")) + 1
    return len(text) - cut + (0 if cut else unfinished_length)


def read_small(path: FilePath, remedy: str) -> str:
    """Read the whole of a small UTF-8 file, such as settings. `remedy` ends any error message."""
    text = ""
    for chunk in read_chunks(path, remedy=f"{remedy}, in UTF-8"):
        if len(text := text + chunk.text) > MAX_SETTINGS_LENGTH:
            raise RescorerError(
                f"{name_of(path)}: too large, at over {MAX_SETTINGS_LENGTH:,} characters. {remedy}."
            )
    return text


def exact_codec(encoding: str) -> str:
    """Return the codec to rewrite a file with, which keeps UTF-8's byte-order mark in the text."""
    check_encoding(encoding)
    return "utf-8" if encoding.lower() == DEFAULT_ENCODING else encoding


def read_exactly(path: FilePath, codec: str) -> Iterator[str]:
    """Yield a file's text in pieces, with its line ends unchanged, for `rewriting`."""
    return decode_exactly(_read_bytes(path, rewritable=True), path, codec)


def decode_exactly(pieces: Iterable[bytes], path: FilePath, codec: str) -> Iterator[str]:
    """Decode a file's bytes, and refuse them if encoding the text would not give them back.

    The last of the pieces must be empty, and no other may be.
    """
    decoder, encoder = codecs.getincrementaldecoder(codec)(), codecs.getincrementalencoder(codec)()
    name, line, unmatched, unfinished_length = name_of(path), 1, b"", 0
    for index, data in enumerate(pieces):
        text = _decoded(decoder, data, name, line, codec, _REMEDY)
        unmatched, again = unmatched + data, encoder.encode(text, final=not data)
        if not (unmatched.startswith(again) if data else unmatched == again):
            raise RescorerError(
                f"{name}: {codec} would not write the same bytes again. "
                "Name the encoding exactly, such as utf-16-be, or save the file as UTF-8."
            )
        counted = text if index else text.removeprefix("\ufeff")
        unfinished_length = _checked_length(counted, unfinished_length, name, line)
        unmatched, line = unmatched[len(again) :], line + text.count("\n")
        yield text


def _decoded(
    decoder: codecs.IncrementalDecoder | io.IncrementalNewlineDecoder,
    data: bytes,
    name: str,
    line: int,
    encoding: str,
    remedy: str,
) -> str:
    """Decode the next bytes, which start on `line`. Refuse invalid text and NUL bytes."""
    try:
        text = decoder.decode(data, final=not data)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        label = "UTF-8" if encoding in (DEFAULT_ENCODING, "utf-8") else encoding
        raise RescorerError(f"{at(name, line)}: this is not {label} text. {remedy}.") from error
    if (nul := text.find("\0")) >= 0:
        line += text.count("\n", 0, nul)
        raise RescorerError(f"{at(name, line)}: {_NUL}. {remedy}.")
    return text


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)  # Also refuses codecs that are not for text, such as zlib.
    except LookupError:
        raise RescorerError(
            f"{encoding!r} is not a text encoding. Try utf-8, utf-16, cp1252 or gbk."
        ) from None


def _read_bytes(path: FilePath, rewritable: bool = False) -> Iterator[bytes]:
    """Yield a file's bytes in pieces, and then an empty piece to mark the end."""
    with reading(path, rewritable=rewritable) as stream:
        regular = not is_standard(path) and Path(path).is_file()
        size = Path(path).stat().st_size if regular else None
        # From a pipe or a terminal take what is there, so that a line is answered at once.
        read = stream.read if regular else cast(io.BufferedReader, stream).read1
        with progress(f"Reading {Path(name_of(path)).name}", size) as advance:
            done = 0
            while data := read(_CHUNK_BYTES):
                yield data
                position = os.lseek(stream.fileno(), 0, os.SEEK_CUR) if regular else done
                advance(position - done)
                done = position
    yield b""
