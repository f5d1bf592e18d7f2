"""Runs the parts of a job on the workers of a Dask cluster."""

import asyncio
import io
import logging
import pickle
import signal
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, chdir, contextmanager, nullcontext
from logging.handlers import BufferingHandler
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from rescorer.errors import RescorerError
from rescorer.runtime.extras import require
from rescorer.runtime.notes import log
from rescorer.runtime.threads import thread_count
from rescorer.version import __version__

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE_SECONDS = 10
_PARTS_PER_WORKER = 3
_MAX_NOTES = 1_000
_SETTINGS = {
    "distributed.admin.large-graph-warning-threshold": "1GB",  # Parts travel inside their tasks.
    "distributed.worker.profile.enabled": False,
}

# These two are used in a worker process. It keeps the unpickled functions of its latest jobs, and
# runs one part at a time, so that a job's function need not be safe for threads.
_functions = LRUCache[str, Callable[[Any], Any]](maxsize=4)
_one_part = threading.Lock()


class Cluster:
    """A connection to a Dask scheduler, which maps functions over items on its workers."""

    def __init__(self, address: str, client: Any) -> None:
        self._address, self._client = address, client
        self._loaders: dict[int, tuple[object, Callable[[], object]]] = {}

    def reload(self, loaded: object, load: Callable[[], object]) -> None:
        """Have workers call `load` in place of receiving a pickled copy of `loaded`."""
        self._loaders[id(loaded)] = loaded, load

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `function(item)` for each item in order, with only a few parts in flight.

        If a worker dies, another does its part again.
        """
        job = _Job(uuid.uuid4().hex, self._pickled(function), Path.cwd())
        pending, workers, logged = deque[Any](), self._workers(), set[str]()
        for number, item in enumerate(items):
            key = f"rescorer-{job.key}-{number}"
            pending.append(self._client.submit(job.run, self._pickled(item), key=key))
            if len(pending) >= _PARTS_PER_WORKER * workers:
                workers = self._workers()
            while len(pending) >= _PARTS_PER_WORKER * workers:
                yield self._result(pending.popleft(), logged)
        while pending:
            yield self._result(pending.popleft(), logged)
        self._client.run(job.forget, on_error="ignore")

    def _pickled(self, value: object) -> bytes:
        """Pickle a value, with a call of its loader for each object that was given to `reload`."""
        loaders = self._loaders

        class Pickler(require("cloudpickle", "cluster").Pickler):  # type: ignore[misc]
            def reducer_override(self, value: object) -> Any:
                if id(value) in loaders:
                    return loaders[id(value)][1], ()
                return super().reducer_override(value)

        Pickler(stream := io.BytesIO()).dump(value)
        return stream.getvalue()

    def _workers(self) -> int:
        with _connection_errors(self._address):
            return max(len(self._client.nthreads()), 1)

    def _result(self, future: Any, logged: set[str]) -> Any:
        """Wait for a part's result, and log any of its notes that are not yet in `logged`."""
        while True:
            try:
                result, notes = future.result(_PATIENCE_SECONDS)
                break
            except TimeoutError:
                with _connection_errors(self._address):
                    if not self._client.nthreads():
                        log.warning("The cluster has no workers. Waiting for one.")
            except require("distributed", "cluster").KilledWorker as error:
                raise RescorerError(
                    f"{self._address}: one part of the job killed each worker that took it. "
                    "Give the workers more memory."
                ) from error
            except CancelledError as error:
                raise _unreachable(self._address, "the connection was lost") from error
        for note in notes:
            if note not in logged:
                logged.add(note)
                log.warning("%s", note)
        return result


