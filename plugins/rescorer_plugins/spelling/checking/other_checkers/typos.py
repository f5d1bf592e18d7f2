"""Reads the settings of typos."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rescorer_plugins.spelling.checking.other_checkers.borrowed import (
    Borrowed,
    Files,
    Regex,
    Table,
    inside,
    names_of_kind,
    table_at,
)
from rescorer_plugins.spelling.checking.patterns import GitPatterns

TABLES = {
    "typos.toml": [""],
    "_typos.toml": [""],
    ".typos.toml": [""],
    "pyproject.toml": ["tool.typos"],
    "Cargo.toml": ["workspace.metadata.typos", "package.metadata.typos"],
}
# In Rust the flag R lets lines end in CRLF, as they always may here. In Python it is recursion.
_CRLF_FLAG = re.compile(r"\(\?R\)|(\(\?[a-z]*)R(?=[a-z-]*[:)])")


def sections(table: Table, folder: Path) -> Iterator[Borrowed]:
    files, default = table_at(table, "files"), table_at(table, "default")
    yield Borrowed(
        skips=excluded(files.get("extend-exclude", ()), folder),
        obeys_ignore_files=files.get("ignore-dot", files.get("ignore-files", True)),
    )
    yield _engine(default)
    checked = []  # This is a list of patterns, of which the last that matches a file decides.
    for kind, part in table_at(table, "type").items():
        names = [*names_of_kind(kind), *_expanded(part.get("extend-glob", ()))]
        yield _engine(part)._replace(covers=inside(folder, GitPatterns(tuple(names)).includes))
        if "check-file" in part:
            checked += names if part["check-file"] else [f"!{name}" for name in names]
    by_default = "*" if default.get("check-file", True) else ""
    verdict = GitPatterns((by_default, *checked)).verdict
    yield Borrowed(skips=inside(folder, lambda path: not (path.endswith("/") or verdict(path))))


def excluded(patterns: Iterable[str], folder: Path) -> Files:
    """Read patterns that are as in .gitignore, but may have braces."""
    return inside(folder, GitPatterns(_expanded(patterns)).excludes)


def _expanded(patterns: Iterable[str]) -> tuple[str, ...]:
    import bracex

    return tuple(each for pattern in patterns for each in bracex.expand(pattern, keep_escapes=True))


def _engine(table: Table) -> Borrowed:
    """Read the keys that `default` and each `type` have."""

    def regexes(*keys: str) -> tuple[Regex, ...]:
        sources = (source for key in keys for source in table.get(key, ()))
        return tuple(Regex(_CRLF_FLAG.sub(r"\1", source)) for source in sources)

    # A word is right if it is given as its own correction.
    maps = [table_at(table, key) for key in ("extend-words", "extend-identifiers")]
    return Borrowed(
        words=tuple(word for each in maps for word, fix in each.items() if word == fix),
        ignored=regexes("extend-ignore-re"),
        ignored_words=regexes("extend-ignore-words-re", "extend-ignore-identifiers-re"),
    )
