"""Brings a model's file into memory, and notices if a mapped one is then written over."""

import mmap
import os
import sys
import weakref
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.streams import is_compressed, reading

ALIGNMENT = 64
# A file up to this size is read, which is quick, and makes its model independent of it.
_SMALL_BYTES = 32 << 20


class Content:
    """The bytes of a model file, decompressed and read-only. A large file is mapped.

    A write in place, such as `cp` makes, changes a mapped model while it is in use, and a read past
    the new end is a fatal signal. Renaming another file over it is harmless, so `check_unchanged`
    watches the open file and not its path.
    """

    def __init__(self, path: str) -> None:
        self.status: os.stat_result | None = None
        """The status of the file when it was last checked, or None if it is not mapped."""
        with reading(path) as stream:
            self._name, self.path = path, str(Path(path).resolve())
            if is_compressed(path):
                self.data = memoryview(stream.read())
            # Windows could neither replace nor delete a mapped file.
            elif (
                size := os.fstat(stream.fileno()).st_size
            ) > _SMALL_BYTES and sys.platform != "win32":
                self.data = self._map(stream.fileno())
            else:
                padded = np.empty(size + ALIGNMENT, np.uint8)
                aligned = padded[-padded.ctypes.data % ALIGNMENT :].data
                self.data = aligned[: stream.readinto(aligned)].toreadonly()  # type: ignore[attr-defined]

    def _map(self, descriptor: int) -> memoryview:
        self._descriptor, self.status = os.dup(descriptor), os.fstat(descriptor)
        weakref.finalize(self, os.close, self._descriptor)
        mapped = mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)
        with suppress(AttributeError, OSError):  # Only some systems offer it.
            mapped.madvise(mmap.MADV_HUGEPAGE)
        return memoryview(mapped)

    @cached_property
    def identity(self) -> str:
        """A string that changes with the file. A mapped file is not read for it."""
        if self.status:
            return f"{self.status.st_size:x}-{self.status.st_mtime_ns:x}"
        return f"{zlib.crc32(self.data):x}"

    def check_unchanged(self) -> None:
        """Raise an error if the file is mapped and has been overwritten."""
        if not self.status:
            return
        now = os.fstat(self._descriptor)
        is_touched = now.st_mtime_ns != self.status.st_mtime_ns
        if now.st_size != self.status.st_size or (is_touched and not self._has_its_checksum()):
            raise RescorerError(
                f"{self._name}: the file was written over while the model was in use. Load it "
                "again. To replace a model that is in use, copy the new one beside it and use mv."
            )
        self.status = now

    def verify(self) -> None:
        """Raise an error if the bytes are known to be damaged."""
        self.check_unchanged()

    def _has_its_checksum(self) -> bool:
        """Say whether a checksum proves the bytes intact. Only a subclass's format has one."""
        return False
