"""Reads the comments of a program. They are taken for Markdown, with the tags of Javadoc."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from rescorer.plugins.contracts.markup import Passage, Piece
from rescorer_plugins.spelling.markup.doubts import with_code_frozen, with_names_frozen
from rescorer_plugins.spelling.markup.excerpts import (
    dedented,
    indentation,
    lines_of,
    masked,
    tail,
    unhung,
)
from rescorer_plugins.spelling.markup.markdown import Markdown

BLOCK_ENDS = {
    "/*": "*/",
    "(*": "*)",
    "{-": "-}",
    "<!--": "-->",
    "<#": "#>",
    "#|": "|#",
    "#=": "=#",
    "--[[": "]]",
    "=begin": "=end",
}
"""The markers that open a block comment in some language, each with the one that closes it."""
_OPENER = re.compile(
    r"(?P<block>/\*|\(\*|\{-|<!--|<#|--\[\[|=begin)(?:[*!|]*<?)|//[/!]*<?|#+(?::|'(?=\s))?"
    r"""|--+(?: ?[|^])?|[;%!']+|"|REM|dnl"""
)
# Rust's attributes may stand between the lines of one comment.
_NEXT_LINE = re.compile(r"[ \t\r]*\n(?:[ \t]*#!?\[.*\n)*[ \t]*")
_STAR = re.compile(r"[ \t]*\*+(?=\s|\Z)")
# These lines are instructions to tools, or code that has been commented out.
_CODE_LINE = re.compile(
    r"""
    \s*(?: [a-z][\w-]*:[\w-] | noqa | (?:type|pylint|pyright|mypy|ruff|fmt|isort|pragma|vim):
      | (?:eslint|prettier|istanbul|[cv]8|shellcheck|nolint|NOLINT|clang-format|jshint|SPDX)\b
      | (?:globals?|exported)\s+[\w$]+(?::\s*\w+)?(?:,\s*[\w$]+(?::\s*\w+)?)*\s*$ | want\s["`]
      | -\*- | \+build | ![/ ] | \#\s*(?:include|define|if|ifn?def|endif|cgo)\b | \$\s
      | (?:from\s[\w.]+\s)?import\s[\w.]+(?:,\s\w+)*(?:\sas\s\w+)?\s*$ | return\s\S+\s*$
      | (?:(?:let|const|var|export|local)\s)?[\w.\[\]"'*>-]+\s*[-+|:]?=[^=] | [\w.:]+!?\(.*\)\s*$
      | (?:def|class|for|if|elif|while|with)\s[^,]*[(\[=<>_.].*:\s*$ | for\s\w+\sin\s\w+:\s*$ )
    | .*(?: [{(\[] | [)\]]; | \s=\s.*; )\s*$ | \s*[}\])][,;)]*\s*$ | \s*(?:\S+\s+){0,2}\S+;\s*$
    """,
    re.VERBOSE,
)
_NAMED_TAGS = "param|tparam|arg|argument|property|prop|throws|exception|typedef|template|retval"
_TYPE = r"\{(?!@)(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_TAG = re.compile(
    rf"\s*[@\\](?:(?:{_NAMED_TAGS})(?:\[[\w,]+\])?(?:\s+{_TYPE})?\s+\S+"
    r"|(?:returns?|yields?|brief|note|deprecated|description|summary|remarks?|details|todo|warning"
    rf"|apiNote|implNote|implSpec)\b(?:\s+{_TYPE})?|\w.*)[ \t:-]*"
)
_EXAMPLE = re.compile(
    r"[@\\](?:code|verbatim)(?:\{.*\})?\s*$|[@\\]example(?:s|sIf)?\b|(?<!`)<pre>(?!\})|\{@snippet"
    r"|^\s*(?:Unordered o|O)utput:"  # Go compares this with what its example prints.
)
_EXAMPLE_END = re.compile(r"^\s*[@\\](?!example|code|verbatim)\w|</pre>")
_INLINE_CODE = re.compile(
    r"\{@\w+(?:[^{}]|\{[^{}]*\})*\}|(?<![\w:]):[\w:]+:`[^`]+`"
    r"|[@\\](?:[acp]|ref|link|anchor|subpage|copydoc) \w+|\\f\$[^$]*\$|<c>[^<]*</c>"
)
_INTRODUCES_CODE = re.compile(r"(?:::|\b(?:usage|examples?|e\.g\.|run):)\s*+$", re.IGNORECASE)
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")
# Most comments are one paragraph of plain words, and need no parser.
_PLAIN_RUN = r"""(?>[A-Za-z0-9 ,.;'"()?-]++|(?<=\w)(?:[/_]\w|:(?=\s))|`[^`\n]++`(?!`))++"""
_NO_MARKUP = re.compile(rf'\n*+(?!import |export )(?>(?=[A-Za-z"`]){_PLAIN_RUN}(?<! )\n?)++\n*+')
_CODE_SPAN = re.compile(r"`[^`]++`|</?\w[^<>]*+>|&\#?\w+;")
# The documentation of .NET is XML. These of its tags end a paragraph, and the others are inline.
_XML_BLOCKS = "summary|remarks|returns|(?:type)?param|exception|inheritdoc|value|para|list|item"
_XML_BLOCK = re.compile(
    rf"(?s)<(code|example)\b.*?(?:</\1>|\Z)|</?(?:{_XML_BLOCKS}|term|description)\b[^<>]*+>|\Z"
)
_XML_START = re.compile(rf"\s*<(?:{_XML_BLOCKS})\b")
_PARAGRAPH_TAG = re.compile(r"\s*</?(?:p|ul|ol|li)>", re.IGNORECASE)


