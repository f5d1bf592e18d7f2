"""Finds the names in the code of any programming language, in lower case.

No grammar is needed, since the two ways to err differ in cost. A word of an unusual comment that is
taken for a name only loses its fix, and a true name is hardly ever hidden in all of its uses.
"""

import re
from collections import Counter
from fnmatch import translate
from functools import cache
from pathlib import PurePath

from rescorer.plugins.contracts import Markup

_NAME = re.compile(
    r"""
    ([^\W\d]\w*+) | \d\w*+
    | (?://|\#(?![\w{\[])|--[ ]).*+ | /\*\*?+[\s!](?s:.*?)(?:\*/|\Z)  # comments
    | "{3}(?s:.*?)(?:"{3}|\Z) | '{3}(?s:.*?)(?:'{3}|\Z)             # docstrings
    | "(\w++)" | '(\w++)'                                           # keys
    | "(?>[^"\\\n]|\\.){0,500}+" | (?<![&<])'(?>[^'\\\n]|\\.){0,500}+'  # other strings
    """,
    re.VERBOSE,
)
# A line with six plain words in a row, before any mark of code, is prose in a template or in YAML.
_LINE_OF_PROSE = re.compile(r"""^[^=(;{"#/\n]{0,200}?\b(?:[a-z']{1,20} ){5}[a-z].*""", re.MULTILINE)
_WORD = re.compile(r"\w+(?:'\w+)*")
_CALLED = re.compile(r"(?<!\w)([^\W\d]\w*+)\((?!e?s\))")
# A link to another file's heading breaks if a word of it is fixed. Short words are in every link.
_ANCHOR, _IN_ANCHOR = re.compile(r"\]\([^\s()#:]{1,500}+#([\w-]++)"), re.compile(r"[^\W\d_]{5,}")
# These modules of pygments lex documents and templates, whose words are mostly prose.
_OF_PROSE = {"diff", "html", "markup", "special", "templates", "textfmts", "typst"}


def names_of(document: str, markup: Markup | None) -> dict[str, int]:
    """Count the names of a program, or those that a document calls in examples or links to."""
    if markup and (source := markup.source_code(document.removeprefix("\ufeff"))):
        return names_in(source)
    text = document.lower() if "(" in document else ""
    linked = _IN_ANCHOR.findall(" ".join(_ANCHOR.findall(text)))
    return dict(Counter(_CALLED.findall(text) + linked))


def names_in(source: str) -> dict[str, int]:
    found = _NAME.findall(_LINE_OF_PROSE.sub(_without_words, source.lower()))
    return dict(Counter(filter(None, map("".join, found))))


def _without_words(line: re.Match[str]) -> str:
    """Keep only a line's marks, since they may close a comment or a string."""
    return _WORD.sub("", line[0])


def is_code(path: str) -> bool:
    """Say whether a file is named as a program, or as a program's settings or data."""
    return bool(_file_names().match(PurePath(path).name))


@cache
def _file_names() -> re.Pattern[str]:
    from pygments.lexers import LEXERS

    lexers = (each for each in LEXERS.values() if each[0].rpartition(".")[2] not in _OF_PROSE)
    return re.compile("|".join({translate(name) for _, _, _, names, _ in lexers for name in names}))
