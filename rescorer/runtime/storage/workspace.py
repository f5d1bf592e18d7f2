"""Workspaces keep a job's large arrays: in memory, or on disk within a budget of memory.

Either way they are numpy arrays. Code that serves both kinds reads and writes its arrays
sequentially, and leaves random access and large temporary copies to the workspace's methods.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import setitem

import numpy as np
from numpy.typing import DTypeLike

from rescorer.runtime.arrays import Array
from rescorer.runtime.storage.external_sort import sort_rows
from rescorer.runtime.storage.memory import resident_memory, usable_memory
from rescorer.runtime.storage.scratch import release_pages, scratch_join, scratch_zeros
from rescorer.runtime.threads import slices, thread_map

_BLOCK_ROWS = 1 << 19
_MAX_PASSES = 16  # An external sort costs about as much as this many passes.
_MIN_FREE_BYTES = 100 << 20
_RESERVE = 100 << 20  # This is kept free for blocks in flight and the pages of mapped files.


class Workspace:
    """The workspace that keeps arrays in memory. `Disk` offers the same operations on files."""

    def zeros(self, length: int, dtype: DTypeLike) -> Array:
        return np.zeros(length, dtype)

    def join(self, parts: Iterable[Array]) -> Array:
        return np.concatenate([*parts])

    def map(self, function: Callable[..., Array], *columns: Array) -> Array:
        """Apply a function to columns. It must treat each row by itself, and may drop rows."""
        return function(*columns)

    def gather(self, values: Array, indices: Array) -> Callable[[slice], Array]:
        """Return a function that gives any slice of `values[indices]`."""
        return lambda part: values.take(indices[part])

    def scatter(
        self, put: Callable[..., None], target: Array, indices: Array, *columns: Array
    ) -> None:
        """Write rows into `target` at `indices`, by calling `put(target, indices, *columns)`.

        `put` sees every row once, but in any order and over any number of calls. It may be given a
        copy of one window of the target, with the indices shifted to match.
        """
        put(target, indices, *columns)

    def sort(self, columns: Sequence[Array], keys: int) -> Iterator[list[Array]]:
        """Sort rows by their first `keys` columns, and yield them in batches of columns."""
        return sort_rows(columns, keys, self._free_bytes() * 3 // 4)  # DuckDB overshoots its limit.

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Keep the process within the budget of memory, if there is one, inside this context."""
        yield

    def _free_bytes(self) -> int:
        """Return the number of bytes that one step may allocate."""
        return max(usable_memory() - resident_memory(), _MIN_FREE_BYTES)


class Disk(Workspace):
    """The workspace that keeps arrays in mapped temporary files, within `budget` bytes of memory.

    Random access to a file is slow. So an array that needs it is copied into memory, whole or a
    window at a time, or the accesses are sorted to make them sequential.
    """

    # A scatter may fill all the free memory, so only one runs at a time.
    _scatter_lock = threading.Lock()

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def zeros(self, length: int, dtype: DTypeLike) -> Array:
        return scratch_zeros(length, dtype)

    def join(self, parts: Iterable[Array]) -> Array:
        return scratch_join(parts)

    def map(self, function: Callable[..., Array], *columns: Array) -> Array:
        parts = blocks(len(columns[0]))
        return self.join(function(*(column[part] for column in columns)) for part in parts)

    def gather(self, values: Array, indices: Array) -> Callable[[slice], Array]:
        if self._passes(values) == 1:
            return super().gather(values.copy(), indices)
        # Sort the indices, each with the number of its row, so that `values` is read in order.
        rows = self.join(np.arange(part.start, part.stop) for part in blocks(len(indices)))
        found = self.zeros(len(indices), values.dtype)
        found_rows = self.zeros(len(indices), np.uint32)
        done = 0
        for wanted, row in self.sort([indices, rows], 1):
            part = slice(done, done + len(row))
            found[part] = values[wanted]
            found_rows[part] = row
            done = part.stop
        del rows
        # Then put each value back in the row that asked for it.
        result = self.zeros(len(indices), values.dtype)
        self.scatter(setitem, result, found_rows, found)
        return result.__getitem__

    def scatter(
        self, put: Callable[..., None], target: Array, indices: Array, *columns: Array
    ) -> None:
        def rows_for(window: slice, part: slice) -> list[Array]:
            """Return the rows of a block that fall in a window, with indices relative to it."""
            places = indices[part]
            if window.stop - window.start == len(target):
                return [places, *(column[part] for column in columns)]
            rows = np.flatnonzero((places >= window.start) & (places < window.stop))
            return [places.take(rows) - window.start, *(c[part].take(rows) for c in columns)]

        with self._scatter_lock:
            passes = self._passes(target)
            if passes > _MAX_PASSES:  # Sorted rows write to the target sequentially.
                for batch in self.sort([indices, *columns], 1):
                    put(target, *batch)
                return
            # Each pass reads all the rows, and updates one window of the target in memory.
            window_size = math.ceil(len(target) / passes)
            for window in slices(len(target), window_size):
                copy = target[window].copy()
                for batch in thread_map(partial(rows_for, window), blocks(len(indices))):
                    put(copy, *batch)
                target[window] = copy
                del copy

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Release the pages of mapped files, from a thread, whenever memory nears the budget.

        These pages are only a cache, but batch systems count them against a job's limit.
        """

        def watch() -> None:
            while not finished.wait(0.01):
                if resident_memory() > self.budget - _RESERVE:
                    release_pages()

        finished, watcher = threading.Event(), threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()

    def _passes(self, array: Array) -> int:
        """Return how many windows an array must be cut into for each to fit in memory."""
        return array.nbytes // self._free_bytes() + 1

    def _free_bytes(self) -> int:
        release_pages()
        return max(self.budget - resident_memory() - _RESERVE, _MIN_FREE_BYTES)


IN_MEMORY = Workspace()


def blocks(length: int) -> list[slice]:
    """Cut `range(length)` into slices that are small enough to copy into memory."""
    return slices(length, _BLOCK_ROWS)
