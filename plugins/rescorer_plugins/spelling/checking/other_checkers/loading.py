"""Finds and parses the files in which the other checkers keep their settings."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from configparser import ConfigParser
from functools import lru_cache
from pathlib import Path
from typing import Any

from rescorer.errors import RescorerError
from rescorer.io.lines import read_small
from rescorer.io.streams import version_of
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.other_checkers import codespell, cspell, typos
from rescorer_plugins.spelling.checking.other_checkers.borrowed import (
    Borrowed,
    Table,
    as_list,
    inside,
    table_at,
    text_of,
)

_HOOKS, _EDITOR = ".pre-commit-config.yaml", "settings.json"
_SHARED = {"pyproject.toml", "Cargo.toml", "setup.cfg", "package.json", _HOOKS, _EDITOR}
_NAMES = {*typos.TABLES, *_SHARED, ".codespellrc", *cspell.SUBFOLDERS} - {_EDITOR}
_EDITOR_KEYS = "words", "userWords", "ignoreWords", "ignorePaths", "ignoreRegExpList"
_CHECKER = re.compile("codespell|typos|cspell", re.IGNORECASE)
# A script is never run. It can be read if it exports an object that is written out in full.
_SCRIPT = re.compile(
    r"(?:=|\bdefault|\bdefineConfig\()\s*(\{.*\})[\s);]*(?:(?:as|satisfies) \w+[\s;]*)?"
    r"(?:(?:export default|module\.exports =) \w+[\s;]*)?\Z",
    re.DOTALL,
)
Versions = tuple[tuple[Path, object], ...]


def borrowed_in(folders: Sequence[Path]) -> tuple[Borrowed, ...]:
    """Read the other checkers' settings that are in any of these folders."""
    found = [each for top in folders for path in _files_in(top) for each in _read(path, top)]
    if any(each.obeys_ignore_files for each in found):
        found += [each for top in folders for each in _read(top / ".ignore", top)]
    return tuple(found)


def _files_in(folder: Path) -> Iterator[Path]:
    for name in _names_in(folder):
        if name in cspell.SUBFOLDERS:
            inner = filter(cspell.NAME.fullmatch, _names_in(folder / name))
            yield from (folder / name / each for each in inner)
        yield folder / name / _EDITOR if name == ".vscode" else folder / name


def _names_in(folder: Path) -> list[str]:
    try:
        return _listed(folder, folder.stat().st_mtime_ns)
    except OSError:
        return []


@lru_cache(4096)
def _listed(folder: Path, version: int) -> list[str]:
    names = os.listdir(folder)  # noqa: PTH208
    return sorted(name for name in names if name in _NAMES or cspell.NAME.fullmatch(name))


_kept: dict[Path, tuple[Versions, list[Borrowed]]] = {}


def _read(path: Path, top: Path) -> list[Borrowed]:
    """Read a file, unless neither it nor any file that it imports has changed since last time."""
    if not version_of(path):
        return []
    if path not in _kept or any(version_of(file) != version for file, version in _kept[path][0]):
        reader = _SettingsReader(top)
        sections = reader.read(path)
        _kept[path] = tuple(reader.versions.items()), sections
    return _kept[path][1]


