"""Finds the strings of a program that read as prose, such as messages and heredocs.

Nothing in a string is ever fixed, so one rough scan serves every language.
"""

import re
from collections.abc import Iterator

from rescorer.plugins.contracts.markup import FROZEN, Passage, Piece
from rescorer_plugins.spelling.markup.excerpts import body_of, masked
from rescorer_plugins.spelling.markup.markdown import Markdown
from rescorer_plugins.spelling.markup.masking import Span

# Each alternative starts with a plain character, which lets `re` skip quickly to the next of those.
_STRING = re.compile(
    r"""
      " " " ((?s:.*?)) "{3} | ' ' ' ((?s:.*?)) '{3}
    | <<[-~<]?['"]?(?P<end>[A-Z_]{2,20})\b.{0,200}+\n  # A heredoc.
        ((?>(?![ \t]*+(?P=end)\b).*\n){0,200}+)(?=\s*+(?P=end))
    | "(?<!\\") ((?>[^"\\\n]++|\\.)*+) " | '(?<![\w\\]') ((?>[^'\\\n]++|\\.)*+) ' | ` ([^`\n]*+) `
    | >(?<=[\w"'}]>) ([^<>{}=;"`]{12,1000}+) (?=</|<[A-Za-z])  # Text in JSX or XML.
    """,
    re.VERBOSE,
)
# These are escapes, and the placeholders of the usual ways to format a string.
_CODE = re.compile(r"\\.|[#$]?\{[^{}\n]*+\}+|%[-+#.\d(\w]*+\)?\w?|\$\w++|`[^`\n]*+`")
_FOUR_WORDS = re.compile(r"[A-Za-z]{2}(?>[,.:;]?\s++[A-Za-z][a-z']*+){3}")


def strings_in(code: str) -> Iterator[Span]:
    """Yield the span of each string's content. The code must have its comments blanked out."""
    return (found.span(found.lastindex or 0) for found in _STRING.finditer(code))


def string_passages(code: str, start: int, end: int) -> Iterator[Passage]:
    """Yield the paragraphs of a string that have four words in a row."""
    if not _FOUR_WORDS.search(code, start, end):
        return
    body = body_of(code, start, end)
    if "\n" in body.text:  # A long string is often documentation, with examples of code.
        paragraphs = [*Markdown().passages(body.text)]
    else:
        paragraphs = [Passage(masked(Piece(body.text, 0), _CODE))]
    yield from body.nested(
        Passage(each.pieces, FROZEN) for each in paragraphs if _FOUR_WORDS.search(each.text)
    )
