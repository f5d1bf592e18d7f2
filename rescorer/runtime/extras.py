"""Libraries that only some features need."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rescorer.errors import MissingExtra


def require(module: str, extra: str) -> Any:
    """Import a module that this extra of rescorer installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise _missing(module, f"cannot be imported ({error})", extra) from error


def package_folder(package: str, extra: str) -> Path:
    """Return the folder of a package that this extra installs, without the cost of importing it."""
    spec = find_spec(package)
    if not (spec and spec.origin):
        raise _missing(package, "is not installed", extra)
    return Path(spec.origin).parent


def _missing(module: str, problem: str, extra: str) -> MissingExtra:
    return MissingExtra(
        f"This needs {module}, which {problem}. "
        f"In a clone of rescorer, run: pip install '.[{extra}]'"
    )
