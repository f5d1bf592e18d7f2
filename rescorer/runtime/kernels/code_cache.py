# mypy: disable-error-code="misc"
"""The files of compiled code.

This overrides private parts of numba, which is why pyproject.toml bounds numba's version.
"""

import glob
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from rescorer.runtime.checksums import is_intact, with_checksum
from rescorer.runtime.kernels.digest import kernel_digest
from rescorer.runtime.notes import log

_OWN_PACKAGES = ("rescorer", "rescorer_plugins")
_PATIENCE_SECONDS = 60  # A process that holds a kernel's lock for longer has been suspended.


def attach_cache(dispatcher: Any, compiler_digest: str) -> None:
    """Keep a dispatcher's code on disk, under a key that includes the digest."""
    try:
        dispatcher._cache = code = _Cache(dispatcher.py_func, compiler_digest)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        _warn_of_no_cache()
        return
    load_or_compile = dispatcher.compile

    def compile(signature: Any) -> Any:
        with global_compiler_lock, code.locks:
            return load_or_compile(signature)

    dispatcher.compile = compile


class _Files(IndexDataCacheFile):
    """numba's index and code, each followed by a checksum, which unpickling ignores.

    Damaged code could abort the process, so it is found before numba reads it, and taken as absent.
    """

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[BytesIO]:
        yield (content := BytesIO())
        with super()._open_for_write(path) as file:
            file.write(with_checksum(content.getvalue()))

    def _load_index(self) -> Any:
        return super()._load_index() if _is_usable(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_usable(self._data_path(name)) else None


def _is_usable(path: str) -> bool:
    try:
        with Path(path).open("rb") as file:
            return is_intact(file)
    except OSError:
        return False


class _Cache(FunctionCache):
    """numba's cache, with a fuller key, a lock for each kernel, and no error on a full disk."""

    def __init__(self, function: Callable[..., Any], compiler_digest: str) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, stamp)
        self._compiler_digest, self._holds_lock = compiler_digest, False
        self.locks = ExitStack()
        """Holds the kernel's lock from a miss until the code is saved, or compiling fails."""
        # The files are named MODULE.FUNCTION-LINE.PYTHON.*, after where the kernel stands.
        self._name, _, place = self._impl.filename_base.rpartition("-")
        self._python = place.partition(".")[2]

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        """Return the cache key of one compiled version of the kernel.

        The signature is kept as text, so that reading the index imports no plugin's class.
        """
        classes = [kind.instance_class for kind in signature if hasattr(kind, "instance_class")]
        digest = kernel_digest(self._py_func, classes)
        return str(signature), codegen.magic_tuple(), digest, self._compiler_digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load a compiled version. If another process is compiling it, wait for that one."""
        if loaded := self._load(signature, context):
            return loaded
        from filelock import FileLock

        self._holds_lock = False
        try:
            lock = FileLock(Path(self.cache_path, f"{self._name}.lock"), _PATIENCE_SECONDS)
            self.locks.enter_context(lock)
            self._holds_lock = True
        except TimeoutError:
            pass  # This process then compiles for itself alone.
        except OSError:
            _warn_of_no_cache()
        return self._load(signature, context)

    def _load(self, signature: Any, context: Any) -> Any:
        """Load a compiled version without first importing all that numba needs for compiling.

        Some of those imports define symbols for hashing strings, which our kernels never do.
        """
        if self._py_func.__module__.partition(".")[0] not in _OWN_PACKAGES:
            return super().load_overload(signature, context)
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            if self._holds_lock:
                self._remove_outdated()
                super().save_overload(signature, compiled)
        except OSError:
            _warn_of_no_cache()

    def _remove_outdated(self) -> None:
        """Remove this kernel's files that its index does not list, such as older versions.

        numba writes the index before the code. If it were stopped between the two, the index would
        otherwise point to old code of the same name.
        """
        current = {self._cache_file._index_name, *self._cache_file._load_index().values()}
        for path in Path(self.cache_path).glob(f"{glob.escape(self._name)}-*.{self._python}.*"):
            if path.name not in current:
                path.unlink()


@cache
def _warn_of_no_cache() -> None:
    log.warning("Compiled code cannot be kept. Set NUMBA_CACHE_DIR to a writable folder with room.")
