"""Runs the parts of a job in forked processes, for work that holds the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from itertools import islice
from multiprocessing import connection
from typing import Any, TypeVar

from rescorer.errors import RescorerError
from rescorer.runtime.overwriting import InputFile, current_guard
from rescorer.runtime.progress import show_progress
from rescorer.runtime.threads import pool_map

T = TypeVar("T")
R = TypeVar("R")

_function: Callable[[Any], Any]
_is_working = _is_stopped = False


def process_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map a function over items as `thread_map` does, but in forked processes.

    Workers inherit the function, so only the items and the results are pickled.
    """
    # Off Linux, forking is absent or unsafe. A daemon, such as a Dask worker, may have no children.
    can_fork = sys.platform == "linux" and hasattr(os, "fork")
    if not can_fork or multiprocessing.current_process().daemon:
        yield from map(function, items)
        return

    guard = current_guard()

    def with_inputs(item: T) -> tuple[R, list[tuple[InputFile, str]]]:
        """Also return the files that the call has read, since a worker's guard is only a copy."""
        known = len(guard.inputs)
        result = function(item)
        return result, [*islice(reversed(guard.inputs.items()), len(guard.inputs) - known)]

    try:
        for result, inputs in pool_map(with_inputs, items, lambda n: _Pool(n, with_inputs), _call):
            for file, path in inputs:
                guard.add_input(file, path)
            yield result
    except BrokenExecutor as error:
        raise RescorerError(
            "A worker process was killed, perhaps for lack of memory. Set RESCORER_THREADS=1."
        ) from error


class _Pool(ProcessPoolExecutor):
    """Workers whose unfinished work is interrupted at shutdown, and not waited for.

    They are not killed, because the pool would wait for ever on a result that was half sent.
    """

    def __init__(self, size: int, function: Callable[[Any], Any]) -> None:
        self._stop_receiver, self._stop_sender = multiprocessing.Pipe(duplex=False)
        super().__init__(
            size, multiprocessing.get_context("fork"), _start, (function, self._stop_receiver)
        )

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._stop_receiver, self._stop_sender:
            self._stop_sender.send_bytes(b"stop")
            super().shutdown(wait, cancel_futures=cancel_futures)


def _start(function: Callable[[Any], Any], stop_receiver: Any) -> None:
    """Set up a new worker process, which runs on one thread and leaves Ctrl-C to its parent."""
    global _function
    _function = function
    os.environ["RESCORER_THREADS"] = "1"
    sys.stderr = sys.__stderr__  # Bypass any progress bar, since its thread is not forked.
    show_progress(None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGUSR1, _interrupt)
    threading.Thread(target=_follow_parent, args=[stop_receiver], daemon=True).start()


def _follow_parent(stop_receiver: Any) -> None:
    """Stop work when the parent says so. Exit when it ends, so that a kill leaves no orphans."""
    if parent := multiprocessing.parent_process():
        if stop_receiver in connection.wait([stop_receiver, parent.sentinel]):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
        parent.join()
        os._exit(1)


def _interrupt(*_: object) -> None:
    global _is_stopped
    _is_stopped = True
    if _is_working:
        raise KeyboardInterrupt


def _call(item: Any) -> Any:
    global _is_working
    try:
        _is_working = True
        if _is_stopped:
            raise KeyboardInterrupt
        return _function(item)
    finally:
        _is_working = False
