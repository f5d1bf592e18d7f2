"""Reads the settings of cspell."""

import math
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from rescorer.errors import quote
from rescorer_plugins.spelling.checking.other_checkers.borrowed import (
    Borrowed,
    Files,
    Regex,
    Table,
    Unmatchable,
    as_list,
    names_of_kind,
)
from rescorer_plugins.spelling.checking.patterns import GitPatterns

NAME = re.compile(r"\.?cspell(\.config)?\.(jsonc?|ya?ml|toml|[cm]?[jt]s)", re.IGNORECASE)
SUBFOLDERS = (".vscode", ".config")
_LITERAL = re.compile(r"\s*/(.*)/([a-z]*)\s*", re.DOTALL)
_IN_COMMENT = re.compile(r"\s+(/.*/[gimuy]*|(?:\\ |\S)+)")
# A count takes memory in proportion when it is compiled, and recursion does when it runs.
_COUNT, _MOST_UNROLLED = re.compile(r"\{0*(\d{1,9})"), 10_000
_NOT_JAVASCRIPT = re.compile(r"\(\?[^:=!<]")
_NAMED_PATTERNS: Table = {
    "everything": ".+",
    "cstylecomment": r"(?<!\w:)//.*|/\*[\s\S]*?\*/",
    "string": r"""(["'])(?:\\.|.)*?\1|`[^`]*`""",
}


def sections(tables: Mapping[Path, Table], top: Path) -> Iterator[Borrowed]:
    """Read a file of settings and those that it imports, for the files in `top`."""
    parts = []
    for path, table in tables.items():
        home = path.parent.parent if path.parent.name in SUBFOLDERS else path.parent
        root = home / re.sub(r"\$\{\w+\}", lambda _: str(top), table.get("globRoot", ""))
        parts += [(path, root, *each) for each in _scoped(table, root, top, lambda place: True)]
    patterns = (each for *_, table, _ in parts for each in table.get("patterns", ()))
    named = {**_NAMED_PATTERNS, **{each["name"].lower(): each["pattern"] for each in patterns}}
    for path, root, table, covers in parts:
        own = table.get("dictionaryDefinitions", ())
        lists = [table.get(key) for key in ("words", "ignoreWords", "userWords")]
        lists += [each.get(key) for each in own for key in ("words", "ignoreWords")]
        files = (find_file(each["path"], path.parent, top) for each in own if "path" in each)
        yield Borrowed(
            words=tuple(str(word) for each in lists for word in as_list(each)),
            word_files=tuple(file for file in files if file and ".trie" not in file.suffixes),
            skips=_skipped(table, root, top, covers),
            may_skip=_sometimes_skipped(table, root, top),
            covers=covers,
            ignored=regexes(table.get("ignoreRegExpList", []), named),
            included=regexes(table.get("includeRegExpList", []), named),
        )


def find_file(name: str, folder: Path, top: Path) -> Path | None:
    """Find a file by its path, or in a package of npm."""
    name = re.sub(r"\$\{\w+\}", lambda _: str(top), name)
    packages = (each / "node_modules" / name for each in (folder, *folder.parents))
    places = [folder / os.path.expanduser(name), top / name, *packages]  # noqa: PTH111
    files = (file for place in places for file in (place, place / "cspell-ext.json"))
    return next((file.resolve() for file in files if os.path.isfile(file)), None)  # noqa: PTH113


def regexes(patterns: Any, named: Table = _NAMED_PATTERNS) -> tuple[Regex, ...]:
    """Translate patterns. Each is a name, a literal of JavaScript, or the bare text of one."""
    found: list[Regex] = []
    for pattern in as_list(patterns):
        if (name := pattern.lower()) in named:
            found += regexes(named[name], {k: v for k, v in named.items() if k != name})
            continue
        literal = _LITERAL.fullmatch(pattern)
        source, flags = literal.groups() if literal else (pattern.strip(), "im")
        source = source.replace("[^]", r"[\s\S]").replace(r"\k<", r"\g<")
        found.append(Regex("".join(f"(?{flag})" for flag in flags if flag in "imsx") + source))
    return tuple(found)


def in_comment(argument: str) -> tuple[Regex, ...]:
    """Read the pattern of a comment. A document may come from anyone, so its cost is bounded."""
    pattern = found[1] if (found := _IN_COMMENT.match(argument)) else ""
    unrolled = math.prod(int(count) or 1 for count in _COUNT.findall(pattern))
    if unrolled > _MOST_UNROLLED or _NOT_JAVASCRIPT.search(pattern):
        raise Unmatchable(f"The pattern {quote(pattern)} is too complex.")
    return regexes(pattern)