def comment_passages(
    text: str, spans: Iterable[tuple[int, int]], is_keyword: Callable[[str], bool]
) -> Iterator[Passage]:
    """Yield the prose of the comments at these spans of a program."""
    for block in _blocks(text, spans):
        comment = Passage(_prose_lines(dedented(block)))
        if _TWO_LETTERS.search(comment.text):
            yield from comment.nested(with_code_frozen(_paragraphs(comment.text), is_keyword))


@lru_cache(1024)  # Many comments, such as licences, are repeated.
def _paragraphs(comment: str) -> list[Passage]:
    if _NO_MARKUP.fullmatch(comment):
        spans = [(0, len(comment))]
    elif _XML_START.match(comment):
        tags = [found.span() for found in _XML_BLOCK.finditer(comment)]
        spans = [(start, end) for (_, start), (end, _) in pairwise([(0, 0), *tags])]
    else:
        return [*Markdown().passages(comment)]
    texts = (_stripped(comment, *span) for span in spans)
    return [*with_names_frozen(Passage(masked(each, _CODE_SPAN)) for each in texts if each.text)]


def _stripped(text: str, start: int, end: int) -> Piece:
    rest = text[start:end].lstrip()
    return Piece(rest.rstrip(), end - len(rest))


def _blocks(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[list[Piece]]:
    """Yield the lines of each comment without its markers. Aligned line comments count as one."""
    block, last_end, last_style = list[Piece](), 0, ("", 0)
    for start, end in spans:
        if not (opener := _OPENER.match(text, start)):
            continue
        end = start + len(text[start:end].rstrip())
        gap = text[last_end:start]
        style = opener[0], len(gap) - gap.rfind("\n")
        if block and not (style == last_style and _NEXT_LINE.fullmatch(gap)):
            yield block
            block = []
        if opener["block"] or "\n" in text[start:end]:
            closer = BLOCK_ENDS.get(opener["block"] or text[start : start + 2], "")
            yield _starred_lines(text, opener.end(), end - len(closer))
        else:
            block.append(Piece(text[opener.end() : end] + "\n", opener.end()))
        last_end, last_style = end, style
    if block:
        yield block


def _starred_lines(text: str, start: int, end: int) -> list[Piece]:
    """Cut a block comment into lines, without the stars down its side."""
    lines = lines_of(text, start, end)
    rest = [tail(line, star.end()) if (star := _STAR.match(line.text)) else line for line in lines]
    return unhung(lines[:1] + rest[1:])


def _prose_lines(lines: Iterable[Piece]) -> Iterator[Piece]:
    """Leave out code and tags. A blank line takes their place, so that it ends a paragraph."""
    in_example = in_doctest = False
    introduction = None
    for line in lines:
        if introduction and (line.text.isspace() or indentation(line) > indentation(introduction)):
            yield Piece("\n", line.start)
            continue
        introduction = line if _INTRODUCES_CODE.search(line.text) else None
        in_doctest = not line.text.isspace() if in_doctest else line.text.lstrip()[:4] == ">>> "
        if in_example and _EXAMPLE_END.search(line.text):
            in_example = False
        elif _EXAMPLE.search(line.text):
            in_example = "</pre>" not in line.text
        if in_example or in_doctest or "</pre>" in line.text or _CODE_LINE.match(line.text[:500]):
            yield Piece("\n", line.start)
            continue
        if tag := _TAG.match(line.text) or _PARAGRAPH_TAG.match(line.text):
            yield Piece("\n", line.start)
            line = tail(line, tag.end())
        yield from masked(line, _INLINE_CODE)
