"""The .rlm file: a header, then the model's arrays as they lie in memory. See docs/formats.md."""

import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.cache import KeyValueCache
from rescorer.io.streams import FilePath
from rescorer.ngram.mapping import ALIGNMENT, FileGuard, load_content
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.tables.hashed.layout import BUCKET, NGRAM_SLOT
from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.ngram.words.fields import PADDING
from rescorer.ngram.words.string_index import STRING_SLOT, StringIndex
from rescorer.ngram.words.vocabulary import MARKERS
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import slices

# As in PNG, the high byte and the line ends show a transfer that took the file for text.
MAGIC = b"\x89RLM\r\n\x1a\n"
VERSION = 1

_PREAMBLE = struct.Struct("<8sIII")  # Magic, version, and the header's length and CRC-32.
_CHECKSUM = struct.Struct("<I")
_PIECE_BYTES = 1 << 24
_SLOW_BYTES = 1 << 30  # Verifying a file above this size is a pause that needs explaining.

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
    """The content of a model file."""

    settings: ModelSettings
    vocabulary: StringIndex
    tables: HashTables
    path: str
    content: memoryview
    checksum: int
    guard: FileGuard | None
    """The file's guard, if the content is mapped and not a copy."""

    def check_unchanged(self) -> None:
        """Raise an error if the file is mapped and has been written over."""
        if self.guard:
            self.guard.check(self._has_its_checksum)

    def verify_checksum(self) -> None:
        self.check_unchanged()
        if not self._has_its_checksum():
            raise damaged(self.path, "its checksum is wrong")

    def _has_its_checksum(self) -> bool:
        body, checksum = self.content[: -_CHECKSUM.size], 0
        with progress(f"Verifying {Path(self.path).name}", len(body)) as advance:
            for piece in slices(len(body), _PIECE_BYTES):
                checksum = zlib.crc32(body[piece], checksum)
                advance(piece.stop - piece.start)
        return checksum == self.checksum == _last_checksum(self.content)

    def verify(self) -> None:
        """Raise an error if the checksum is wrong or the tables are unsound.

        Look-ups are safe in any tables, but work on all the entries must call this first.
        """
        self.check_unchanged()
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
        parts.append(memoryview(bytes(-sum(map(len, parts)) % ALIGNMENT)))
        parts.append(array.view(np.uint8).data)
    checksum = 0
    with (
        progress("Writing the model", sum(map(len, parts))) as advance,
        ThreadPoolExecutor(1) as pool,
    ):
        for part in parts:
            for piece in slices(len(part), _PIECE_BYTES):
                summing = pool.submit(zlib.crc32, part[piece], checksum)
                advance(stream.write(part[piece]))
                checksum = summing.result()
    stream.write(_CHECKSUM.pack(checksum))


def read_settings(path: str) -> ModelSettings:
    """Return the settings in a model file's header, without verifying the rest of the file."""
    return _read_header(load_content(path)[0], path)[0].settings


def read_model(path: str) -> Stored:
    """Read a small model file or map a large one, and make sure that its checksum is right."""
    content, guard = load_content(path)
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
        offsets.append(offset + -offset % ALIGNMENT)
        offset = offsets[-1] + dtype.itemsize * count
    if len(content) != offset + _CHECKSUM.size:
        raise damaged(path, f"{len(content):,} bytes, not {offset + _CHECKSUM.size:,}")
    arrays: list[Array] = [
        np.frombuffer(content, dtype, count, start)
        for (dtype, count), start in zip(layout, offsets, strict=True)
    ]
    tables = HashTables(arrays[3], starts_of(header.ngram_slots), tuple(header.ngrams))
    vocabulary, whole_path = StringIndex(*arrays[:3]), str(Path(path).resolve())
    checksum = _last_checksum(content)
    stored = Stored(header.settings, vocabulary, tables, whole_path, content, checksum, guard)
    if guard:
        _verify_once(stored, guard.status)
    else:
        stored.verify_checksum()
    return stored


def _verify_once(stored: Stored, status: os.stat_result) -> None:
    """Verify a mapped file's checksum, unless the cache says that this version of it has passed."""
    if os.environ.get("RESCORER_VERIFY") == "0":
        return
    passed, key = KeyValueCache("verified.sqlite"), os.fsencode(stored.path)
    # Unlike the time of modification, the time of change cannot be set back.
    facts = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, stored.checksum
    version = repr(facts).encode()
    if passed.get([key]).get(key) != version:
        if status.st_size > _SLOW_BYTES:
            log.warning("Verifying %s, on first use only. RESCORER_VERIFY=0 skips it.", stored.path)
        stored.verify_checksum()
        passed.put({key: version})


def _last_checksum(content: memoryview) -> int:
    return int(_CHECKSUM.unpack(content[-_CHECKSUM.size :])[0])


def _read_header(content: memoryview, path: str) -> tuple[_Header, int]:
    """Check and decode the header, and return it with the offset at which it ends."""
    if not content:
        raise damaged(path, "it is empty")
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
