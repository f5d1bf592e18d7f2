"""A model as it lies in a binary file, and the checks that the file is still the same."""

import os
import struct
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rescorer.io.cache import KeyValueCache
from rescorer.ngram.errors import damaged
from rescorer.ngram.mapping import Content
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.tables.interface import Tables
from rescorer.ngram.words.string_index import StringIndex
from rescorer.runtime.keys import cache_key
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import slices

CHECKSUM = struct.Struct("<I")
PIECE_BYTES = 1 << 24

_SLOW_BYTES = 1 << 30  # Verifying a larger file takes long enough to tell the user why.


class ChecksummedContent(Content):
    """The bytes of a model file that ends in the CRC-32 of all the rest."""

    @cached_property
    def identity(self) -> str:
        return self._last_checksum()

    def verify(self) -> None:
        self.check_unchanged()
        if not self._has_its_checksum():
            raise damaged(self.path, "its checksum is wrong")

    def verify_once(self) -> None:
        """Verify the checksum, unless the cache says that this version of a mapped file passed."""
        if not (status := self.status):
            self.verify()
            return
        if os.environ.get("RESCORER_VERIFY") == "0":
            return
        passed, key = KeyValueCache("verified.sqlite"), os.fsencode(self.path)
        # Unlike mtime, ctime cannot be set back.
        facts = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, self.identity
        version = cache_key(*facts).encode()
        if passed.get([key]).get(key) != version:
            if status.st_size > _SLOW_BYTES:
                log.warning(
                    "Verifying %s, on first use only. RESCORER_VERIFY=0 skips it.", self.path
                )
            self.verify()
            passed.put({key: version})

    def _has_its_checksum(self) -> bool:
        body, checksum = self.data[: -CHECKSUM.size], 0
        with progress(f"Verifying {Path(self.path).name}", len(body)) as advance:
            for piece in slices(len(body), PIECE_BYTES):
                checksum = zlib.crc32(body[piece], checksum)
                advance(piece.stop - piece.start)
        return f"{checksum:x}" == self.identity == self._last_checksum()

    def _last_checksum(self) -> str:
        return f"{CHECKSUM.unpack(self.data[-CHECKSUM.size :])[0]:x}"


@dataclass(frozen=True)
class Stored:
    """The parts of a model, whose arrays may lie in the content of its file."""

    settings: ModelSettings
    vocabulary: StringIndex
    tables: Tables
    content: Content
    marker_scores: dict[int, float] = field(default_factory=dict)
    """See `BackoffScorer.marker_scores`."""

    def verify(self) -> None:
        """Raise an error if the content is damaged or the tables are unsound.

        Look-ups are safe in any tables, but work on all the entries must call this first.
        """
        self.content.check_unchanged()
        if not self._is_sound:
            raise damaged(self.content.path, "its tables disagree")

    @cached_property
    def _is_sound(self) -> bool:
        self.content.verify()
        return self.tables.is_sound()
