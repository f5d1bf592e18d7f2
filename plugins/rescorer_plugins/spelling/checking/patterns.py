"""Patterns for paths, as in .gitignore."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

_BRACKETS = r"\[(?P<negated>[!^]?+)(?P<members>\]?+(?>\[:[^]]*:\]|\\.|[^]\\])*+)\]"
_TOKEN = re.compile(rf"{_BRACKETS}|\\.|\*+|.", re.DOTALL)
_MEMBER = re.compile(r"\[:([^]]*):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_TRIMMED = re.compile(r"(?>\\.|[^ ]| ++(?!\Z))*+", re.DOTALL)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_NOTHING = "(?!)"


class GitPatterns:
    """Matches relative paths, which have forward slashes. A folder's path ends in one."""

    def __init__(self, lines: tuple[str, ...], any_case: bool = False) -> None:
        # The last pattern that matches decides, so it comes first among the alternatives.
        patterns = [line for line in reversed(lines) if line and line[0] != "#"]
        self._negated = [pattern[0] == "!" for pattern in patterns]
        groups = "|".join(f"({_regex(pattern.removeprefix('!'))})" for pattern in patterns)
        self._regex = re.compile(groups or _NOTHING, re.S | re.I if any_case else re.S)

    def verdict(self, path: str) -> bool | None:
        """Say whether the path itself is matched or negated, or None if no pattern is about it."""
        found = self._regex.fullmatch(path)
        return not self._negated[found.lastindex - 1] if found and found.lastindex else None

    def excludes(self, path: str) -> bool:
        """Say whether git would ignore a path. Nothing in an ignored folder can be taken back."""
        return any(map(self.verdict, lineage(path)))

    def includes(self, path: str) -> bool:
        """Say whether a path is matched. If no pattern is about it, its folder decides."""
        verdicts = map(self.verdict, reversed(lineage(path)))
        return next((verdict for verdict in verdicts if verdict is not None), False)


git_patterns = lru_cache(1024)(GitPatterns)


def lineage(path: str) -> list[str]:
    """List the folders of a path from the top down, and then the path itself."""
    return [*accumulate(re.findall("[^/]+/?", path))]


def _regex(pattern: str) -> str:
    """Translate a pattern. Its wildcards are atomic where they can be, so that none is slow."""
    pattern = pattern[: _TRIMMED.match(pattern).end()]  # type: ignore[union-attr]
    end = "/" if pattern.endswith("/") else "/?"
    if "/" not in (pattern := pattern.removesuffix("/")):
        pattern = f"**/{pattern}"
    names: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(pattern.removeprefix("/")):
        if token[0] in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(token)
    runs = [""]  # These are the stretches between the "**" that stand for any number of folders.
    for number, name in enumerate(names, 1):
        if len(name) == 1 and name[0][0].startswith("**"):
            runs.append("")
            if number < len(names):
                continue
        runs[-1] += "(?=[^/])" + _name(name) + ("/" if number < len(names) else end)
    return _joined(runs, "(?:[^/]++/)*")


def _name(tokens: list[re.Match[str]]) -> str:
    runs = [""]
    for token in tokens:
        if token[0][0] == "*":
            runs.append("")
        else:
            runs[-1] += _character(token)
    return _joined(runs, "[^/]*")


def _joined(runs: list[str], wildcard: str) -> str:
    """Put a wildcard between runs. For each but the last, the earliest match is as good as any."""
    first, *rest = runs
    middle = "".join(f"(?>{wildcard}?{run})" for run in rest[:-1])
    return first + middle + wildcard + rest[-1] if rest else first


def _character(token: re.Match[str]) -> str:
    if token["members"] is not None:
        members, negation = [*_members(token["members"])], "^" if token["negated"] else ""
        return f"(?!/)[{negation}{''.join(members)}]" if all(members) else _NOTHING
    # Git lets nothing match a pattern with an open bracket, or with a backslash at its end.
    return {"?": "[^/]", "[": _NOTHING, "\\": _NOTHING}.get(token[0]) or re.escape(token[0][-1])


def _members(text: str) -> Iterator[str]:
    """Yield the ranges between brackets. A backward one, such as a-Z, holds only its start."""
    for named, low, high in _MEMBER.findall(text):
        yield f"{re.escape(low)}-{re.escape(max(low, high))}" if low else _CLASSES.get(named, "")
