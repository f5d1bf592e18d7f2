"""The one place that decides where the parts of a job run: here, on threads, forks or a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from rescorer.runtime.threads import thread_map

if TYPE_CHECKING:  # It takes a while to import, and most jobs do not need it.
    from rescorer.runtime.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")


class Executor:
    """Maps a function over the parts of a job, in order, and reads only a few parts ahead."""

    def __init__(self, cluster: "Cluster | None" = None) -> None:
        self._cluster, self.is_remote = cluster, cluster is not None

    def map(
        self,
        function: Callable[[T], R],
        parts: Iterable[T],
        *,
        releases_gil: bool = False,
        fork_safe: bool = False,
    ) -> Iterator[R]:
        """Yield `function(part)` for each part, on the cluster if there is one.

        Without a cluster, the parts run on threads if the function `releases_gil`, in forked
        processes if it is `fork_safe`, and otherwise one after another.
        """
        if self._cluster:
            return self._cluster.map(function, parts)
        if releases_gil:
            return thread_map(function, parts)
        if fork_safe:
            from rescorer.runtime.forks import process_map

            return process_map(function, parts)
        return map(function, parts)

    def reload(self, loaded: object, load: Callable[[], object]) -> None:
        """Have each worker of a cluster call `load` once, instead of copying `loaded`."""
        if self._cluster:
            self._cluster.reload(loaded, load)


LOCAL = Executor()


@contextmanager
def open_executor(cluster: str | None) -> Iterator[Executor]:
    """Connect to the Dask scheduler at this address, if one is given."""
    if cluster is None:
        yield LOCAL
        return
    from rescorer.runtime.cluster import connected

    with connected(cluster) as workers:
        yield Executor(workers)
