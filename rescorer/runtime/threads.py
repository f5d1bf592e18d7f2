"""Threads over batches. Kernels and numpy release the GIL, so threads use every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice, pairwise
from typing import TypeVar

from rescorer.errors import RescorerError

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """RESCORER_THREADS, or else the cores that this process may use."""
    if setting := os.environ.get("RESCORER_THREADS", "").strip():
        if not setting.isdecimal() or int(setting) < 1:
            raise RescorerError(f"RESCORER_THREADS is {setting!r}. Set it to 1 or more.")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on all cores, and reading only a few items ahead.

    The threads last for one call, so a process can fork between calls.
    """
    return pool_map(function, items, ThreadPoolExecutor, function)


def pool_map(
    function: Callable[[T], R],
    items: Iterable[T],
    start_pool: Callable[[int], Executor],
    in_pool: Callable[[T], R],
) -> Iterator[R]:
    """`in_pool` stands for `function` where there is enough work to start a pool."""
    items = iter(items)
    first = list(islice(items, 2))
    threads = thread_count()
    if threads == 1 or len(first) < 2:
        yield from map(function, chain(first, items))
        return
    pool = start_pool(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(first, items):
            pending.append(pool.submit(in_pool, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def slices(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into even pieces of at most `size`."""
    pieces = max(1, -(-length // max(size, 1)))
    return [slice(*ends) for ends in pairwise(length * k // pieces for k in range(pieces + 1))]
