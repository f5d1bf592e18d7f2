"""Tells whether the installed code has changed, for the caches of its results."""

import hashlib
import os
import site
from collections.abc import Iterator
from functools import lru_cache

from rescorer.plugins.registry import Registry, registry


def installation_key() -> str:
    """Return a key that changes when any package is installed, or a plugin's file is edited."""
    return _key(registry())


@lru_cache(1)
def _key(plugins: Registry) -> str:
    # Installing, upgrading or removing a package changes the time of the folder that it is in.
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    times = [os.stat(folder).st_mtime_ns for folder in filter(os.path.isdir, folders)]
    for source in (os.path.dirname(os.path.dirname(__file__)), *plugins.sources()):
        times += _times(source)
    return hashlib.sha256(repr(times).encode()).hexdigest()[:16]


def _times(path: str) -> Iterator[int]:
    """Yield the time of a file, or of each file in a package."""
    if not os.path.isdir(path):
        yield os.stat(path).st_mtime_ns
    elif not path.endswith("__pycache__"):
        for name in sorted(os.listdir(path)):
            yield from _times(os.path.join(path, name))
