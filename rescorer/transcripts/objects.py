"""Turns the objects that recognisers return into dicts and lists, and back again."""

import dataclasses
from collections.abc import Mapping
from typing import Any


class _Fields(dict[str, Any]):
    """The fields of a dataclass, a named tuple or a model of pydantic."""

    kind: Any


class _Items(list[Any]):
    """The items of a tuple."""


def thawed(value: Any) -> Any:
    """Copy an object into dicts and lists, from which `frozen` can make its like again."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return {key: thawed(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init]
    elif hasattr(value, "_fields") or hasattr(value, "model_construct"):
        names = [*(getattr(value, "_fields", None) or dict(value))]
    elif isinstance(value, list | tuple):
        return (list if isinstance(value, list) else _Items)(map(thawed, value))
    else:
        return value
    fields = _Fields({name: thawed(getattr(value, name)) for name in names})
    fields.kind = type(value)
    return fields


def frozen(value: Any) -> Any:
    if isinstance(value, list):
        return (tuple if isinstance(value, _Items) else list)(map(frozen, value))
    if not isinstance(value, dict):
        return value
    fields = {key: frozen(item) for key, item in value.items()}
    if isinstance(value, _Fields):
        return getattr(value.kind, "model_construct", value.kind)(**fields)
    return fields
