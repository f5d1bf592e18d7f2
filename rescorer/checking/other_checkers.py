"""Reads the words and the skipped files that a project has given to codespell, typos or cspell."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from configparser import ConfigParser
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any, NamedTuple

from rescorer.errors import RescorerError
from rescorer.io.lines import read_small
from rescorer.io.streams import version_of
from rescorer.runtime.notes import log

_REMEDY = "Correct it"
_CSPELL = re.compile(r"\.?cspell(\.config)?\.(jsonc?|ya?ml|toml)", re.IGNORECASE)
_TYPOS_TABLES = {
    "typos.toml": [""],
    "_typos.toml": [""],
    ".typos.toml": [""],
    "pyproject.toml": ["tool.typos"],
    "Cargo.toml": ["workspace.metadata.typos", "package.metadata.typos"],
}
_NAMES = {*_TYPOS_TABLES, ".codespellrc", "setup.cfg", "package.json"}
_COMMENT = re.compile(r"#.*")


class Borrowed(NamedTuple):
    """What one section of another checker's settings says."""

    folder: Path
    words: tuple[str, ...]
    word_files: tuple[Path, ...]
    skipped: tuple[str, ...]
    """Patterns as in .gitignore, relative to the folder."""

    def all_words(self) -> Iterator[str]:
        """Yield the listed words, without cspell's marks. Its forbidden words are left out."""
        texts = (path.read_text("utf-8-sig", "replace") for path in self.word_files)
        in_files = (word for text in texts for word in _COMMENT.sub("", text).split())
        words = (*self.words, *in_files)
        return (word.strip("*+~") for word in words if not word.startswith("!"))


def borrowed_in(folder: Path) -> Iterator[Borrowed]:
    """Yield the other checkers' settings that are in one folder."""
    try:
        names = _names_in(folder, folder.stat().st_mtime_ns)
    except OSError:
        return
    for path in (folder / name for name in names):
        if version := version_of(path):
            yield from _read(path, version)


@lru_cache(4096)
def _names_in(folder: Path, version: int) -> list[str]:
    names = os.listdir(folder)  # noqa: PTH208
    return sorted(name for name in names if name in _NAMES or _CSPELL.fullmatch(name))


@lru_cache(256)
def _read(path: Path, version: object) -> list[Borrowed]:
    """Read one file. It is another program's, so a fault in it gets only a note."""
    try:
        text = read_small(path, _REMEDY)
        if not re.search("codespell|typos|cspell", path.name.lower() + text):
            return []
        return [*_sections(path, text)]
    except Exception as error:  # Each parser has its own errors, and any value may be ill-typed.
        cause = error if isinstance(error, RescorerError) else f"{path}: {error}."
        log.warning("%s Its words are not used.", " ".join(str(cause).split()))
        return []


def _sections(path: Path, text: str) -> Iterator[Borrowed]:
    content, folder = _parser(path.suffix.lower())(text) or {}, path.parent
    if _CSPELL.fullmatch(path.name):
        yield _cspell(content, folder)
    elif path.name == "package.json":
        yield _cspell(_at(content, "cspell"), folder)
    else:
        yield _codespell(_at(content, "tool.codespell") or _at(content, "codespell"), folder)
    for table in _TYPOS_TABLES.get(path.name, ()):
        yield _typos(_at(content, table), folder)


def _parser(suffix: str) -> Callable[[str], Any]:
    if suffix in (".json", ".jsonc"):
        import json5

        return json5.loads
    if suffix in (".yaml", ".yml"):
        import yaml

        return yaml.safe_load
    return tomllib.loads if suffix == ".toml" else _ini


def _ini(text: str) -> Mapping[str, Any]:
    parser = ConfigParser(interpolation=None)
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}


def _at(content: Any, keys: str) -> Any:
    return reduce(lambda table, key: table.get(key) or {}, filter(None, keys.split(".")), content)


def _codespell(table: Mapping[str, Any], folder: Path) -> Borrowed:
    def items(key: str) -> list[str]:
        value = table.get(key, "")
        text = value if isinstance(value, str) else ",".join(value)
        return [*filter(None, map(str.strip, re.split("[,\n]", text)))]

    skipped = tuple(re.sub(r"\A\./", "/", pattern) for pattern in items("skip"))
    files = _existing(folder, items("ignore-words"))
    return Borrowed(folder, tuple(items("ignore-words-list")), files, skipped)


def _typos(table: Mapping[str, Any], folder: Path) -> Borrowed:
    """In typos, a word is right if it is given as its own correction."""
    parts = [_at(table, "default"), *_at(table, "type").values()]
    maps = [_at(part, key) for part in parts for key in ("extend-words", "extend-identifiers")]
    words = tuple(word for each in maps for word, fix in each.items() if word == fix)
    return Borrowed(folder, words, (), tuple(map(str, _at(table, "files.extend-exclude"))))


def _cspell(table: Mapping[str, Any], folder: Path) -> Borrowed:
    own = table.get("dictionaryDefinitions", ())
    lists = [*(table.get(key, ()) for key in ("words", "ignoreWords", "userWords"))]
    lists += [each.get("words", ()) for each in own]
    files = _existing(folder, [each["path"] for each in own if "path" in each])
    patterns = (each for each in table.get("ignorePaths", ()) if isinstance(each, str))
    skipped = tuple(re.sub(r"\A\./", "/", pattern) for pattern in patterns)
    return Borrowed(folder, tuple(str(word) for each in lists for word in each), files, skipped)


def _existing(folder: Path, names: list[str]) -> tuple[Path, ...]:
    return tuple(path for name in names if (path := folder / name).is_file())
