"""Keeps a job's output from replacing any file that the job reads.

The arguments of a job do not name all such files, since a format may read those in a folder, and a
tokenizer those in its options. So the files are also watched as they are opened.
"""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TextIO

from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, is_standard, watching_inputs


def refuse_overwriting(inputs: Iterable[FilePath | None], output: FilePath) -> None:
    """Raise an error if the output is one of these files, under any name."""
    target = os.path.realpath(output)  # As in `writing`, this takes `absent/../a` for `a`.
    written = _status(output if is_standard(output) else target, sys.stdout)
    if not (written and stat.S_ISREG(written.st_mode)):
        return
    for path in filter(None, inputs):
        if (read := _status(path, sys.stdin)) and os.path.samestat(read, written):
            name = "standard output" if is_standard(output) else output
            raise RescorerError(f"{name}: this is also an input. Name another output.")


def _status(path: FilePath, standard: TextIO) -> os.stat_result | None:
    """Return the status of a file, or None if there is none, as for a model's name."""
    try:
        return os.fstat(standard.fileno()) if is_standard(path) else Path(path).stat()
    except (OSError, ValueError, AttributeError):  # A standard stream may be closed or absent.
        return None


def refusing_to_read(output: FilePath) -> AbstractContextManager[None]:
    """Raise an error as soon as the block opens the output as an input."""
    return watching_inputs(lambda path: refuse_overwriting([path], output))


@contextmanager
def recording_inputs() -> Iterator[list[FilePath]]:
    """Collect the files that the block reads, to compare with an output that is named later."""
    paths: list[FilePath] = []

    def record(path: FilePath) -> None:
        paths.append(path if is_standard(path) else Path(path).absolute())

    with watching_inputs(record):
        yield paths
