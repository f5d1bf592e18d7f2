"""The guard that keeps a job from replacing any file that it reads.

The arguments of a job do not name all such files, since a format may read those in a folder, and a
tokenizer those in its options. So every read and every write is reported to the job's guard, which
raises an error if one file is both read and written, in either order and under any of its names.
"""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TextIO, TypeVar

from rescorer.errors import RescorerError

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")

_Path = str | os.PathLike[str]
_Identity = tuple[int, int]

STANDARD_OUTPUT = "-", "/dev/stdout", "/dev/fd/1"


class InputFile(NamedTuple):
    identity: _Identity
    rewritable: bool
    """Whether it was read as a text to correct, which may be rewritten in place."""


class Guard:
    """The files that a job has read, and the existing files that it is about to replace."""

    def __init__(self) -> None:
        self.inputs: dict[InputFile, str] = {}
        self._outputs: dict[_Identity, str] = {}
        self._open: list[str] = []

    def add_input(self, file: InputFile, path: str) -> None:
        self.inputs[file] = path
        self._check(file.identity)

    def add_outputs(self, paths: Iterable[_Path]) -> None:
        """Register outputs. Raise an error if one is an input, or if two are the same file."""
        names = {*map(_canonical, self._open)}
        for path in (os.fspath(each) for each in paths):
            if (name := _canonical(path)) and name in names:
                raise RescorerError(f"{_name(path)}: two outputs have this name. Name another.")
            names.add(name)
            if identity := _written(path):
                self._outputs[identity] = path
                self._check(identity)

    @contextmanager
    def output(self, path: _Path) -> Iterator[None]:
        """Guard a file while it is written."""
        self.add_outputs([path])
        self._open.append(name := os.fspath(path))
        try:
            yield
        finally:
            self._open.remove(name)

    def check(self) -> None:
        """Check all outputs again, since a library may have swallowed the first error."""
        for identity in [*self._outputs]:
            self._check(identity)

    def has_read(self, identity: _Identity, rewritable: bool) -> bool:
        # A new file may reuse the inode of a deleted one, so check that the path still has it.
        path = self.inputs.get(InputFile(identity, rewritable))
        return path is not None and _identity(path, sys.stdin) == identity

    def _check(self, identity: _Identity) -> None:
        if (output := self._outputs.get(identity)) is None:
            return
        is_input = self.has_read(identity, False) or self.has_read(identity, True)
        if is_input and _written(output) == identity:
            raise RescorerError(f"{_name(output)}: this is also an input. Name another output.")


_current: ContextVar[Guard | None] = ContextVar("guard", default=None)


def current_guard() -> Guard:
    """Return the guard of the job that is running, or a new guard if there is none."""
    return _current.get() or Guard()


@contextmanager
def guarded(guard: Guard | None = None) -> Iterator[Guard]:
    """Run a block as a job, or continue the job of `guard`. A nested job joins the outer one."""
    if outer := _current.get():
        if guard and guard is not outer:
            for file, path in [*guard.inputs.items()]:
                outer.add_input(file, path)
        yield outer
        return
    guard = guard or Guard()
    try:
        with _with_guard(guard):
            yield guard
    finally:
        try:
            guard.check()
        finally:
            guard._outputs.clear()


def guarded_method(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
    """Decorate methods so that all their calls on one object share a guard, as one job."""

    @wraps(method)
    def call(self: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with guarded(vars(self).setdefault("_guard", current_guard())):
            return method(self, *args, **kwargs)

    return call


def unguarded() -> AbstractContextManager[None]:
    """Hide a block from the guard: one that keeps a cache, or looks at an earlier output."""
    return _with_guard(None)


@contextmanager
def _with_guard(guard: Guard | None) -> Iterator[None]:
    token = _current.set(guard)
    try:
        yield
    finally:
        _current.reset(token)


def announce_input(path: _Path, rewritable: bool = False) -> None:
    """Tell the guard of a file that is read later, or by a library. `reading` does so itself."""
    if (guard := _current.get()) and (identity := _identity(path, sys.stdin)):
        name = os.fspath(path)
        absolute = name if name == "-" or os.path.isabs(name) else os.path.join(os.getcwd(), name)
        guard.add_input(InputFile(identity, rewritable), absolute)


def announce_outputs(paths: Iterable[_Path]) -> None:
    """Tell the guard of files that are written later, so that a refusal comes before the work."""
    current_guard().add_outputs(paths)


def is_needed(path: _Path) -> bool:
    """Say whether the job reads a file for anything but correcting it, such as for its words."""
    identity = _identity(path, sys.stdin)
    return identity is not None and current_guard().has_read(identity, False)


@cache
def watch_libraries() -> None:
    """Treat every file that any Python code opens for reading as an input.

    An audit hook cannot be removed, so this is only for a process that is our own.
    """

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path, flags = os.fsdecode(arguments[0]), arguments[2]
            if not (flags & (os.O_WRONLY | os.O_CREAT) or path.endswith((".py", ".pyc"))):
                announce_input(os.path.join(os.curdir, path))

    sys.addaudithook(hook)


def _identity(path: _Path, standard: TextIO) -> _Identity | None:
    """Identify a regular file. Return None for all else, such as a pipe or a model's name."""
    try:
        status = os.fstat(standard.fileno()) if os.fspath(path) == "-" else os.stat(path)
    except (OSError, ValueError, AttributeError):  # A standard stream may be closed or absent.
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _written(output: str) -> _Identity | None:
    """Identify the file that an output replaces. Like `writing`, take `absent/../a` for `a`."""
    return _identity("-" if output in STANDARD_OUTPUT else os.path.realpath(output), sys.stdout)


def _canonical(output: str) -> str | None:
    """Return the canonical name of an output, or None for a device or a pipe."""
    identity = _written(output)
    if output in STANDARD_OUTPUT or (identity and identity == _written("-")):
        return "-"
    real = os.path.realpath(output)
    return None if os.path.exists(real) and not identity else os.path.normcase(real)


def _name(output: str) -> str:
    return "standard output" if output == "-" else output
