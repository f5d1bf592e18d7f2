"""The user's cache folder, for files that are slow to build."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rescorer.errors import RescorerError
from rescorer.io.privacy import make_private_file, make_private_folder
from rescorer.io.streams import FilePath, version_of, writing
from rescorer.runtime.checksums import is_intact, verified, with_checksum
from rescorer.runtime.keys import cache_key
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import announce_input, unguarded
from rescorer.runtime.progress import progress

if TYPE_CHECKING:
    from sqlite3 import Connection

    from rescorer.runtime.arrays import Array

T = TypeVar("T")
UNUSED_DAYS = 60

_LARGE_BYTES = 1 << 20
# Some file systems round times to this, so a file younger than that may change and keep its time.
_CLOCK_TICK_NS = 2 * 10**9
# These errors do not mean that a database is damaged. Any other may, such as a missing column.
_NO_DAMAGE = "SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN"
_KEYED = re.compile(r".+-[0-9a-f]{16}\.\w+(\.lock)?")


def cache_folder() -> Path:
    """Return the folder of the cache, which is private, since it holds the words of projects."""
    import platformdirs

    folder = Path(os.environ.get("RESCORER_CACHE") or platformdirs.user_cache_path("rescorer"))
    make_private_folder(folder)
    return folder


def fingerprint(path: FilePath) -> str:
    """Return a short key for a file's content: the start of its SHA-256.

    A large file is read only once for each of its versions, so this takes no time on each start.
    """
    announce_input(path)
    if not (version := version_of(path)) or version.size < _LARGE_BYTES:
        return _content_hash(path)
    known, key = KeyValueCache("fingerprints.sqlite", quiet=True), os.fsencode(Path(path).resolve())
    stamp, _, digest = known.get([key]).get(key, b"").decode().rpartition(" ")
    if stamp != repr(version):
        is_settled = time.time_ns() - version.changed > _CLOCK_TICK_NS
        digest = _content_hash(path)
        if is_settled:
            known.put({key: f"{version!r} {digest}".encode()})
    return digest


def _content_hash(path: FilePath) -> str:
    digest, path = hashlib.sha256(), Path(path)
    with path.open("rb") as file, progress(f"Reading {path.name}", path.stat().st_size) as advance:
        while piece := file.read(_LARGE_BYTES):
            digest.update(piece)
            advance(len(piece))
    return digest.hexdigest()[:16]


def cached(
    name: str,
    build: Callable[[], T],
    save: Callable[[T, Path], None],
    load: Callable[[Path], T],
) -> T:
    """Load a file of the cache, building it first if it is absent or unreadable.

    Of several processes one builds and the rest wait. Where the cache cannot be written, the
    value is built each time.
    """
    path = cache_folder() / name
    with suppress(Exception):  # A plugin's reader may fail in any way on a damaged file.
        return load(path)

    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{path}.lock").acquire()
    except OSError as error:
        _warn_unwritable(path, error)
        return build()
    with lock:
        with suppress(Exception):
            return load(path)
        value = build()
        _remove_unused(path)
        try:
            with unguarded():  # A damaged file of this name may have been read.
                save(value, path)
        except (RescorerError, OSError) as error:
            _remove_if_empty(path)
            _warn_unwritable(path, error.__cause__ or error)
            return value
    return load(path)


def keyed_name(kind: str, build: Callable[[], object], *facts: object) -> str:
    """Name a file after what it is built from: these facts, and the code in the builder's folder.

    A fact that is a `Path` stands for the file's content.
    """
    contents = (fingerprint(fact) if isinstance(fact, Path) else fact for fact in facts)
    return f"{kind}-{cache_key(_code_beside(build.__code__.co_filename), *contents)}"


@cache
def _code_beside(file: str) -> str:
    return cache_key(*(path.read_bytes() for path in sorted(Path(file).parent.glob("*.py"))))


def _remove_unused(new: Path) -> None:
    """Before a file is added, remove the others with keys that have long been unused.

    A file with another key is not always stale: it may belong to another installation or model.
    """
    for path in new.parent.glob("*"):
        if _KEYED.fullmatch(path.name) and not path.name.startswith(new.name):
            remove_if_unused(path)


def remove_if_unused(path: Path) -> None:
    with suppress(OSError):
        status = path.stat()
        if time.time() - max(status.st_atime, status.st_mtime) > UNUSED_DAYS * 86_400:
            path.unlink()


def cached_arrays(
    kind: str, build: Callable[[], Mapping[str, "Array"]], *facts: object
) -> Mapping[str, "Array"]:
    """Load named arrays of numbers that are built from some facts, as `keyed_name` takes them.

    The file has the names and then each array, in the form of .npy, and a checksum of it all.
    """
    import numpy as np

    def save(arrays: Mapping[str, Any], path: Path) -> None:
        content = BytesIO()
        for array in (np.array([*arrays], str), *arrays.values()):
            np.save(content, array, allow_pickle=False)
        make_private_file(path)
        with writing(path) as stream:
            stream.write(with_checksum(content.getvalue()))

    def load(path: Path) -> Mapping[str, "Array"]:
        with path.open("rb") as file:
            if not is_intact(file):
                raise RescorerError(f"{path}: the file is damaged. Run this again.")
            return {key: np.load(file) for key in np.load(file).tolist()}

    return cached(f"{keyed_name(kind, build, *facts)}.arrays", build, save, load)


def _remove_if_empty(path: Path) -> None:
    """Remove a private file that was created and then could not be filled."""
    with suppress(OSError):
        if not path.stat().st_size:
            path.unlink()


def _warn_unwritable(path: Path, error: BaseException) -> None:
    log.warning(
        "%s cannot be kept (%s), so it is built on every run. "
        "Set RESCORER_CACHE to a writable folder.",
        path,
        getattr(error, "strerror", error),
    )


class KeyValueCache:
    """A map from bytes to bytes, in an SQLite file of the cache that processes share.

    A damaged value is a miss, and a damaged file is started afresh. If the file cannot be used at
    all, every look-up is a miss, and a warning is logged once unless the cache is `quiet`.
    """

    def __init__(self, name: str, *, quiet: bool = False) -> None:
        self._name, self._usable, self._quiet = name, True, quiet

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        def find(db: "Connection") -> dict[bytes, bytes]:
            query = "SELECT value FROM entries WHERE key = ?"
            found = ((k, verified(row[0], k)) for k in keys for row in db.execute(query, [k]))
            return {key: value for key, value in found if value is not None}

        return self._run(find) or {}

    def put(self, items: Mapping[bytes, bytes]) -> None:
        rows = [(key, with_checksum(value, key)) for key, value in items.items()]
        self._run(lambda db: db.executemany("REPLACE INTO entries VALUES (?, ?)", rows))

    def _run(self, action: Callable[["Connection"], T]) -> T | None:
        """Run an action in one transaction, or return None if the database cannot be used."""
        import sqlite3

        if not self._usable:
            return None
        path = cache_folder() / self._name
        try:
            try:
                return _transaction(path, action)
            except (sqlite3.Error, UnicodeError, MemoryError) as error:
                name = getattr(error, "sqlite_errorname", "")
                if name.startswith(_NO_DAMAGE) or not os.access(path, os.W_OK):
                    raise
            path.unlink(missing_ok=True)
            return _transaction(path, action)
        except (OSError, sqlite3.Error, UnicodeError) as error:
            self._usable = False
            _remove_if_empty(path)
            if not self._quiet:
                log.warning(
                    "%s cannot be used (%s), so nothing is kept. "
                    "Set RESCORER_CACHE to a writable folder.",
                    *(path, error),
                )
            return None


def _transaction(path: Path, action: Callable[["Connection"], T]) -> T:
    import sqlite3

    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_unused(path)
        make_private_file(path)
    with closing(sqlite3.connect(path, timeout=30)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, value) WITHOUT ROWID")
        return action(db)
