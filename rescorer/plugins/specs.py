"""A plugin's name with its options: `add-k:k=0.5`, or `{"name": "add-k", "k": 0.5}`.

The options are the parameters of the plugin's constructor, and its annotations check them.
"""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

from rescorer.errors import RescorerError, check_type, quote

Spec = str | Mapping[str, Any]

# A value that is given without a key, as in `add-k:0.5`, gets this key and sets the first option.
_FIRST = ""
_ASSIGNMENT = re.compile(r"(?:^|[,:])\s*([\w-]+)\s*=")


def parse_spec(spec: Spec) -> tuple[str, dict[str, Any]]:
    """Split a spec into the plugin's name and its options, which are not yet checked."""
    check_type("The choice of a plugin", spec, str | Mapping, "a name, or a dict")
    if not isinstance(spec, str):
        given = dict(spec)
        return str(given.pop("name", "")), given
    name, _, rest = spec.partition(":")
    first, *pairs = (part.strip() for part in _ASSIGNMENT.split(rest))
    given = dict(zip(pairs[::2], pairs[1::2], strict=True))
    return name.strip(), ({_FIRST: first} if first else {}) | given


def format_spec(name: str, options: Mapping[str, Any]) -> str:
    """Write a name and options as a spec, leaving out the options that are None."""
    shown = (
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in options.items()
        if value is not None
    )
    return f"{name}:{','.join(shown)}".removesuffix(":")


def spec_label(spec: Spec) -> str:
    return spec.strip() if isinstance(spec, str) else format_spec(*parse_spec(spec))


def default_options(plugin: Callable[..., Any]) -> dict[str, Any]:
    """Return the default of each of a plugin's options, with `...` for a required option."""
    parameters = inspect.signature(plugin).parameters.values()
    return {p.name: ... if p.default is p.empty else p.default for p in parameters}


def checked_options(plugin: type[Any], given: Mapping[str, Any], label: str) -> dict[str, Any]:
    """Return all of a plugin's options, with the given values converted to their annotated types.

    `label` names the plugin in messages.
    """
    options = default_options(plugin)
    for given_key, value in given.items():
        key = given_key.replace("-", "_") or next(iter(options), value)
        if key not in options:
            known = f"Its options are {', '.join(options)}" if options else "It has none"
            raise RescorerError(f"{label} has no option {quote(key)}. {known}.")
        if value == "":  # `rescorer plugins` shows an unset option as `key=`, so accept that.
            continue
        hint = get_type_hints(plugin.__init__, include_extras=True).get(key, Any)
        options[key] = _converted(value, hint, f"{label} cannot take {key}={value}")
    for key, value in options.items():
        if value is ...:
            raise RescorerError(f"{label} needs its {key}. Add :{key}=VALUE to the name.")
    return options


def _converted(value: Any, hint: Any, problem: str) -> Any:
    import msgspec

    if isinstance(value, str) and re.fullmatch(r"\.\d+", value):
        value = f"0{value}"  # msgspec reads numbers as JSON does, which needs the leading 0.
    try:
        return msgspec.convert(
            os.fspath(value) if isinstance(value, os.PathLike) else value, hint, strict=False
        )
    except msgspec.ValidationError as error:
        raise RescorerError(f"{problem}: {error}. See `rescorer plugins`.") from error
