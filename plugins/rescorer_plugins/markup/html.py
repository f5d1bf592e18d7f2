"""The prose of HTML, by way of the standard library's parser."""

import re
from contextlib import suppress
from html import unescape
from html.parser import HTMLParser

from rescorer.plugin_api import OPAQUE, Markup, Passage, Piece

CODE_TAGS = frozenset("code kbd samp tt var math".split())
"""The inline elements that hold no prose."""
TEXT_TAGS = frozenset(
    "a abbr b big cite del dfn em font i ins mark q s small span strong sub sup time u wbr".split()
)
"""The inline elements whose text is part of the sentence around them."""
_NO_PROSE = CODE_TAGS | {"pre", "script", "style", "svg", "textarea", "xmp", "listing"}
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
_SELF_ENDING = "p", "li", "td", "dd"  # The next of its kind ends each of these.
_ENDS_ALL = *_SELF_ENDING, "ul", "ol", "tr", "div"  # These end such an element, or unclosed code.
# An apostrophe would end a value in single quotes, so only those in double quotes are read.
_PROSE_ATTRIBUTE = re.compile(r"""\s(?:alt|title|placeholder)\s*=\s*"([^"]*)\"""", re.IGNORECASE)
# The parser knows nothing of template engines, whose code may hold any character.
_TEMPLATE = re.compile(
    r"\{\{.{0,2000}?\}\}|\{([%#]).{0,2000}?\1\}|<([%?]).{0,2000}?\2>|<!\[[^>]*>", re.S
)


class Html(Markup):
    """The text of a web page, with its images' descriptions and without any template's code."""

    suffixes = ".html", ".htm", ".xhtml"
    aliases = ("htmldjango",)

    def passages(self, document: str) -> list[Passage]:
        reader = _Reader(_TEMPLATE.sub(_blanked, document))
        with suppress(AssertionError):  # The parser gives up at some malformed declarations.
            reader.feed(reader.document)
            reader.close()
        reader.end_passage()
        return reader.found


def _blanked(code: re.Match[str]) -> str:
    """Overwrite code with a placeholder of the same length."""
    return OPAQUE.ljust(len(code[0]), "0")


class _Reader(HTMLParser):
    def __init__(self, document: str) -> None:
        super().__init__(convert_charrefs=False)
        self.document, self.found = document, list[Passage]()
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", document))]
        self._pieces: list[Piece] = []
        self._skipped: list[str] = []
        """The open elements that hold no prose, innermost last."""

    def end_passage(self) -> None:
        if any(not piece.text.isspace() for piece in self._pieces):
            self.found.append(Passage(self._pieces))
        self._pieces = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _SELF_ENDING and self._skipped[-1:] == [tag]:
            self._skipped.pop()
        self._boundary(tag)
        if tag in _NO_PROSE or tag in self._skipped or _opts_out(tag, dict(attrs)):
            self._add(OPAQUE)
            self._skipped.append(tag)
        elif not self._skipped:
            for found in _PROSE_ATTRIBUTE.finditer(self.get_starttag_text() or ""):
                self.found.append(Passage([Piece(found[1], self._place() + found.start(1))]))

    def handle_endtag(self, tag: str) -> None:
        if tag in self._skipped:
            while self._skipped.pop() != tag:
                pass
        elif tag in _ENDS_ALL and {*self._skipped} <= {*CODE_TAGS, *_SELF_ENDING}:
            self._skipped.clear()
        self._boundary(tag)

    def handle_data(self, data: str) -> None:
        self._add(data)

    def handle_entityref(self, name: str) -> None:
        self._add(unescape(f"&{name};"))

    def handle_charref(self, name: str) -> None:
        self._add(unescape(f"&#{name[:10]};"))

    def _boundary(self, tag: str) -> None:
        if tag == "br":
            self._add("\n")
        elif tag not in TEXT_TAGS and tag not in CODE_TAGS:
            self.end_passage()

    def _add(self, text: str) -> None:
        if not self._skipped:
            self._pieces.append(Piece(text, self._place()))

    def _place(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column


def _opts_out(tag: str, attributes: dict[str, str | None]) -> bool:
    """Say whether an element that has an end tag is marked as no ordinary text."""
    is_marked = attributes.get("translate") == "no" or attributes.get("spellcheck") == "false"
    return is_marked and tag not in _VOID and tag not in ("html", "body")
