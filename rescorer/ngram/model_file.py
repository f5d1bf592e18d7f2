"""The .rlm file: a header, then the model's arrays as they lie in memory. See docs/formats.md."""

import mmap
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, is_compressed, reading
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.tables.hashed.layout import BUCKET, NGRAM_SLOT
from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.ngram.words.fields import PADDING
from rescorer.ngram.words.string_index import STRING_SLOT, StringIndex
from rescorer.ngram.words.vocabulary import MARKERS
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import slices

# As in PNG, the high byte and the line ends show a transfer that took the file for text.
MAGIC = b"\x89RLM\r\n\x1a\n"
VERSION = 1

_PREAMBLE = struct.Struct("<8sIII")  # Magic, version, and the header's length and CRC-32.
_CHECKSUM = struct.Struct("<I")
_ALIGNMENT = 64
_WRITE_BYTES = 1 << 24
_CHECKED_BYTES = 32 << 20  # A file up to this size is quick enough to check on loading.

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
_Capacity = Annotated[int, msgspec.Meta(ge=1, lt=2**32)]


class _Header(msgspec.Struct):
    settings: ModelSettings
    ngrams: Annotated[list[_Count], msgspec.Meta(min_length=1, max_length=MAX_ORDER)]
    ngram_slots: list[Annotated[_Capacity, msgspec.Meta(multiple_of=BUCKET)]]
    word_bytes: Annotated[int, msgspec.Meta(ge=PADDING)]
    word_slots: _Capacity


@dataclass(frozen=True)
class Stored:
    """The content of a model file. A large file's checksum is not verified on loading."""

    settings: ModelSettings
    vocabulary: StringIndex
    tables: HashTables
    path: str
    content: memoryview

    @property
    def checksum(self) -> int:
        return int(_CHECKSUM.unpack(self.content[-_CHECKSUM.size :])[0])

    def verify_checksum(self) -> None:
        if zlib.crc32(self.content[: -_CHECKSUM.size]) != self.checksum:
            raise damaged(self.path, "its checksum is wrong")

    def verify(self) -> None:
        """Raise an error if the checksum is wrong or the tables are unsound.

        Look-ups are safe in any tables, but work on all the entries must call this first.
        """
        if not self._is_sound:
            raise damaged(self.path, "its tables disagree")

    @cached_property
    def _is_sound(self) -> bool:
        self.verify_checksum()
        return self.tables.is_sound()


def damaged(path: FilePath, reason: str) -> RescorerError:
    """Return the error for a model file that is cut off or damaged."""
    return RescorerError(
        f"{path}: the model file is cut off or damaged ({reason}). Copy, train or convert it again."
    )


def write_model(
    stream: BinaryIO, settings: ModelSettings, vocabulary: StringIndex, tables: HashTables
) -> None:
    """Write the preamble, the header, each array at an aligned offset, and a checksum of it all."""
    capacities = np.diff(tables.bounds).tolist()
    header = msgspec.json.encode(
        _Header(
            settings, list(tables.sizes), capacities, len(vocabulary.data), len(vocabulary.slots)
        )
    )
    parts = [memoryview(_PREAMBLE.pack(MAGIC, VERSION, len(header), zlib.crc32(header)) + header)]
    for array in (vocabulary.data, vocabulary.starts, vocabulary.slots, tables.slots):
        parts.append(memoryview(bytes(-sum(map(len, parts)) % _ALIGNMENT)))
        parts.append(array.view(np.uint8).data)
    checksum = 0
    with (
        progress("Writing the model", sum(map(len, parts))) as advance,
        ThreadPoolExecutor(1) as pool,
    ):
        for part in parts:
            for piece in slices(len(part), _WRITE_BYTES):
                summing = pool.submit(zlib.crc32, part[piece], checksum)
                advance(stream.write(part[piece]))
                checksum = summing.result()
    stream.write(_CHECKSUM.pack(checksum))


def read_model(path: str) -> Stored:
    """Map a model file into memory. Only a small or compressed file is read whole and checked."""
    content = _map(path)
    header, offset = _read_header(content, path)
    words = header.ngrams[0]
    if len(header.ngram_slots) != len(header.ngrams) or not (
        len(MARKERS) <= words <= header.ngram_slots[0]
    ):
        raise damaged(path, "its sizes disagree")
    layout: list[tuple[np.dtype[Any], int]] = [
        (np.dtype(np.uint8), header.word_bytes),
        (np.dtype("<i8"), words + 1),
        (STRING_SLOT, header.word_slots),
        (NGRAM_SLOT, sum(header.ngram_slots)),
    ]
    offsets = []
    for dtype, count in layout:
        offsets.append(offset + -offset % _ALIGNMENT)
        offset = offsets[-1] + dtype.itemsize * count
    if len(content) != offset + _CHECKSUM.size:
        raise damaged(path, f"{len(content):,} bytes, not {offset + _CHECKSUM.size:,}")
    arrays: list[Array] = [
        np.frombuffer(content, dtype, count, start)
        for (dtype, count), start in zip(layout, offsets, strict=True)
    ]
    tables = HashTables(arrays[3], starts_of(header.ngram_slots), tuple(header.ngrams))
    stored = Stored(
        header.settings, StringIndex(*arrays[:3]), tables, str(Path(path).resolve()), content
    )
    if len(content) <= _CHECKED_BYTES or is_compressed(path):
        stored.verify_checksum()
    return stored


def _map(path: str) -> memoryview:
    """Return a file's bytes: mapped into memory, or decompressed if the file is compressed."""
    with reading(path) as stream:
        if is_compressed(path):
            return memoryview(stream.read())
        if not stream.read(1):
            raise damaged(path, "it is empty")
        mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    with suppress(AttributeError, OSError):  # Only some systems offer it.
        mapped.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(mapped)


def _read_header(content: memoryview, path: str) -> tuple[_Header, int]:
    """Check and decode the header, and return it with the offset at which it ends."""
    if len(content) < _PREAMBLE.size or content[: len(MAGIC)] != MAGIC:
        raise damaged(path, "its first bytes are wrong")
    _, version, length, checksum = _PREAMBLE.unpack_from(content)
    if not version:
        raise damaged(path, "its version is 0")
    if version != VERSION:
        raise RescorerError(
            f"{path}: the model has format version {version}, and this rescorer reads version "
            f"{VERSION}. Upgrade rescorer."
        )
    end = _PREAMBLE.size + length
    header = content[_PREAMBLE.size : end]
    if zlib.crc32(header) != checksum:
        raise damaged(path, "its header's checksum is wrong")
    try:
        return msgspec.json.decode(header, type=_Header), end
    except msgspec.DecodeError as error:
        raise damaged(path, str(error)) from error
