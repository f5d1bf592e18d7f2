"""Where a job keeps its large arrays: in memory, or on disk within a budget of memory.

Either way they are numpy arrays. Code that serves both reads and writes them in order, and leaves
to the workspace what needs a temporary copy or jumps about.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rescorer.runtime.arrays import Array
from rescorer.runtime.storage.external_sort import sort_rows
from rescorer.runtime.storage.memory import resident_memory, usable_memory
from rescorer.runtime.storage.scratch import release_pages, scratch_join, scratch_zeros
from rescorer.runtime.threads import slices, thread_map

_BLOCK_ROWS = 1 << 19
_MOST_PASSES = 16  # A sort costs about as much as these.
_LEAST_ROOM = 100 << 20
_RESERVE = 100 << 20  # For blocks in flight, and the pages of files.


class Workspace:
    """In memory."""

    def zeros(self, length: int, dtype: DTypeLike) -> Array:
        return np.zeros(length, dtype)

    def join(self, parts: Iterable[Array]) -> Array:
        return np.concatenate([*parts])

    def map(self, function: Callable[..., Array], *columns: Array) -> Array:
        """A function that treats each row by itself, and may drop some."""
        return function(*columns)

    def gather(self, values: Array, indices: Array) -> Callable[[slice], Array]:
        """A function that gives any slice of `values[indices]`."""
        return lambda part: values.take(indices[part])

    def scatter(
        self, put: Callable[..., None], target: Array, indices: Array, *columns: Array
    ) -> None:
        """Have `put(target, indices, *columns)` see every row, in any order and number of calls."""
        put(target, indices, *columns)

    def sort(self, columns: Sequence[Array], keys: int) -> Iterator[list[Array]]:
        """The columns in batches of rows, ordered by the first `keys` of them."""
        return sort_rows(columns, keys, self._room() * 3 // 4)  # DuckDB overshoots its limit.

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Surrounds work on the arrays."""
        yield

    def _room(self) -> int:
        return max(usable_memory() - resident_memory(), _LEAST_ROOM)


class Disk(Workspace):
    """An array that is used at random comes to memory in pieces, or its uses are sorted."""

    _roomy_step = threading.Lock()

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
        rows = self.join(np.arange(part.start, part.stop) for part in blocks(len(indices)))
        found, done = self.zeros(len(indices), values.dtype), 0
        found_rows = self.zeros(len(indices), np.uint32)
        for wanted, row in self.sort([indices, rows], 1):
            part = slice(done, done := done + len(row))
            found[part], found_rows[part] = values[wanted], row
        del rows
        result = self.zeros(len(indices), values.dtype)
        self.scatter(assign, result, found_rows, found)
        return result.__getitem__

    def scatter(
        self, put: Callable[..., None], target: Array, indices: Array, *columns: Array
    ) -> None:
        def rows_for(window: slice, part: slice) -> list[Array]:
            places = indices[part]
            if window.stop - window.start == len(target):
                return [places, *(column[part] for column in columns)]
            rows = np.flatnonzero((places >= window.start) & (places < window.stop))
            return [places.take(rows) - window.start, *(c[part].take(rows) for c in columns)]

        with self._roomy_step:
            if (passes := self._passes(target)) > _MOST_PASSES:
                for batch in self.sort([indices, *columns], 1):
                    put(target, *batch)
                return
            for window in slices(len(target), -(-len(target) // passes)):
                copy = target[window].copy()
                for batch in thread_map(partial(rows_for, window), blocks(len(indices))):
                    put(copy, *batch)
                target[window] = copy
                del copy

    @contextmanager
    def watched(self) -> Iterator[None]:
        """The pages of files are only a cache, but batch systems count them against a job."""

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
        """In how many pieces it fits into memory."""
        return array.nbytes // self._room() + 1

    def _room(self) -> int:
        release_pages()
        return max(self.budget - resident_memory() - _RESERVE, _LEAST_ROOM)


IN_MEMORY = Workspace()


def blocks(length: int) -> list[slice]:
    """Pieces of an array that are small enough to copy."""
    return slices(length, _BLOCK_ROWS)


def assign(target: Array, indices: Array, values: Any) -> None:
    target[indices] = values
