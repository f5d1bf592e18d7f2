"""Binary files: `-` is a standard stream, compression follows the extension, writes are atomic."""

import bz2
import errno
import gzip
import lzma
import os
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from io import FileIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from rescorer.errors import RescorerError, quote
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import STANDARD_OUTPUT, announce_input, current_guard, unguarded
from rescorer.runtime.progress import show_progress

FilePath = str | os.PathLike[str]

_CODECS: dict[str, Callable[[BinaryIO, str], Any]] = {
    # The header gets no name or time, so that equal content gives equal files.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_OPEN_FILES = Path("/proc/self/fd")
_SIGNATURES = {".gz": b"\x1f\x8b", ".bz2": b"BZh91AY", ".xz": b"\xfd7zXZ"}


def hidden_compression(head: bytes) -> str | None:
    """Return advice for an error message if a file's first bytes show that it is compressed."""
    for suffix, signature in _SIGNATURES.items():
        if head.startswith(signature):
            return f"this is compressed. Decompress it, or give a file whose name ends in {suffix}."
    return None


def is_standard(path: FilePath) -> bool:
    """Say whether the path stands for standard input or output."""
    return os.fspath(path) == "-"


def name_of(path: FilePath) -> str:
    """Return the name by which messages refer to an input file."""
    return "standard input" if is_standard(path) else os.fspath(path)


class FileVersion(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int


def version_of(path: FilePath) -> FileVersion | None:
    """Return a value that changes whenever the file does, or None if there is no regular file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return FileVersion(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def is_compressed(path: FilePath) -> bool:
    return Path(path).suffix.lower() in _CODECS


def uncompressed(path: FilePath) -> Path:
    """Return the path without its compression extension."""
    return Path(path).with_suffix("") if is_compressed(path) else Path(path)


@contextmanager
def _coded(path: FilePath, file: BinaryIO, mode: str) -> Iterator[BinaryIO]:
    """Wrap a file in the compression that its path's extension names, if any."""
    codec = _CODECS.get(os.path.splitext(path)[1].lower())  # noqa: PTH122
    with codec(file, mode) if codec else nullcontext(file) as stream:
        yield stream


def _standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise RescorerError("Standard input is closed. Name a file.")
    if sys.stdin.isatty():
        log.warning("Reading standard input. End it with Ctrl-D, or name a file.")
        show_progress(None)  # A bar would draw over what is typed.
    return sys.stdin.buffer


@contextmanager
def reading(path: FilePath, *, rewritable: bool = False) -> Iterator[BinaryIO]:
    """Open a file to read. The job may then not write over it.

    A text that is read to be corrected is `rewritable`, which allows `rewriting` it in place.
    """
    announce_input(path, rewritable)
    try:
        with unguarded():  # The audit hook would announce the file again, as not rewritable.
            opened = nullcontext(_standard_input()) if is_standard(path) else open(path, "rb")  # noqa: PTH123, SIM115
        with opened as file, _coded(path, file, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if reason := getattr(error, "strerror", None):
            raise RescorerError(f"{name_of(path)}: {reason}. Check the path.") from error
        raise RescorerError(
            f"{name_of(path)}: cannot be decompressed ({error}). If it is cut off or damaged, "
            "copy it again; if it is not compressed, take the extension off its name."
        ) from error


@contextmanager
def writing(path: FilePath, last_check: Callable[[], None] = lambda: None) -> Iterator[BinaryIO]:
    """Open a file to write. An earlier file stays whole until the new one is complete.

    A file that the job reads, or that it is writing already, is refused.
    `last_check` is called just before the earlier file is replaced, and may raise to prevent that.
    """
    guard = current_guard()

    def check() -> None:
        guard.check()
        last_check()

    try:
        with ExitStack() as stack:
            file: BinaryIO
            if os.fspath(path).endswith(os.sep):
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            if os.fspath(path) in STANDARD_OUTPUT:
                file = sys.stdout.buffer
                stack.callback(file.flush)
            elif Path(path).exists() and not Path(path).is_file():  # A pipe or a device.
                file = stack.enter_context(Path(path).open("wb"))
            else:
                stack.enter_context(guard.output(path))
                file = stack.enter_context(_replacing(Path(path).resolve(), check))
            yield stack.enter_context(_coded(path, file, "wb"))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise unwritable(path, error) from error
    except UnicodeEncodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise RescorerError(
            f"{_output_name(path)}: {error.encoding} cannot hold the text {quote(near)}. "
            "Decode the input with its own encoding."
        ) from error


def sync(stream: BinaryIO) -> None:
    """Send to the disk what a file has been given so far. Any other stream is left alone."""
    raw = getattr(stream, "raw", None)
    if isinstance(raw, FileIO) and stat.S_ISREG(os.fstat(raw.fileno()).st_mode):
        os.fsync(raw.fileno())


def _output_name(path: FilePath) -> str:
    return "standard output" if is_standard(path) else os.fspath(path)


def unwritable(path: FilePath, error: OSError) -> RescorerError:
    return RescorerError(
        f"{_output_name(path)}: cannot be written ({error.strerror}). "
        "Name a file in a folder that exists, is writable and has room."
    )


@contextmanager
def _replacing(target: Path, last_check: Callable[[], None]) -> Iterator[BinaryIO]:
    """Open a temporary file beside the target, and rename it over the target on success."""
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        unnamed = _unnamed_file(target.parent)
        with unnamed or partial.open("xb") as file:
            if target.exists():
                _inherit(target, _OPEN_FILES / str(file.fileno()) if unnamed else partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if unnamed:
                _name(file, partial)
        last_check()
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _inherit(old: Path, new: Path) -> None:
    """Give the new file the permissions of the old one, and its owner if that is allowed."""
    with suppress(OSError, AttributeError):  # Only root may give a file away, and only on Unix.
        os.chown(new, old.stat().st_uid, old.stat().st_gid)
    shutil.copymode(old, new)


def _unnamed_file(folder: Path) -> BinaryIO | None:
    """Open a file with no name in a folder, or return None if the system cannot.

    Linux offers such files on most file systems. Even a kill leaves nothing of one behind.
    """
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    return None


def _name(file: BinaryIO, path: Path) -> None:
    """Give an unnamed file a path."""
    opened = _OPEN_FILES / str(file.fileno())
    try:
        # Python follows the link in /proc only if it is given a folder's descriptor. Any descriptor
        # will do, since an absolute path overrides it.
        os.link(opened, path, src_dir_fd=file.fileno())
    except OSError:  # A sandbox may forbid links.
        shutil.copy(opened, path)


def paths_among(*values: object) -> list[FilePath]:
    """Collect the paths among a function's arguments, each of which may be one or a list."""
    lists = (value if isinstance(value, list | tuple) else [value] for value in values)
    return [item for items in lists for item in items if isinstance(item, str | os.PathLike)]
