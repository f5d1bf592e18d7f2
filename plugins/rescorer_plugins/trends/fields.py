"""Finds the columns or keys that hold a document's text and its date."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rescorer.errors import RescorerError, quote
from rescorer.runtime.notes import log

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


class Chosen(NamedTuple):
    texts: list[str]
    dates: list[str]


class FieldChooser:
    """The choices for one file, whose records need not all have the same keys."""

    def __init__(self, source: str) -> None:
        self._source, self._known = source, dict[tuple[str, ...], Chosen]()

    def among(self, names: tuple[str, ...]) -> Chosen:
        if names not in self._known:
            self._known[names] = Chosen(
                *(_exact(r, names) or self._guess(r, names) for r in _NAMES)
            )
        return self._known[names]

    def _guess(self, role: str, names: Sequence[str]) -> list[str]:
        if len(found := _guessed(role, names)) > 1:
            raise RescorerError(
                f"{self._source}: {' or '.join(found)} could be the {role}. Name one just {role}."
            )
        for name in found:
            log.warning("Taking %s for the %s. For another, name that %s.", quote(name), role, role)
        return found
