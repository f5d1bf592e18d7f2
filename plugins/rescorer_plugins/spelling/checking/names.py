"""Finds the names in the code of any programming language, in lower case.

A rough scan is enough. If it takes a word of a comment for a name, that word is merely reported and
not fixed. And it hardly ever misses a true name in every place where that is used.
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
# These files have prose without quotes. It is a line with six words in a row in lower case, which
# has no mark of code before them or at its end.
_MIXED = ".yaml", ".yml", ".vue", ".svelte", ".astro"
_LINE_OF_PROSE = re.compile(
    r"""^(?!.*[({;][ \r]*+$)[^=(;{"#/\n]{0,200}?\b[A-Z]?(?:[a-z']{1,20} ){5}[a-z].*""",
    re.MULTILINE,
)
_WORD = re.compile(r"\w+(?:'\w+)*")
_CALLED = re.compile(r"(?<!\w)([^\W\d]\w*+)\((?!e?s\))")
# A link to another file's heading breaks if a word of it is fixed. Short words are in every link.
_ANCHOR = re.compile(
    r"""
      \[\[ [^\[\]\#\n]{0,200}+ \# ([^\[\]|\n]{1,200}+)  # A wiki's link
    | :(?:ref|numref|any):` (?:[^`<]{0,200}+<)? ([^`]{1,200}+)  # Sphinx's reference
    | \#(?<=[\w/]\#) ([\w%-]++)  # The fragment of an address
    """,
    re.VERBOSE,
)
_IN_ANCHOR = re.compile(r"[^\W\d_]{5,}")
# These modules of pygments lex documents and templates, whose words are mostly prose.
_OF_PROSE = frozenset("diff html markup special templates textfmts typst".split())
_MORE_CODE = "*.vue", "*.svelte", "*.astro", "*.env", ".env.*"
_MORE_MARKUP = "*.adoc", "*.asciidoc", "*.asc", "*.textile", "*.wiki", "*.mediawiki", "*.pod"


def names_of(document: str, markup: Markup | None) -> dict[str, int]:
    """Count the names of a program, or those that a document calls, and the words it links to."""
    text = document.lower()
    linked = Counter(_IN_ANCHOR.findall(" ".join(map("".join, _ANCHOR.findall(text)))))
    if markup and (source := markup.source_code(document.removeprefix("\ufeff"))):
        return dict(linked + Counter(names_in(source)))
    return dict(linked + Counter(_CALLED.findall(text) if "(" in text else ()))


def names_in(source: str, path: str = "") -> dict[str, int]:
    if path.endswith(_MIXED):
        source = _LINE_OF_PROSE.sub(_without_words, source)
    return dict(Counter(filter(None, map("".join, _NAME.findall(source.lower())))))


def _without_words(line: re.Match[str]) -> str:
    """Keep only a line's marks, since they may close a comment or a string."""
    return _WORD.sub("", line[0])


def is_code(path: str) -> bool:
    """Say whether a file is named as a program, or as a program's settings or data."""
    return bool(_file_names(_OF_PROSE, _MORE_CODE).match(PurePath(path).name))


def has_syntax(path: str) -> bool:
    """Say whether a file is named as code, or as a document in some markup."""
    names = _file_names(frozenset({"special"}), _MORE_CODE + _MORE_MARKUP)
    # A number is more often that of a part of a text than that of a manual's section.
    return bool(names.match(PurePath(path).name)) and not PurePath(path).suffix[1:].isdigit()


@cache
def _file_names(left_out: frozenset[str], more: tuple[str, ...]) -> re.Pattern[str]:
    """Match the files that pygments can lex, apart from those of some of its modules."""
    from pygments.lexers import LEXERS

    lexers = (each for each in LEXERS.values() if each[0].rpartition(".")[2] not in left_out)
    patterns = {*more, *(name for _, _, _, names, _ in lexers for name in names)}
    return re.compile("|".join(map(translate, patterns)))
