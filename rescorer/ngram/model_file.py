"""The .rlm file: a header, then the model's arrays as they lie in memory. See docs/formats.md.

Version 1 holds hash tables, and version 2 holds a trie.
"""

import struct
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.streams import sync
from rescorer.ngram.errors import damaged
from rescorer.ngram.mapping import ALIGNMENT, Content
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.stored import CHECKSUM, PIECE_BYTES, ChecksummedContent, Stored
from rescorer.ngram.tables.hashed.layout import BUCKET, NGRAM_SLOT
from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.interface import MAX_ORDER, Tables
from rescorer.ngram.tables.leftward import MAX_WORDS
from rescorer.ngram.tables.trie.layout import Shape, plan
from rescorer.ngram.tables.trie.tables import TrieTables
from rescorer.ngram.words.string_index import STRING_SLOT, StringIndex, spans_of
from rescorer.ngram.words.vocabulary import MARKERS
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import slices
from rescorer.text.joined_lines import PADDING

# As in PNG, the high byte and the line ends reveal a file that was transferred as text.
MAGIC = b"\x89RLM\r\n\x1a\n"
VERSION = 2

_PREAMBLE = struct.Struct("<8sIII")  # Magic, version, and the header's length and CRC-32.

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
_Capacity = Annotated[int, msgspec.Meta(ge=1, lt=2**32)]
_WordBytes = Annotated[int, msgspec.Meta(ge=PADDING)]
_Layout = list[tuple[np.dtype[Any], int]]


class _HashedHeader(msgspec.Struct):
    settings: ModelSettings
    ngrams: Annotated[list[_Count], msgspec.Meta(min_length=1, max_length=MAX_ORDER)]
    ngram_slots: list[Annotated[_Capacity, msgspec.Meta(multiple_of=BUCKET)]]
    word_bytes: _WordBytes
    word_slots: _Capacity

    def layout(self, path: str) -> _Layout:
        """Return the type and the length of each array that follows this header."""
        words = self.ngrams[0]
        if len(self.ngram_slots) != len(self.ngrams) or not (
            len(MARKERS) <= words <= self.ngram_slots[0]
        ):
            raise damaged(path, "its sizes disagree")
        return [
            (np.dtype(np.uint8), self.word_bytes),
            (np.dtype("<i8"), words + 1),
            (STRING_SLOT, self.word_slots),
            (NGRAM_SLOT, sum(self.ngram_slots)),
        ]

    def assemble(self, arrays: Sequence[Array], path: str) -> tuple[StringIndex, Tables]:
        tables = HashTables(arrays[3], starts_of(self.ngram_slots), tuple(self.ngrams))
        return StringIndex(*arrays[:3]), tables


class _CompactHeader(msgspec.Struct):
    settings: ModelSettings
    trie: Shape
    word_bytes: _WordBytes

    def layout(self, path: str) -> _Layout:
        words, trie = self.trie.counts[0], self.trie
        half_quantised = bool(trie.probability_bits) != bool(trie.backoff_bits)
        if half_quantised or not len(MARKERS) <= words <= MAX_WORDS:
            raise damaged(path, "its sizes disagree")
        return [
            (np.dtype(np.uint8), self.word_bytes),
            (np.dtype("<u4"), words),  # Each word's length.
            (np.dtype("<i4"), words),  # Each word's native number.
            (np.dtype(np.uint8), plan(trie)[1]),
        ]

    def assemble(self, arrays: Sequence[Array], path: str) -> tuple[StringIndex, Tables]:
        spellings, lengths, native, trie = arrays
        starts, vocabulary = starts_of(lengths), StringIndex.empty()
        if starts[-1] + PADDING == len(spellings):
            vocabulary.add(spellings, spans_of(starts))
        if len(vocabulary) != len(native) or native.view("<u4").max() >= len(native):
            raise damaged(path, "its words disagree")
        vocabulary.compact()
        return vocabulary, TrieTables(trie, self.trie, native)


_Header = _HashedHeader | _CompactHeader
_HEADERS: dict[int, type[_Header]] = {1: _HashedHeader, 2: _CompactHeader}


