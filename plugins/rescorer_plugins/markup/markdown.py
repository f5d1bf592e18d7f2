"""The prose of Markdown, by way of pulldown-cmark, which gives each event's range of bytes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from rescorer.plugin_api import OPAQUE, Markup, Passage, Piece
from rescorer_plugins.markup.excerpts import masked
from rescorer_plugins.markup.html import CODE_TAGS, TEXT_TAGS, Html
from rescorer_plugins.markup.syntax_trees import character_offsets

# The parser's option for front matter would also skip the text between two later `---` lines.
_FRONT_MATTER = re.compile(r"(?:(---|\+\+\+)[ \t\r]*\n(?:.*\n)*?(?:\1|\.\.\.)[ \t\r]*$)?", re.M)
# These start the paragraphs that are code to MDX, mkdocstrings and template engines.
_SCRIPTS = "import ", "export ", "::: ", "{%", "{{", "{/*", ">>> "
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
        skipped_until, in_code_tag = 0, False
        for kind, content, start, end in _events(document):
            if start < skipped_until:
                continue
            if kind in ("Start", "End"):
                tag, details = _parts(content)
                if tag not in _INLINE:
                    if pieces:
                        yield Passage(pieces)
                    pieces, in_code_tag = [], False
                is_script = tag == "Paragraph" and document.startswith(_SCRIPTS, start)
                if tag in ("CodeBlock", "HtmlBlock") or is_script:
                    skipped_until = end
                if tag == "HtmlBlock":
                    block = Passage([Piece(document[start:end], start)])
                    yield from block.nested(Html().passages(block.text))
                elif kind == "Start" and tag in _LINKS and details["link_type"] not in _OWN_TEXT:
                    skipped_until = end
                    pieces.append(Piece(OPAQUE, start))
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
