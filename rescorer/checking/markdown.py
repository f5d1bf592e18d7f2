"""The prose of Markdown, by way of pulldown-cmark, which gives each event's range of bytes."""

import re
from collections.abc import Iterator
from typing import Any

from pyromark import Markdown, Options

from rescorer.checking.passages import OPAQUE, Passage, Piece

_PARSER = Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_GFM
    | Options.ENABLE_MATH
    | Options.ENABLE_WIKILINKS
)
# The parser's option for front matter would also skip the text between two later `---` lines.
_FRONT_MATTER = re.compile(
    r"\ufeff?(?:(---|\+\+\+)[ \t\r]*\n(?:.*\n)*?(?:\1|\.\.\.)[ \t\r]*$)?", re.MULTILINE
)
_MDX_SCRIPT = b"import ", b"export "
_LINKS = "Link", "Image"
_INLINE = "Emphasis", "Strong", "Strikethrough", *_LINKS
_OWN_TEXT = "Inline", "Reference"  # In other links, the text is also the target.
_CODE_TAG = re.compile(r"<(/?)(?:code|kbd|samp|tt|var)\b", re.IGNORECASE)
_STANDS_FOR = {
    "Code": OPAQUE,
    "InlineMath": OPAQUE,
    "DisplayMath": OPAQUE,
    "SoftBreak": "\n",
    "HardBreak": "\n",
}


def markdown_passages(document: str) -> Iterator[Passage]:
    """Yield a passage for each paragraph, heading, list item and table cell."""
    pieces: list[Piece] = []
    skipped_until, in_code_tag = 0, False
    # The parser counts bytes of the body, but pieces count code points of the document.
    # `place` and `byte_place` are the same position in those two units.
    place = _FRONT_MATTER.match(document).end()  # type: ignore[union-attr]
    byte_place = 0
    body = document[place:]
    data = body.encode()
    for event, span in _PARSER.events_with_range(body):
        kind, content = _parts(event)
        text = ""
        if span["start"] < skipped_until:
            continue
        if kind in ("Start", "End"):
            tag, details = _parts(content)
            if tag not in _INLINE:
                if pieces:
                    yield Passage(pieces)
                pieces, in_code_tag = [], False
            is_script = tag == "Paragraph" and data.startswith(_MDX_SCRIPT, span["start"])
            if tag in ("CodeBlock", "HtmlBlock") or is_script:
                skipped_until = span["end"]
            elif kind == "Start" and tag in _LINKS and details["link_type"] not in _OWN_TEXT:
                skipped_until, text = span["end"], OPAQUE
        elif kind == "InlineHtml":
            if code := _CODE_TAG.match(content):
                in_code_tag = not code[1]
            text = OPAQUE if code else "\n" * content.lower().startswith("<br")
        elif not in_code_tag:
            text = content if kind == "Text" else _STANDS_FOR.get(kind, "")
        if text:
            place += len(data[byte_place : span["start"]].decode())
            byte_place = span["start"]
            pieces.append(Piece(text, place))


def _parts(variant: Any) -> tuple[str, Any]:
    """Split a variant of a Rust enum, which comes as a string or a dict, into name and content."""
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))
