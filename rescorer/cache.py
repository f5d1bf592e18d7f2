"""The user's cache folder, for files that are slow to build."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from rescorer.errors import RescorerError
from rescorer.files import FilePath
from rescorer.reporting import log

T = TypeVar("T")


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("RESCORER_CACHE") or platformdirs.user_cache_path("rescorer"))


def fingerprint(path: FilePath) -> str:
    """A short key for a large file, from its size and samples of its content.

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
        try:
            save(value, path)
        except RescorerError as error:
            _warn_unwritable(path, error.__cause__ or error)
            return value
    return load(path)


def _warn_unwritable(path: Path, error: BaseException) -> None:
    log.warning(
        "%s cannot be kept (%s), so it is built on every run. "
        "Set RESCORER_CACHE to a writable folder.",
        path,
        getattr(error, "strerror", error),
    )
