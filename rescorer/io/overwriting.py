"""Keeps a job's output from replacing any file that the job reads.

The arguments of a job do not name all such files, since a format may read those in a folder, and a
tokenizer those in its options. So the files are also watched as they are opened.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, is_standard, watching_inputs


def refuse_overwriting(inputs: Iterable[FilePath | None], output: FilePath) -> None:
    """Raise an error if the output is one of these files, under any name."""
    target = os.path.realpath(output)  # As in `writing`, this takes `absent/../a` for `a`.
    if is_standard(output) or not os.path.isfile(target):  # noqa: PTH113
        return
    written = Path(target).stat()
    for read in filter(None, map(_status, filter(None, inputs))):
        if os.path.samestat(read, written):
            raise RescorerError(f"{output}: this is also an input. Name another output.")


def _status(path: FilePath) -> os.stat_result | None:
    """Return the status of an input, or None if it is not a file, such as a model's name."""
    try:
        return os.fstat(sys.stdin.fileno()) if is_standard(path) else Path(path).stat()
    except (OSError, ValueError, AttributeError):  # Standard input may be closed or absent.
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
