"""Threads over batches. Kernels and numpy release the GIL, so threads use every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain, islice, pairwise
from typing import TypeVar

from rescorer.errors import RescorerError

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """Return RESCORER_THREADS, or by default the number of cores that this process may use."""
    if setting := os.environ.get("RESCORER_THREADS", "").strip():
        if not setting.isdecimal() or int(setting) < 1:
            raise RescorerError(f"RESCORER_THREADS is {setting!r}. Set it to 1 or more.")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `function(item)` for each item in order, on all cores, reading only a few items ahead.

    The threads last for one call, so a process can fork between calls.
    """
    context = copy_context()  # It has the job's guard, which a new thread would lack.
    return pool_map(function, items, ThreadPoolExecutor, lambda x: context.copy().run(function, x))


def pool_map(
    function: Callable[[T], R],
    items: Iterable[T],
    start_pool: Callable[[int], Executor],
    in_pool: Callable[[T], R],
) -> Iterator[R]:
    """Map a function over items in order, in a pool that `start_pool` makes of a given size.

    The pool calls `in_pool`, which must give the same results as `function`. With only one item or
    one thread, no pool is started and `function` is called directly.
    """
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
