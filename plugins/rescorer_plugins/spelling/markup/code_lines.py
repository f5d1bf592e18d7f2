"""Tells lines of code from lines of prose, in a text whose markup does not."""

import re
from collections.abc import Sequence
from itertools import groupby

_COMMAND = re.compile(
    r"""
      (?: sudo|echo|printf|cd|ls|rm|cp|mv|ln|mkdir|rmdir|chmod|chown|grep|sed|awk|curl|wget|ssh|tar
        | git|docker|kubectl|npm|npx|yarn|pnpm|pip3?|conda|cargo|apt(?:-get)?|brew|systemctl|unset
      ) [ ]
    | (?:export|extern|compdef|region) [ ] \S+ \s*$
    | [a-z][\w.-]* (?:[ ][\w./-]+){0,2} [ ] (?: --?[A-Za-z] | "?\$[\w{(] | \|[ ] | && )
    """,
    re.VERBOSE,
)
_STATEMENT = re.compile(
    r"""
      (?:\$|>>>) [ ] [^\d\s] | \./\w
    | (?:(?:let|const|var|export|local|alias)[ ])? [A-Za-z_][\w.\[\]-]*+ [ \t]*+ [-+*|:?]?=
    | (?:from[ ][\w.]++[ ])? import[ ][\w.]++ (?>,[ ]\w++)*+ (?:[ ]as[ ]\w++)? \s*$
    | [A-Z][a-z]++ (?>[A-Z][a-z]++)++ [ \t]++ \S++ \s*$  # A setting, such as `HostName a`
    """,
    re.VERBOSE,
)
_SYNTAX = re.compile(r"\w\((?!e?s\))|\w\[|\w ?=+ ?[\w\"'(\[]|[{}]\s*$|[)\]];\s*$", re.ASCII)
_INDENTED = re.compile(r"(?:\t|  )\s*+(?![-*•]\s|\d+[.)]\s)")
_STRING = re.compile(r"""(?<!\w)(?:"[^"]{0,500}+"|'[^']{0,500}+')(?!\w)""")
_FULL_STOP = re.compile(r"[\w)][.!?][\"')]?\s*$")
# A line of prose opens like a sentence, has five words in a row, or is in another script.
_WORDING = re.compile(
    r"^\W*+[A-Z][a-z']*+(?:,? [A-Za-z']++){2}|(?<!\S)(?:[A-Za-z']++,? ){4}[A-Za-z]|[\u0370-\u1fff"
    r"\u3040-\ud7ff]"
)


def is_command(line: str) -> bool:
    """Say whether a line starts like a shell's command."""
    return bool(_COMMAND.match(line))


def which_are_code(lines: Sequence[str]) -> list[bool]:
    """Say of each line of a paragraph whether it looks like code.

    A line such as `make all` has no sign of its own. It is code if it stands among lines with no
    prose, of which at least half are code or are indented.
    """
    code = [*map(_is_code, lines)]
    if not any(code) and not any(map(_INDENTED.match, lines)):
        return code
    prose = [not sure and _is_prose(line) for line, sure in zip(lines, code, strict=True)]
    signs = [sure or bool(_INDENTED.match(line)) for line, sure in zip(lines, code, strict=True)]
    if not any(prose) and 2 * sum(signs) >= len(lines):
        return [True] * len(lines)
    # Beside prose, indentation is more often a hanging indent, unless a colon introduces it.
    for has_sign, group in groupby(range(len(lines)), signs.__getitem__):
        run = [*group]
        is_introduced = run[0] > 0 and lines[run[0] - 1].rstrip().endswith(":")
        if has_sign and is_introduced and not any(prose[n] for n in run):
            code[run[0] : run[-1] + 1] = [True] * len(run)
    return code


def _is_code(line: str) -> bool:
    line = line.strip()
    if _STATEMENT.match(line) or is_command(line):
        return not _FULL_STOP.search(_STRING.sub("0", line))
    return bool(_SYNTAX.search(line)) and not _is_prose(_STRING.sub("0", line))


def _is_prose(line: str) -> bool:
    return bool(_WORDING.search(line) or _FULL_STOP.search(line))
