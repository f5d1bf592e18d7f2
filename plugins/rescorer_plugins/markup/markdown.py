"""The prose of Markdown, by way of pulldown-cmark, which gives each event's range of bytes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from rescorer.plugin_api import FROZEN, OPAQUE, Markup, Passage, Piece
from rescorer_plugins.markup.excerpts import dedented, lines_of, masked
from rescorer_plugins.markup.html import CODE_TAGS, TEXT_TAGS, Html
from rescorer_plugins.markup.syntax_trees import character_offsets

# The parser's option for front matter would also skip the text between two later `---` lines.
_FRONT_MATTER = re.compile(r"(?:(---|\+\+\+)[ \t\r]*\n(?:.*\n)*?(?:\1|\.\.\.)[ \t\r]*$)?", re.M)
# These start the paragraphs that are code to MDX, mkdocstrings and doctest.
_SCRIPT = re.compile(r"import |export |\{/\*|>>> |::: \S+(?:\s*\Z|\s*\n[ \t])")
# The parser would end these blocks of code at a blank line.
_CODE_BLOCK = re.compile(
    r"(?<!`)(?:<(pre|script|style)\b[^<>]*>(?:(?!</?\1\b).)*+</\1>"
    r"|\{[%{][<%-]? *highlight\b(?:(?!highlight\b).)*+highlight *[>%-]?[%}]\})",
    re.DOTALL,
)
_ADMONITIONS = "!!! ", "??? ", "???+ ", '=== "'  # In MkDocs, indented text follows these.
_MYST_ADMONITION = re.compile(
    r"(?:```+|~~~+)\{(?:admonition|attention|caution|hint|important|note|seealso|tip|warning)\}"
    r".*\n(?::.*\n)*"
)
_ANCHOR = re.compile(r"#([\w-]+)")
_TEMPLATE = re.compile(r"\{\{.{0,200}?\}\}|\{%.{0,200}?%\}|\{[#:.][^{}]{0,200}\}")
_LINKS = "Link", "Image"
_INLINE = "Emphasis", "Strong", "Strikethrough", *_LINKS
_OWN_TEXT = "Inline", "Reference"  # In other links, the text is also the target.
_TAG = re.compile(r"<(/?)([\w-]*)")
_STANDS_FOR = {
    "Code": OPAQUE,
    "InlineMath": OPAQUE,
    "DisplayMath": OPAQUE,
    "SoftBreak": "\n",
    "HardBreak": "\n",
}


class Markdown(Markup):
    """CommonMark with GitHub's extensions, and the HTML inside it."""

    suffixes = ".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd"
    aliases = "gfm", "mdx", "quarto", "rmd"

    def passages(self, document: str) -> Iterator[Passage]:
        pieces: list[Piece] = []
        skipped_until, in_code_tag, in_admonition = 0, False, False
        anchors = {*_ANCHOR.findall(document)}
        for kind, content, start, end in _events(_CODE_BLOCK.sub(_blanked, document)):
            if start < skipped_until:
                continue
            if kind in ("Start", "End"):
                tag, details = _parts(content)
                if tag not in _INLINE:
                    if pieces:
                        yield _passage(pieces, anchors if tag == "Heading" else set())
                    pieces, in_code_tag = [], False
                if tag in ("CodeBlock", "HtmlBlock"):
                    skipped_until = end
                    yield from self._inside(document, tag, start, end, in_admonition)
                elif tag == "Paragraph" and _SCRIPT.match(document, start, end):
                    skipped_until = end
                elif kind == "Start" and tag in _LINKS and details["link_type"] not in _OWN_TEXT:
                    skipped_until = end
                    pieces.append(Piece(OPAQUE, start))
                if tag not in _INLINE:
                    in_admonition = document.startswith(_ADMONITIONS, start)
            elif kind == "InlineHtml":
                is_closing, name = _TAG.findall(content.lower())[0]
                if name in CODE_TAGS:
                    in_code_tag = not is_closing
                if name and name not in TEXT_TAGS:  # This may also be a placeholder, as in <path>.
                    pieces.append(Piece("\n" if name == "br" else OPAQUE, start))
            elif kind == "Text" and not in_code_tag:
                pieces += masked(Piece(content, start), _TEMPLATE)
            elif kind in _STANDS_FOR and not in_code_tag:
                pieces.append(Piece(_STANDS_FOR[kind], start))

    def _inside(
        self, document: str, tag: str, start: int, end: int, in_admonition: bool
    ) -> Iterator[Passage]:
        """Read a block of HTML, or a block of code that some dialect takes for prose."""
        markup: Markup = self
        if tag == "HtmlBlock":
            markup, lines = Html(), [Piece(document[start:end], start)]
        elif header := _MYST_ADMONITION.match(document, start, end):
            lines = dedented(lines_of(document, header.end(), end)[:-1])
        elif in_admonition and not document.startswith(("```", "~~~"), start):
            lines = dedented(lines_of(document, document.rfind("\n", 0, start) + 1, end))
        else:
            return
        block = Passage(lines)
        yield from block.nested(markup.passages(block.text))


def _blanked(code: re.Match[str]) -> str:
    """Overwrite code with zeros. Its lines stay, since they may be inside a fence."""
    return re.sub(r"[^\s`~]", "0", code[0])


def _passage(pieces: list[Piece], anchors: set[str]) -> Passage:
    """Make a passage. A heading that a link points to must not be changed without the link."""
    passage = Passage(pieces)
    if anchors and re.sub(r"[^\w -]", "", passage.text.lower()).replace(" ", "-") in anchors:
        passage.room = FROZEN
    return passage


def _events(document: str) -> Iterator[tuple[str, Any, int, int]]:
    """Yield each event after any front matter: its kind, its content, its start and its end."""
    first = _FRONT_MATTER.match(document).end()  # type: ignore[union-attr]
    offsets = character_offsets((body := document[first:]).encode())
    for event, span in _parser().events_with_range(body):
        yield *_parts(event), first + offsets[span["start"]], first + offsets[span["end"]]


def _parts(variant: Any) -> tuple[str, Any]:
    """Split a variant of a Rust enum, which comes as a string or a dict, into name and content."""
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


@cache
def _parser() -> Any:
    import pyromark
    from pyromark import Options

    return pyromark.Markdown(
        options=Options.ENABLE_TABLES
        | Options.ENABLE_FOOTNOTES
        | Options.ENABLE_STRIKETHROUGH
        | Options.ENABLE_TASKLISTS
        | Options.ENABLE_GFM
        | Options.ENABLE_MATH
        | Options.ENABLE_WIKILINKS
    )