class _Job(NamedTuple):
    """A pickled function and the folder to run it in, which travel to a worker with each part."""

    key: str
    function: bytes
    folder: Path

    def run(self, item: bytes) -> tuple[Any, list[str]]:
        """Run the function on a pickled item. Return the result, and the notes that it logged."""
        with _one_part, chdir(self.folder) if self.folder.is_dir() else nullcontext():
            if self.key not in _functions:
                try:
                    _functions[self.key] = pickle.loads(self.function)
                except (RescorerError, ImportError) as error:
                    raise RescorerError(
                        f"A worker cannot start the job: {str(error).rstrip('.')}. Workers need "
                        "the same packages as this machine, and its files at the same paths."
                    ) from error
            log.addHandler(notes := BufferingHandler(_MAX_NOTES))
            try:
                result = _functions[self.key](pickle.loads(item))
            finally:
                log.removeHandler(notes)
            return result, [record.getMessage() for record in notes.buffer]

    def forget(self) -> None:
        _functions.pop(self.key, None)


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """Connect to the scheduler at an address, or start a `local` one with a worker per core."""
    distributed = require("distributed", "cluster")
    with ExitStack() as stack:
        stack.enter_context(require("dask", "cluster").config.set(_SETTINGS))
        for handler in logging.getLogger("distributed").handlers:
            stack.callback(handler.setLevel, handler.level)
            handler.setLevel(logging.CRITICAL)  # Dask would log tracebacks of errors we report.
        with _connection_errors(address):
            if address == "local":
                with _interrupts_blocked():
                    scheduler = stack.enter_context(_local(distributed))
            else:
                _check_scheduler(distributed, scheduler := address)
            client = distributed.Client(scheduler, timeout=_PATIENCE_SECONDS, set_as_default=False)
            stack.callback(client.close)
            _check_versions(client)
        yield Cluster(address, client)


def _check_scheduler(distributed: Any, address: str) -> None:
    """Check that a scheduler answers at the address, within a time limit.

    A Dask client would wait for ever on a port that accepts the connection and says nothing.
    """

    async def handshake() -> None:
        options = distributed.Security().get_connection_args("client")
        connecting = distributed.comm.connect(address, _PATIENCE_SECONDS, **options)
        try:
            await (await asyncio.wait_for(connecting, _PATIENCE_SECONDS)).close()
        except (MemoryError, OverflowError) as error:  # Dask read the reply as a huge length.
            raise ValueError("it speaks another protocol") from error

    with ThreadPoolExecutor(1) as pool:  # This thread may have an event loop, as in a notebook.
        pool.submit(asyncio.run, handshake()).result()


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Block Ctrl-C, so that processes that start meanwhile inherit the block and stay quiet.

    Otherwise each worker would print a traceback when the user interrupts the job.
    """
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # If the tracker started later, it would undo the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _local(distributed: Any) -> Any:
    return distributed.LocalCluster(
        n_workers=thread_count(),
        threads_per_worker=1,
        env={"RESCORER_THREADS": "1"},
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        memory_limit=0,  # Dask would count a mapped model against every worker.
        silence_logs=logging.CRITICAL,
    )


def _check_versions(client: Any) -> None:
    """Raise an error unless the scheduler and every worker have this version of rescorer."""

    def installed() -> str | None:
        from importlib import import_module, util

        package = util.find_spec("rescorer") and import_module("rescorer")
        return getattr(package, "__version__", None)

    found = {"The scheduler": client.run_on_scheduler(installed)}
    found |= {f"The worker {k}": v for k, v in client.run(installed, on_error="ignore").items()}
    for name, version in found.items():
        if version != __version__:
            raise RescorerError(f"{name} lacks rescorer {__version__}. Install it there.")


@contextmanager
def _connection_errors(address: str) -> Iterator[None]:
    """Report a failure of the connection as an error that names the address."""
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        raise _unreachable(address, str(error).rstrip(".") or "timed out") from error


def _unreachable(address: str, reason: str) -> RescorerError:
    return RescorerError(
        f"{address}: no Dask scheduler answers ({reason}). Give the address that "
        "`dask scheduler` prints, such as tcp://10.0.0.1:8786, or local."
    )