def write_model(
    stream: BinaryIO, settings: ModelSettings, words: StringIndex, tables: HashTables | TrieTables
) -> None:
    """Write a model, in the version that holds its form of the tables."""
    words.check_spellings()
    if isinstance(tables, HashTables):
        sizes, capacities = list(tables.sizes), np.diff(tables.bounds).tolist()
        header = _HashedHeader(settings, sizes, capacities, len(words.data), len(words.slots))
        _write(stream, 1, header, [words.data, words.starts, words.slots, tables.slots])
    else:
        starts = words.starts[: len(words) + 1]
        spellings = words.data[: starts[-1] + PADDING]
        arrays = [spellings, np.diff(starts).astype("<u4"), tables.native, tables.data]
        _write(stream, 2, _CompactHeader(settings, tables.shape, len(spellings)), arrays)


def _write(stream: BinaryIO, version: int, header: _Header, arrays: Sequence[Array]) -> None:
    """Write the preamble, the header, each array at an aligned offset, and a checksum of it all."""
    text = msgspec.json.encode(header)
    parts = [memoryview(_PREAMBLE.pack(MAGIC, version, len(text), zlib.crc32(text)) + text)]
    for array in arrays:
        parts.append(memoryview(bytes(-sum(map(len, parts)) % ALIGNMENT)))
        parts.append(array.view(np.uint8).data)
    # While this thread writes, one computes the checksum and another flushes the file to disk.
    checksum = 0
    with (
        progress("Writing the model", sum(map(len, parts))) as advance,
        ThreadPoolExecutor(2) as pool,
    ):
        syncing = pool.submit(lambda: None)
        for part in parts:
            for piece in slices(len(part), PIECE_BYTES):
                summing = pool.submit(zlib.crc32, part[piece], checksum)
                advance(stream.write(part[piece]))
                checksum = summing.result()
                if len(part) > PIECE_BYTES and syncing.done():
                    syncing.result()
                    syncing = pool.submit(sync, stream)
        syncing.result()
    stream.write(CHECKSUM.pack(checksum))


def read_settings(path: str) -> ModelSettings:
    """Return the settings in a model file's header, without verifying the rest of the file."""
    return _read_header(Content(path).data, path)[0].settings


def read_model(path: str) -> Stored:
    """Read a small model file or map a large one, and make sure that its checksum is right."""
    content = ChecksummedContent(path)
    header, arrays = _sections(content.data, path)
    content.verify_once()
    return Stored(header.settings, *header.assemble(arrays, path), content)


def parse_model(data: memoryview, path: str) -> tuple[ModelSettings, StringIndex, Tables]:
    """Open a model that lies inside another file, whose own checksum has been checked."""
    header, arrays = _sections(data, path)
    return header.settings, *header.assemble(arrays, path)


def _sections(data: memoryview, path: str) -> tuple[_Header, list[Array]]:
    """Return the header of a file's content, and a view of each array that follows it."""
    header, offset = _read_header(data, path)
    layout, offsets = header.layout(path), []
    for dtype, count in layout:
        offsets.append(offset + -offset % ALIGNMENT)
        offset = offsets[-1] + dtype.itemsize * count
    if len(data) != offset + CHECKSUM.size:
        raise damaged(path, f"{len(data):,} bytes, not {offset + CHECKSUM.size:,}")
    return header, [
        np.frombuffer(data, dtype, count, start)
        for (dtype, count), start in zip(layout, offsets, strict=True)
    ]


def _read_header(content: memoryview, path: str) -> tuple[_Header, int]:
    """Check and decode the header, and return it with the offset at which it ends."""
    if not content:
        raise damaged(path, "it is empty")
    if len(content) < _PREAMBLE.size or content[: len(MAGIC)] != MAGIC:
        raise damaged(path, "its first bytes are wrong")
    _, version, length, checksum = _PREAMBLE.unpack_from(content)
    if not version:
        raise damaged(path, "its version is 0")
    if version > VERSION:
        raise RescorerError(
            f"{path}: the model has format version {version}, and this rescorer reads up to "
            f"version {VERSION}. Upgrade rescorer."
        )
    end = _PREAMBLE.size + length
    header = content[_PREAMBLE.size : end]
    if zlib.crc32(header) != checksum:
        raise damaged(path, "its header's checksum is wrong")
    try:
        return msgspec.json.decode(header, type=_HEADERS[version]), end
    except msgspec.DecodeError as error:
        raise damaged(path, str(error)) from error
