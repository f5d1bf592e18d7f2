"""Runs the parts of a job in forked processes, for work that holds the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from rescorer.errors import RescorerError
from rescorer.runtime.progress import show_progress
from rescorer.runtime.threads import pool_map

T = TypeVar("T")
R = TypeVar("R")

_function: Callable[[Any], Any]


def process_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map a function over items as `thread_map` does, but in forked processes.

    Workers inherit the function, so only the items and the results are pickled.
    """
    # Off Linux, forking is absent or unsafe. A daemon, such as a Dask worker, may have no children.
    can_fork = sys.platform == "linux" and hasattr(os, "fork")
    if not can_fork or multiprocessing.current_process().daemon:
        yield from map(function, items)
        return

    def pool(size: int) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(size, multiprocessing.get_context("fork"), _start, (function,))

    try:
        yield from pool_map(function, items, pool, _call)
    except BrokenExecutor as error:
        raise RescorerError(
            "A worker process was killed, perhaps for lack of memory. Set RESCORER_THREADS=1."
        ) from error


def _start(function: Callable[[Any], Any]) -> None:
    """Set up a new worker process, which runs on one thread and leaves Ctrl-C to its parent."""
    global _function
    _function = function
    os.environ["RESCORER_THREADS"] = "1"
    sys.stderr = sys.__stderr__  # Bypass any progress bar, since its thread is not forked.
    show_progress(None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Wait for the parent process to end, and then exit, so that a kill leaves no orphans."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(item: Any) -> Any:
    return _function(item)
