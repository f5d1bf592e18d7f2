"""Finds the names in the code of any programming language, in lower case.

A rough scan is enough. If it takes a word of a comment for a name, that word is merely reported and
not fixed. And it hardly ever misses a true name in every place where that is used.
"""

import re
from collections import Counter

from rescorer.plugins.contracts import Markup

_NOT_CODE = re.compile(
    r"""
      //.*+ | \#(?![\w{\[]).*+ | --[ ].*+ | /\*\*?+[\s!](?s:.*?)(?:\*/|\Z)  # comments
    | " " " (?s:.*?)(?:"{3}|\Z) | ' ' ' (?s:.*?)(?:'{3}|\Z)                # docstrings
    | "(\w++)" | '(\w++)'                                                  # keys, which are kept
    | "(?>[^"\\\n]|\\.){0,500}+" | '(?<![&<]')(?>[^'\\\n]|\\.){0,500}+'      # other strings
    """,
    re.VERBOSE,
)
_NAME = re.compile(r"\w+")
_CALLED = re.compile(r"\b([^\W\d]\w*+)\((?!e?s\))")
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


def names_of(document: str, markup: Markup | None) -> dict[str, int]:
    """Count the names of a program, or those that a document calls, and the words it links to."""
    text = document.lower()
    linked = Counter(_IN_ANCHOR.findall(" ".join(map("".join, _ANCHOR.findall(text)))))
    if markup and (source := markup.source_code(document.removeprefix("\ufeff"))):
        return dict(linked + names_in(source))
    return dict(linked + Counter(_CALLED.findall(text) if "(" in text else ()))


def names_in(source: str) -> Counter[str]:
    code = " ".join(filter(None, _NOT_CODE.split(source.lower())))
    counts = Counter(_NAME.findall(code))
    return Counter({name: count for name, count in counts.items() if not name[0].isdigit()})
