"""Arrays in temporary files that have no name, so that even a kill leaves none behind."""

import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import IO
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike

from rescorer.errors import RescorerError
from rescorer.runtime.arrays import Array

_SPOOLED_BYTES = 1 << 20
_mappings: WeakValueDictionary[int, mmap.mmap] = WeakValueDictionary()
_numbers = count()


def scratch_error(reason: str | None) -> RescorerError:
    return RescorerError(
        f"{tempfile.gettempdir()}: temporary files cannot be written ({reason}). "
        "Set TMPDIR to a folder with more room."
    )


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """Open a temporary file, which stays in memory while it is small."""
    try:
        with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as file:
            yield file
    except OSError as error:
        raise scratch_error(error.strerror) from error


def scratch_zeros(length: int, dtype: DTypeLike) -> Array:
    """Return an array of zeros that is mapped from a temporary file."""
    size = length * np.dtype(dtype).itemsize
    with scratch_file() as file:
        # Reserve the space now, since writing to a mapping on a full disk is a fatal signal.
        try:
            os.posix_fallocate(file.fileno(), 0, size)
        except (AttributeError, OSError):  # Some systems and file systems lack it.
            for start in range(0, size, _SPOOLED_BYTES):
                file.write(bytes(min(_SPOOLED_BYTES, size - start)))
        return _mapped(file, dtype)


def scratch_join(parts: Iterable[Array]) -> Array:
    """Concatenate one or more arrays into an array that is mapped from a temporary file."""
    with scratch_file() as file:
        for part in parts:
            file.write(np.ascontiguousarray(part).data)
        return _mapped(file, np.dtype((part.dtype, part.shape[1:])))


def release_pages() -> None:
    """Drop the pages of all scratch arrays from this process's memory. The files keep the data."""
    with suppress(AttributeError):  # Windows has no such call, and drops pages as it sees fit.
        for reference in _mappings.valuerefs():
            if (mapping := reference()) is not None:
                mapping.madvise(mmap.MADV_DONTNEED)


def _mapped(file: IO[bytes], dtype: DTypeLike) -> Array:
    if not file.seek(0, os.SEEK_END):
        return np.empty(0, dtype)
    file.flush()
    mapping = _mappings[next(_numbers)] = mmap.mmap(file.fileno(), 0)
    with suppress(AttributeError, OSError):  # Only some systems offer it.
        mapping.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(mapping, dtype)
