"""A second process that compiles what a command will need, while the command builds its models.

numba compiles on one core, and only once a kernel is called. So a command names the rehearsals
that are like its job. If it then finds a cache empty, another process runs them on tiny inputs.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from rescorer.runtime.threads import thread_count

if TYPE_CHECKING:
    from subprocess import Popen

# This has at most one item. Of several threads, only one can pop it.
_waiting: list[Sequence[str]] = []
_running: list["Popen[bytes]"] = []


@contextmanager
def standing_by(rehearsals: Sequence[str]) -> Iterator[None]:
    """Let `call` start these rehearsals during the block. They are stopped at its end."""
    if rehearsals:
        _waiting.append(rehearsals)
    try:
        yield
    finally:
        _waiting.clear()
        while _running:
            with _running.pop() as process:
                process.kill()


def call() -> None:
    """Start the rehearsals that are standing by, if there is a core to spare."""
    if not _waiting or thread_count() == 1:
        return
    from subprocess import DEVNULL, PIPE, Popen

    # Another thread may have been first. And the job does not depend on the second process.
    with suppress(IndexError, OSError):
        # With -P, no module is imported from the user's folder.
        command = [sys.executable, "-P", "-m", "rescorer.api.rehearsals", *_waiting.pop()]
        _running.append(Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL))
