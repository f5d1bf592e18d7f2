"""Reads the settings of codespell."""

import fnmatch
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from rescorer_plugins.spelling.checking.other_checkers.borrowed import (
    Borrowed,
    Regex,
    Table,
    existing,
    inside,
)
from rescorer_plugins.spelling.checking.patterns import lineage

_SHORT_OPTIONS = {"S": "skip", "L": "ignore-words-list", "I": "ignore-words", "x": "exclude-file"}
_OPTION = re.compile(r"--([\w-]+)=?(.*)|-(\w)[= ]?(.*)", re.DOTALL)
_BEFORE_SIC = Regex(r"""(?i)\b\w++(?=["'’”)\s]*+\[sic\])""", by_line=True)


def section(table: Table, folder: Path) -> Borrowed:
    def items(key: str) -> list[str]:
        value = table.get(key, "")
        text = value if isinstance(value, str) else ",".join(value)
        return [*filter(None, map(str.strip, re.split("[,\n]", text)))]

    ignored = [_BEFORE_SIC] if table.get("ignore-sic", False) is not False else []
    if source := table.get("ignore-regex"):
        ignored.append(Regex(str(source), by_line=True))
    if source := table.get("ignore-multiline-regex"):
        ignored.append(Regex(f"(?s){source}"))
    skipped = [pattern.rstrip("/") for pattern in items("skip")]
    return Borrowed(
        words=tuple(items("ignore-words-list")),
        word_files=existing(folder, items("ignore-words")),
        skips=inside(folder, _Skip(skipped).matches),
        ignored=tuple(ignored),
        line_files=existing(folder, items("exclude-file")),
    )


def options(arguments: list[str]) -> Iterator[tuple[str, str]]:
    """Read a command line, whose options are named as the keys of the settings are."""
    for argument, following in pairwise([*map(str, arguments), ""]):
        if option := _OPTION.fullmatch(argument):
            key = option[1] or _SHORT_OPTIONS.get(option[3], "")
            yield key, option[2] or option[4] or following


class _Skip:
    """The patterns of `skip`. They are those of fnmatch, so their `*` crosses slashes."""

    def __init__(self, patterns: list[str]) -> None:
        def any_of(patterns: list[str]) -> re.Pattern[str]:
            return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)")

        self._plain = any_of(patterns)
        # With "./" before each path, a pattern such as ".*" would skip the whole project.
        self._dotted = any_of([each for each in patterns if not fnmatch.fnmatchcase(".", each)])

    def matches(self, path: str) -> bool:
        """Try a file and its folders by name, and by path as `codespell .` and a hook give it."""
        return any(
            self._plain.match(each.rpartition("/")[2])
            or self._plain.match(each)
            or self._dotted.match(f"./{each}")
            for each in (step.rstrip("/") for step in lineage(path))
        )