def _scoped(table: Table, root: Path, top: Path, covers: Files) -> Iterator[tuple[Table, Files]]:
    """Yield a table and the tables in it, each with the files that it applies to."""

    def narrowed(test: Files) -> Files:
        return lambda place: covers(place) and test(place)

    yield table, covers
    for each in table.get("overrides", ()):
        yield from _scoped(each, root, top, narrowed(_globs(each["filename"], root, top)))
    for each in table.get("languageSettings", ()):
        yield from _scoped(each, root, top, narrowed(_of_kinds(each.get("languageId", "*"))))


def _skipped(table: Table, root: Path, top: Path, covers: Files) -> Files:
    ignored = _globs(table.get("ignorePaths"), root, top)
    wanted = _globs(table["files"], root, top, nested=False) if table.get("files") else covers
    is_off = table.get("enabled") is False and not table.keys().isdisjoint(
        ("filename", "languageId")
    )

    def skips(place: str) -> bool:
        # No folder is skipped whole, since a negated pattern may take back any file in it.
        if place.endswith(os.sep) or not covers(place):
            return False
        return is_off or ignored(place) or not wanted(place)

    return skips


def _sometimes_skipped(table: Table, root: Path, top: Path) -> Files:
    """Match the files that cspell skips or not, depending on how it is run.

    Its walk lets no negated pattern take a file back, and only editors disable kinds of file.
    """
    plain = [each for each in as_list(table.get("ignorePaths")) if str(each)[:1] != "!"]
    kinds = [kind for kind, is_on in table.get("enabledFileTypes", {}).items() if not is_on]
    kinds += [kind[1:] for kind in table.get("enableFiletypes", ()) if kind.startswith("!")]
    ignored, disabled = _globs(plain, root, top), _of_kinds([k for k in kinds if k != "*"])
    return lambda place: ignored(place) or disabled(place)


def _of_kinds(kinds: str | list[str]) -> Files:
    """Read names of languages, such as "c,cpp". If all are negated, any other matches."""
    names = re.findall(r"[^\s,;|]+", ",".join(as_list(kinds)).lower())
    patterns = ["*"] if "*" in names or (names and all(name[0] == "!" for name in names)) else []
    for name in names:
        negation = "!" if name.startswith("!") else ""
        patterns += [negation + each for each in names_of_kind(name.lstrip("!"))]
    verdict = GitPatterns(tuple(patterns)).verdict
    return lambda place: bool(verdict(place.rpartition(os.sep)[2]))


def _globs(entries: Any, root: Path, top: Path, nested: bool = True) -> Files:
    """Read globs, which may have braces and groups. A negated one wins over all the others."""
    from wcmatch import glob

    patterns: dict[bool, list[str]] = {False: [], True: []}
    for entry in as_list(entries):
        table = {"glob": entry} if isinstance(entry, str) else entry
        text = re.sub(r"(^|\s)#.*", "", table["glob"]).strip()
        pattern, base = text.lstrip("!"), root / table.get("root", "")
        if pattern.startswith(("**", "${cwd}")):  # An imported file's "**" is for the project.
            pattern, base = pattern.removeprefix("${cwd}"), top
        for each in _with_contents(pattern) if nested else [pattern]:
            each = re.sub(r"(?<![@?*+!\\])\((?=[^()]*\|)", "@(", each)  # This is a bare (a|b).
            whole = posixpath.normpath(f"{glob.escape(base.as_posix(), unix=True)}/{each}")
            is_negated = (len(text) - len(text.lstrip("!"))) % 2 == 1
            patterns[is_negated].append(whole)
    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.DOTGLOB | glob.FORCEUNIX
    matching, negated = (
        re.compile("|".join(glob.translate(each, flags=flags, limit=100_000)[0]) or "(?!)")
        for each in patterns.values()
    )

    def matches(place: str) -> bool:
        path = place.replace(os.sep, "/")
        return bool(matching.match(path)) and not negated.match(path)

    return matches


def _with_contents(pattern: str) -> Iterable[str]:
    """Widen a glob as .gitignore does: a name matches anywhere, and a folder with its files."""
    if not pattern:
        return []
    if "/" not in pattern.removesuffix("/"):
        pattern = f"**/{pattern}"
    pattern = pattern.removesuffix("/**")
    return [f"{pattern}**/*"] if pattern.endswith("/") else [pattern, f"{pattern}/**/*"]
