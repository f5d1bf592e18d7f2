"""Libraries that only some features need."""

from importlib import import_module
from typing import Any

from rescorer.errors import RescorerError


def require(module: str, extra: str) -> Any:
    """Import a module that this extra of rescorer installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise RescorerError(
            f"This needs {module}, which cannot be imported ({error}). "
            f"In a clone of rescorer, run: pip install '.[{extra}]'"
        ) from error
