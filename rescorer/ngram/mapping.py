"""Brings a model's file into memory, and notices if a mapped one is then written over."""

import mmap
import os
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.streams import is_compressed, reading

ALIGNMENT = 64
# A file up to this size is read, which is quick, and makes its model independent of it.
_SMALL_BYTES = 32 << 20


def should_map(path: str) -> bool:
    """Say whether to map a file. Windows could neither replace nor delete it afterwards."""
    return sys.platform != "win32" and os.path.getsize(path) > _SMALL_BYTES  # noqa: PTH202


class FileGuard:
    """Watches a mapped file for writes in place, such as `cp` makes.

    Those change the model under its user, and a read past the new end is a fatal signal. Renaming
    another file over it is harmless, so the guard follows the open file and not its path.
    """

    def __init__(self, path: str, descriptor: int) -> None:
        self._path, self._descriptor = path, os.dup(descriptor)
        weakref.finalize(self, os.close, self._descriptor)
        self.status = os.fstat(self._descriptor)

    def check(self, is_intact: Callable[[], bool] = lambda: False) -> None:
        """Raise an error if the file has changed. If only its time has, `is_intact` decides."""
        now = os.fstat(self._descriptor)
        same_size = now.st_size == self.status.st_size
        if not (same_size and (now.st_mtime_ns == self.status.st_mtime_ns or is_intact())):
            raise RescorerError(
                f"{self._path}: the file was written over while the model was in use. Load it "
                "again. To replace a model that is in use, copy the new one beside it and use mv."
            )
        self.status = now


def load_content(path: str) -> tuple[memoryview, FileGuard | None]:
    """Return a file's bytes, decompressed and read-only, and its guard if they are mapped."""
    with reading(path) as stream:
        if is_compressed(path):
            return memoryview(stream.read()), None
        if not should_map(path):
            room = np.empty(os.fstat(stream.fileno()).st_size + ALIGNMENT, np.uint8)
            content = room[-room.ctypes.data % ALIGNMENT :].data
            return content[: stream.readinto(content)].toreadonly(), None  # type: ignore[attr-defined]
        guard = FileGuard(path, stream.fileno())
        mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    with suppress(AttributeError, OSError):  # Only some systems offer it.
        mapped.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(mapped), guard
