"""The user's cache folder, for files that are slow to build."""

import glob
import hashlib
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, writing
from rescorer.runtime import understudy
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import unguarded

if TYPE_CHECKING:
    from sqlite3 import Connection

    from rescorer.runtime.arrays import Array

T = TypeVar("T")
UNUSED_DAYS = 60

_VERSIONED = re.compile(r"(?P<kind>.+?)-(?P<recipe>\d{1,4})-[0-9a-f-]{16,}\.\w+(\.lock)?")


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("RESCORER_CACHE") or platformdirs.user_cache_path("rescorer"))


def fingerprint(path: FilePath) -> str:
    """Return a short key for a large file, from its size and samples of its content.

    Copies of one file share a key, and making it takes no time on each start.
    """
    size = Path(path).stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with Path(path).open("rb") as file:
        for sample in range(64):
            file.seek(size * sample // 64)
            digest.update(file.read(4096))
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
    try:
        return load(path)
    except RescorerError:
        pass

    from filelock import FileLock

    understudy.call()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{path}.lock").acquire()
    except OSError as error:
        _warn_unwritable(path, error)
        return build()
    with lock:
        try:
            return load(path)
        except RescorerError:
            value = build()
        remove_outdated(path)
        try:
            with unguarded():  # A damaged file of this name may have been read.
                save(value, path)
        except RescorerError as error:
            _warn_unwritable(path, error.__cause__ or error)
            return value
    return load(path)


def remove_outdated(new: Path) -> None:
    """Remove the files of the cache that a new one, named `KIND-RECIPE-KEY`, has made needless.

    Those are the files of its kind with an earlier recipe. One with another key may belong to
    another installation or model, so it goes only once it has long been unused.
    """
    if not (own := _VERSIONED.fullmatch(new.name)):
        return
    for path in new.parent.glob(f"{glob.escape(own['kind'])}-*"):
        if (other := _VERSIONED.fullmatch(path.name)) and other["kind"] == own["kind"]:
            is_earlier = int(other["recipe"]) < int(own["recipe"])
            if not path.name.startswith(new.name):
                remove_if_unused(path, 0 if is_earlier else UNUSED_DAYS)


def remove_if_unused(path: Path, days: float = UNUSED_DAYS) -> None:
    with suppress(OSError):
        status = path.stat()
        if not days or time.time() - max(status.st_atime, status.st_mtime) > days * 86_400:
            path.unlink()


def cached_arrays(name: str, build: Callable[[], Mapping[str, "Array"]]) -> Mapping[str, "Array"]:
    """Load named arrays of numbers from an .npz file of the cache, building it as `cached` does."""
    from zipfile import BadZipFile

    import numpy as np

    def save(arrays: Mapping[str, Any], path: Path) -> None:
        with writing(path) as stream:
            np.savez(stream, **arrays)

    def load(path: Path) -> Mapping[str, "Array"]:
        try:
            with path.open("rb") as file:
                return dict(np.load(file, allow_pickle=False))
        except (OSError, ValueError, EOFError, BadZipFile) as error:
            raise RescorerError(str(error)) from error

    return cached(f"{name}.npz", build, save, load)


def _warn_unwritable(path: Path, error: BaseException) -> None:
    log.warning(
        "%s cannot be kept (%s), so it is built on every run. "
        "Set RESCORER_CACHE to a writable folder.",
        path,
        getattr(error, "strerror", error),
    )


class KeyValueCache:
    """A map from bytes to bytes, in an SQLite file of the cache that processes share.

    If the file cannot be used, a warning is logged once and every look-up is a miss.
    """

    def __init__(self, name: str) -> None:
        self._name, self._usable = name, True

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, value FROM items WHERE key = ?"
        return self._run(lambda db: dict(r for key in keys for r in db.execute(query, [key]))) or {}

    def put(self, items: Mapping[bytes, bytes]) -> None:
        self._run(lambda db: db.executemany("REPLACE INTO items VALUES (?, ?)", items.items()))

    def _run(self, action: Callable[["Connection"], T]) -> T | None:
        """Run an action in one transaction, or return None if the database cannot be used."""
        import sqlite3

        if not self._usable:
            return None
        path = cache_folder() / self._name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                remove_outdated(path)
            with closing(sqlite3.connect(path, timeout=30)) as db, db:
                db.execute(
                    "CREATE TABLE IF NOT EXISTS items (key PRIMARY KEY, value) WITHOUT ROWID"
                )
                return action(db)
        except (OSError, sqlite3.Error) as error:
            self._usable = False
            log.warning(
                "%s cannot be used (%s), so nothing is kept. Delete it, or set RESCORER_CACHE to "
                "a writable folder.",
                path,
                error,
            )
            return None
