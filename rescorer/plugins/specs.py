"""A plugin's name with its options: `add-k:k=0.5`, or `{"name": "add-k", "k": 0.5}`.

The options are the parameters of the plugin's constructor, and its annotations check them.
"""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

from rescorer.errors import RescorerError, quote

Spec = str | Mapping[str, Any]

_FIRST = ""  # The key of a value that is given without one, and is for the first option.
_ASSIGNMENT = re.compile(r"(?:^|[,:])\s*([\w-]+)\s*=")


def parse_spec(spec: Spec) -> tuple[str, dict[str, Any]]:
    """The name, and the options as they were given."""
    if not isinstance(spec, str | Mapping):
        raise TypeError(f"a plugin is given by its name or a dict, and not as {spec!r}")
    if not isinstance(spec, str):
        given = dict(spec)
        return str(given.pop("name", "")), given
    name, _, rest = spec.partition(":")
    first, *pairs = (part.strip() for part in _ASSIGNMENT.split(rest))
    given = dict(zip(pairs[::2], pairs[1::2], strict=True))
    return name.strip(), ({_FIRST: first} if first else {}) | given


def format_spec(name: str, options: Mapping[str, Any]) -> str:
    """The text form, without the options that are not set."""
    shown = (
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in options.items()
        if value is not None
    )
    return f"{name}:{','.join(shown)}".removesuffix(":")


def spec_label(spec: Spec) -> str:
    return spec.strip() if isinstance(spec, str) else format_spec(*parse_spec(spec))


def default_options(plugin: Callable[..., Any]) -> dict[str, Any]:
    """Every option with its default, which is `...` if it must be given."""
    parameters = inspect.signature(plugin).parameters.values()
    return {p.name: ... if p.default is p.empty else p.default for p in parameters}


def checked_options(plugin: type[Any], given: Mapping[str, Any], label: str) -> dict[str, Any]:
    """Every option, with the given ones converted. `label` names the plugin in messages."""
    options = default_options(plugin)
    for given_key, value in given.items():
        key = given_key.replace("-", "_") or next(iter(options), value)
        if key not in options:
            known = f"Its options are {', '.join(options)}" if options else "It has none"
            raise RescorerError(f"{label} has no option {quote(key)}. {known}.")
        if value == "":  # As `rescorer plugins` shows an option that is not set.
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
        value = f"0{value}"  # msgspec takes numbers as JSON writes them.
    try:
        return msgspec.convert(
            os.fspath(value) if isinstance(value, os.PathLike) else value, hint, strict=False
        )
    except msgspec.ValidationError as error:
        raise RescorerError(f"{problem}: {error}. See `rescorer plugins`.") from error
