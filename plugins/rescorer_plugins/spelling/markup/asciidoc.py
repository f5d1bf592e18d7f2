"""The prose of AsciiDoc, whose blocks follow from the starts of their lines."""

import re
from collections.abc import Iterator

from rescorer.plugins.contracts.markup import FROZEN, Markup, Passage, Piece
from rescorer_plugins.spelling.markup.code_lines import which_are_code
from rescorer_plugins.spelling.markup.doubts import with_names_frozen
from rescorer_plugins.spelling.markup.excerpts import lines_of, masked, normal_label, tail
from rescorer_plugins.spelling.markup.masking import Span

_CODE_FENCE = re.compile(r"(-{4,}|\.{4,}|\+{4,}|/{4,}|```|[,:]={3,})(?:(?<=`)[^`]*+)?\s*$")
_UNDERLINE = re.compile(r"([-=~^+])\1+\s*$")
_STYLE_OF_CODE = re.compile(r"\[(?:source|listing|literal|verse|stem|latexmath|pass|plantuml|,)")
# These lines are other delimiters, comments, attributes, anchors and block macros.
_NO_PROSE = re.compile(r"\s*$|[-=*_+|'<]{1,}={0,}\s*$|//|:!?[\w-]+!?:|\[.*\]\s*$|\w+::\S*\[")
_MARKER = re.compile(
    r"""
      (?P<title> (?:=++|\#++)[ ] ) | \.(?=[^\s.]) | [A-Z]{3,9}:[ ]
    | [ \t]*+ (?: [*.-]++ | \d++\. | <\d++> )[ ] | \S.{0,200}?(?::{2,4}|;;)(?=\s)
    """,
    re.VERBOSE,
)
_CELLS = re.compile(r".*\|")
_INLINE = re.compile(
    r"""
      `[^`]++` | (?<!\w)(\+{1,3})(?![\s+])[^+]++\1 | \{[\w-]++\} | <<[^<>]++>> | \[\[[^\[\]]++\]\]
    | \b(?:pass|kbd|btn|menu|stem|image|icon|linkgit|manpage):[^\s\[]{0,500}+\[[^\]]{0,500}+\]
    | \b[a-z]++:[^\s\[]++\[? | (?<!\w)'[^\s']++'(?!\w) | \[[.\#]\w[^\[\]\s]*+\]
    """,
    re.VERBOSE,
)
_REFERENCE = re.compile(r"<<([^<>,]++)|xref:([^\[\s]++)")


class AsciiDoc(Markup):
    """The paragraphs, titles, lists and tables of AsciiDoc."""

    suffixes = ".adoc", ".asciidoc", ".asc"

    def unread(self, document: str) -> list[Span]:
        """Keys and signed messages have the extension .asc too."""
        return [(0, len(document))] if document.lstrip().startswith("-----BEGIN ") else []

    def passages(self, document: str) -> Iterator[Passage]:
        if self.unread(document):
            return
        targets = {_as_target("".join(found)) for found in _REFERENCE.findall(document)}
        for lines, room in _paragraphs(lines_of(document, 0, len(document))):
            block = Passage(lines)
            # A fix to a title would break the references to it.
            if _as_target(block.text) in targets or any(which_are_code(block.text.splitlines())):
                room = FROZEN
            prose = Passage(masked(Piece(block.text.rstrip(), 0), _INLINE), room)
            yield from with_names_frozen(block.nested([prose] if prose.pieces else []))


def _as_target(title: str) -> str:
    return normal_label(re.sub(r"[\W_]+", " ", title.rpartition("#")[2]))


def _paragraphs(lines: list[Piece]) -> Iterator[tuple[list[Piece], int | None]]:
    """Yield the lines of each paragraph without its marker, and how much a fix may add to it."""
    paragraph, fence = list[Piece](), None
    is_code = in_table = after_term = False
    for line in lines:
        if fence:
            fence = None if line.text.rstrip() == fence else fence
            continue
        if len(paragraph) == 1 and _underlines(line, paragraph[0]):
            yield paragraph, FROZEN  # A title of another length would no longer be one.
            paragraph = []
            continue
        opening, is_other = _CODE_FENCE.match(line.text), _NO_PROSE.match(line.text)
        in_table ^= line.text.startswith("|===")
        cells = _CELLS.match(line.text) if in_table else None  # Only a row's last cell is prose.
        marker = None if opening or is_other else cells or _MARKER.match(line.text)
        if paragraph and (opening or is_other or marker):
            yield paragraph, None
            paragraph = []
        if opening or (is_code and line.text.rstrip() == "--"):
            fence, is_code = opening[1] if opening else "--", False
        elif is_other:
            is_code = bool(_STYLE_OF_CODE.match(line.text)) or (is_code and bool(line.text.strip()))
        elif marker and not is_code:
            after_term = marker[0].endswith(("::", ";;"))
            rest = tail(line, marker.end())
            paragraph = [rest] if rest.text.strip() else []
        elif not is_code and (paragraph or after_term or not line.text[0].isspace()):
            paragraph.append(line)
            after_term = False
        else:  # A paragraph that starts with a space is literal.
            is_code = True
    if paragraph:
        yield paragraph, None


def _underlines(line: Piece, title: Piece) -> bool:
    difference = len(line.text.rstrip()) - len(title.text.rstrip())
    return abs(difference) <= 2 and bool(_UNDERLINE.match(line.text))