class _SettingsReader:
    """Reads a file with its imports. They are another program's, so a fault is not an error."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self.versions: dict[Path, object] = {}
        self._faults: list[Borrowed] = []

    def read(self, path: Path) -> list[Borrowed]:
        sections = []
        try:
            for section in self._sections(path):
                sections.append(section)
        except Exception as error:  # Each parser has its own errors, and a value may be ill-typed.
            self._fault(path, error)
        return sections + self._faults

    def _fault(self, path: Path, error: Exception | str) -> None:
        cause = str(error) if isinstance(error, RescorerError) else f"{path}: {error}."
        log.warning(
            "%s What it skips is not known, so nothing in %s is fixed.",
            *(" ".join(cause.split()), self._top),
        )
        self._faults = [Borrowed(may_skip=lambda place: True)]

    def _sections(self, path: Path) -> Iterator[Borrowed]:
        if path.name == ".ignore":
            self.versions[path] = version_of(path)
            yield Borrowed(skips=typos.excluded(text_of(path).splitlines(), self._top))
            return
        content = self._content(path)
        if path.name == _HOOKS:
            yield from self._hooks(content)
        elif path.name in ("package.json", _EDITOR) or cspell.NAME.fullmatch(path.name):
            if content:
                yield from cspell.sections(self._with_imports(path, content), self._top)
        elif table := table_at(content, "tool.codespell") or table_at(content, "codespell"):
            yield codespell.section(table, self._top)
        for keys in typos.TABLES.get(path.name, ()):
            if (table := table_at(content, keys)) or not keys:
                yield from typos.sections(table, self._top)

    def _hooks(self, content: Table) -> Iterator[Borrowed]:
        """Read what pre-commit keeps from the checkers' hooks, and the options that it gives."""
        every = (hook for each in content.get("repos", ()) for hook in each.get("hooks", ()))
        if not (hooks := [hook for hook in every if _CHECKER.match(hook["id"])]):
            return
        for tables in [content], hooks:
            if all(patterns := [each.get("files", "") for each in tables]):
                yield _outside(patterns, self._top)
            for pattern in filter(None, (each.get("exclude") for each in tables)):
                yield _skipping(self._top, re.compile(pattern).search)
        for hook in (each for each in hooks if each["id"] == "codespell"):
            for key, value in codespell.options(hook.get("args", [])):
                if key in ("config", "toml"):
                    yield self._codespell_file(self._top / value, f".{key}")
                else:
                    yield codespell.section({key: value}, self._top)

    def _codespell_file(self, path: Path, suffix: str) -> Borrowed:
        """Read a file that an option names. codespell passes over one that is missing."""
        self.versions[path] = version = version_of(path)
        content = _parsed(read_small(path, "Correct it") if version else "", suffix)
        table = table_at(content, "tool.codespell") or table_at(content, "codespell")
        return codespell.section(table, self._top)

    def _with_imports(self, path: Path, content: Table) -> dict[Path, Table]:
        tables = {path: content}
        for name in as_list(content.get("import")):
            if not (file := cspell.find_file(name, path.parent, self._top)):
                if not name.startswith("@cspell/"):  # Those packages are only dictionaries.
                    self._fault(path, f"it imports {name}, which is not installed")
            elif file not in self.versions:
                tables |= self._with_imports(file, self._content(file))
        return tables

    def _content(self, path: Path) -> Table:
        self.versions[path] = version_of(path)
        text = read_small(path, "Correct it")
        if path.name in _SHARED and not _CHECKER.search(text):
            return {}
        content = _parsed(text, path.suffix.lower()) or {}
        if path.name == _EDITOR:
            return {key: content.get(f"cSpell.{key}", []) for key in _EDITOR_KEYS}
        return table_at(content, "cspell") if path.name == "package.json" else content


def _parsed(text: str, suffix: str) -> Any:
    if suffix == ".toml":
        return tomllib.loads(text)
    if suffix in (".yaml", ".yml"):
        import yaml

        return yaml.safe_load(text)
    if suffix in ("", ".cfg", ".config"):
        parser = ConfigParser(interpolation=None)
        parser.read_string(text)
        return {name: dict(section) for name, section in parser.items()}
    if suffix.endswith(("js", "ts")):
        if not (exported := _SCRIPT.search(text)):
            raise ValueError("a script is not run. Write these settings in cspell.json")
        text = exported[1]
    try:
        return json.loads(text)
    except ValueError:  # json5 allows comments and more, but is far slower.
        import json5

        return json5.loads(text)


def _skipping(top: Path, test: Callable[[str], object]) -> Borrowed:
    """Skip the files, but never a folder, whose paths from the top pass a test."""
    return Borrowed(skips=inside(top, lambda path: not path.endswith("/") and bool(test(path))))


def _outside(patterns: list[str], top: Path) -> Borrowed:
    searches = [re.compile(pattern).search for pattern in patterns]
    return _skipping(top, lambda path: not any(search(path) for search in searches))
