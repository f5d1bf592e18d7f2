"""The prose of Markdown, by way of pulldown-cmark, which gives each event's range of bytes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, NamedTuple

from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import FROZEN, OPAQUE, Passage, Piece
from rescorer_plugins.spelling.markup.dialects import mask_dialects
from rescorer_plugins.spelling.markup.doubts import with_names_frozen
from rescorer_plugins.spelling.markup.excerpts import dedented, lines_of
from rescorer_plugins.spelling.markup.html import CODE_TAGS, TEXT_TAGS, html_passages
from rescorer_plugins.spelling.markup.masking import MASK
from rescorer_plugins.spelling.markup.syntax_trees import character_offsets
from rescorer_plugins.spelling.markup.values import front_matter_values

# The parser returns all of its events at once, and they take up to 500 bytes for each character.
_WINDOW = 100_000
_SCRIPT = "import ", "export ", ">>> "
_ADMONITIONS = "!!! ", "??? ", "???+ ", '=== "', '===! "', '===+ "'
_ANCHOR = re.compile(r"#([\w-]+)")
_NOT_IN_ANCHOR = re.compile(r"\]\([^()]*\)|[\W_]")
_LINKS = "Link", "Image"
_INLINE = "Emphasis", "Strong", "Strikethrough", *_LINKS
_TAG = re.compile(r"<(/?)([\w-]*)")
_STANDS_FOR = {
    "Code": OPAQUE,
    "InlineMath": OPAQUE,
    "DisplayMath": OPAQUE,
    "SoftBreak": "\n",
    "HardBreak": "\n",
}


class _Event(NamedTuple):
    kind: str
    content: Any
    start: int
    end: int


class Markdown(Markup):
    """CommonMark with GitHub's extensions, and the HTML inside it."""

    suffixes: ClassVar[tuple[str, ...]] = (
        ".md",
        ".markdown",
        ".mdown",
        ".mkd",
        ".qmd",
        ".rmd",
        ".cheatmd",
        ".livemd",
    )
    aliases: ClassVar[tuple[str, ...]] = "gfm", "quarto", "rmd"
    indenting_blocks: ClassVar[tuple[str, ...]] = _ADMONITIONS
    """The starts of the blocks below which indented text is prose."""

    def passages(self, document: str) -> Iterator[Passage]:
        page = mask_dialects(document)
        yield from with_names_frozen(front_matter_values(document))
        yield from with_names_frozen(page.restored(self._read(page.text, document)))

    def _read(self, text: str, original: str) -> Iterator[Passage]:
        """Read a masked text."""
        pieces: list[Piece] = []
        skipped_until, in_code_tag, previous = 0, False, ""
        anchors = {*map(_anchor, _ANCHOR.findall(original))}
        for kind, content, start, end in _events(text):
            if start < skipped_until:
                continue
            tag, details = _parts(content) if kind in ("Start", "End") else _parts("")
            if tag in _INLINE:
                # The text of any other link is also its target.
                if kind == "Start" and tag in _LINKS and details["link_type"] != "Inline":
                    skipped_until = end
                    pieces.append(Piece(OPAQUE, start))
            elif tag:
                if pieces:
                    # A heading that a link points to must not be changed without the link.
                    is_linked = tag == "Heading" and _anchor(original[start:end]) in anchors
                    yield Passage(pieces, FROZEN if is_linked else None)
                pieces, in_code_tag = [], False
                if tag == "HtmlBlock":
                    block = Passage([Piece(text[start:end], start)])
                    yield from block.nested(html_passages(block.text))
                elif details == "Indented":
                    yield from self._indented(text, start, end, previous)
                is_script = tag == "Paragraph" and text.startswith(_SCRIPT, start)
                if is_script or tag in ("CodeBlock", "HtmlBlock"):
                    skipped_until = end
                previous = text[start : start + 10]
            elif kind == "InlineHtml":
                is_closing, name = _TAG.findall(content.lower())[0]
                if name in CODE_TAGS:
                    in_code_tag = not is_closing
                if name and name not in TEXT_TAGS:  # This may also be a placeholder, as in <path>.
                    pieces.append(Piece("\n" if name == "br" else OPAQUE, start))
            elif kind == "Text" and not in_code_tag:
                # A template's tag on a line of its own is no part of the sentence below it.
                if pieces or content.strip(MASK) or not text.startswith(("\n", "\r"), end):
                    pieces.append(Piece(content, start))
            elif kind in _STANDS_FOR and not in_code_tag:
                pieces.append(Piece(_STANDS_FOR[kind], start))

    def _indented(self, text: str, start: int, end: int, previous: str) -> Iterator[Passage]:
        """Read indented code, if the start of the previous block shows that it may be prose."""
        if previous.startswith(self.indenting_blocks):
            first = text.rfind("\n", 0, start) + 1
            block = Passage(dedented(lines_of(text, first, end)))
            if len(block.text) < end - first:
                yield from block.nested(self._read(block.text, block.text))


class Mdx(Markdown):
    """MDX, in which the text inside an element may be indented."""

    suffixes, aliases = (".mdx",), ()
    indenting_blocks = *_ADMONITIONS, "<"


def _anchor(heading: str) -> str:
    """Reduce a heading or an anchor to its letters, which every generator's slugs keep."""
    return _NOT_IN_ANCHOR.sub("", heading.lower()).strip("0123456789")


def _events(text: str) -> Iterator[_Event]:
    """Parse a text in windows, each of which starts at the last block of the one before."""
    first, length = 0, _WINDOW
    while True:
        window = text[first : first + length]
        offsets = character_offsets(window.encode())
        events = [
            _Event(*_parts(event), first + offsets[span["start"]], first + offsets[span["end"]])
            for event, span in _parser().events_with_range(window)
        ]
        if first + length >= len(text):
            yield from events
            return
        if cut := _last_cut(text, events, first):
            yield from events[:cut]
            first, length = events[cut].start, _WINDOW
        else:
            length *= 2


def _last_cut(text: str, events: list[_Event], first: int) -> int:
    """Find the event at which the next window should start, or return 0 if there is none.

    That is the last block that starts a line. Within a long paragraph it is the last line, and
    within a long line the last words.
    """
    cut, best, in_code = 0, (False, False, first), False
    for n, (kind, content, start, _) in enumerate(events):
        tag = _parts(content)[0] if kind in ("Start", "End") else ""
        in_code = kind == "Start" if tag == "CodeBlock" else in_code
        starts_line = text[start - 1] == "\n"
        is_block = kind == "Start" and tag not in _INLINE and starts_line
        rank = is_block, starts_line, start
        if start > first and (is_block or (kind == "Text" and not in_code)) and rank > best:
            cut, best = n, rank
    return cut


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
    )
