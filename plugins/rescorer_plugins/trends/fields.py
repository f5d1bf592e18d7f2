"""Finds the columns or keys that hold a document's text and its date."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from rescorer.errors import RescorerError, quote
from rescorer.runtime.notes import log

FieldChooser = Callable[[str, tuple[str, ...]], list[str]]
"""Given the role "text" or "date" and the keys of a record, it lists the keys with that role."""

_NAMES = {
    "text": "text content body transcript speech article".split(),
    "date": "year date published published_at created_at timestamp datetime".split(),
}
_BETWEEN_WORDS = re.compile(r"[\s-]+|(?<=[a-z])(?=[A-Z])")


def _folded(name: str) -> str:
    return _BETWEEN_WORDS.sub("_", name.strip()).lower()


def _exact(role: str, names: Sequence[str]) -> list[str]:
    """List the names that are usual for a role, with the surest first."""
    return [name for usual in _NAMES[role] for name in names if _folded(name) == usual]


def _guessed(role: str, names: Sequence[str]) -> list[str]:
    """List those that end in a usual name, as speech_date does."""
    return [name for name in names if _folded(name).split("_")[-1] in _NAMES[role]]


def is_header(cells: Sequence[str]) -> bool:
    return all(_exact(role, cells) or _guessed(role, cells) for role in _NAMES)


def field_chooser(source: str) -> FieldChooser:
    """Return the chooser for one file. It remembers each set of keys, and so warns only once."""

    @cache
    def choose(role: str, names: tuple[str, ...]) -> list[str]:
        if exact := _exact(role, names):
            return exact
        if len(found := _guessed(role, names)) > 1:
            raise RescorerError(
                f"{source}: {' or '.join(found)} could be the {role}. Name one just {role}."
            )
        for name in found:
            log.warning("Taking %s for the %s. For another, name that %s.", quote(name), role, role)
        return found

    return choose
