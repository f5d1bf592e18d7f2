"""The prose of HTML, by way of the standard library's parser."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from html.parser import HTMLParser
from typing import ClassVar

from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import FROZEN, OPAQUE, Passage, Piece
from rescorer_plugins.spelling.markup.code_lines import which_are_code
from rescorer_plugins.spelling.markup.doubts import with_names_frozen
from rescorer_plugins.spelling.markup.masking import MASK, Masked, between
from rescorer_plugins.spelling.markup.templates import FRONT_MATTER, TEMPLATE, mask_templates
from rescorer_plugins.spelling.markup.values import front_matter_values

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
# The `title` of a component may be anything, such as the name of a file.
_COMPONENT = re.compile(r"<(?:[A-Z]+[a-z]|\w+-)")
_FRONT_MATTER = re.compile(FRONT_MATTER, re.MULTILINE)
# These are expressions, and declarations at which the parser would give up.
_CODE = re.compile(r"\{[^{}<>\n]*+\}|<!\[[^<>]*+>")
_SCRIPT = re.compile(
    rf"{between('<script', '</script>')}|{TEMPLATE}|\{{[^{{}}]*+\}}|\A---(?s:.*?)\n---"
)
# The parser would stop at a character reference that has no number.
_NO_CHARACTER = re.compile(r"&(?=#)(?!#(?:[0-9]++|[xX][0-9a-fA-F]++)(?![a-fA-F]))")


class Html(Markup):
    """The text of a web page, with its images' descriptions and without any template's code."""

    suffixes: ClassVar[Sequence[str]] = ".html", ".htm", ".xhtml"
    aliases: ClassVar[Sequence[str]] = ("htmldjango",)

    def passages(self, document: str) -> Iterator[Passage]:
        page = Masked(document)
        if front_matter := _FRONT_MATTER.match(document):
            page.write([(*front_matter.span(), "")])
        mask_templates(page)
        page.hide_matches(_CODE)
        yield from with_names_frozen(front_matter_values(document))
        yield from with_names_frozen(page.restored(html_passages(page.text)))


class Template(Html):
    """The text of a page's template or component, such as ERB, Jinja, Twig, Vue or Svelte."""

    suffixes = tuple(
        ".astro .cshtml .eex .ejs .erb .gohtml .handlebars .hbs .heex .j2 .jinja .jinja2 .liquid "
        ".mustache .njk .razor .svelte .tmpl .twig .vue".split()
    )
    aliases = ()

    def passages(self, document: str) -> Iterator[Passage]:
        """A template may as well make code, so only the text between two tags may be fixed."""
        for passage in super().passages(document):
            start = passage.pieces[0].start
            is_in_element = document.endswith((">", '"'), 0, start)
            is_prose = is_in_element and not any(which_are_code(passage.text.strip().split("\n")))
            yield passage if is_prose else Passage(passage.pieces, FROZEN)

    def source_code(self, document: str) -> str:
        return "\n".join(found[0] for found in _SCRIPT.finditer(document))


def html_passages(text: str) -> list[Passage]:
    reader = _Reader(text)
    # The parser is not closed, since it would then search to the end from each unfinished tag.
    with suppress(AssertionError):  # It gives up at some malformed declarations.
        reader.feed(_NO_CHARACTER.sub(MASK, text) + "<p>")
    reader.end_passage()
    return reader.found


class _Reader(HTMLParser):
    def __init__(self, document: str) -> None:
        super().__init__(convert_charrefs=False)
        self.found = list[Passage]()
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", document))]
        self._pieces: list[Piece] = []
        self._skipped: list[str] = []
        """The open elements that hold no prose, innermost last."""
        self._skipped_counts = Counter[str]()

    def end_passage(self) -> None:
        if any(not piece.text.isspace() for piece in self._pieces):
            self.found.append(Passage(self._pieces))
        self._pieces = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _SELF_ENDING and self._skipped[-1:] == [tag]:
            self._close(tag)
        self._boundary(tag)
        if tag in _NO_PROSE or tag in self._skipped_counts or _opts_out(tag, dict(attrs)):
            self._add(OPAQUE)
            self._skipped.append(tag)
            self._skipped_counts[tag] += 1
        elif not self._skipped:
            text = self.get_starttag_text() or ""
            room = FROZEN if _COMPONENT.match(text) else None
            for found in _PROSE_ATTRIBUTE.finditer(text):
                self.found.append(Passage([Piece(found[1], self._place() + found.start(1))], room))

    def handle_endtag(self, tag: str) -> None:
        if tag in self._skipped_counts:
            self._close(tag)
        elif tag in _ENDS_ALL and self._skipped_counts.keys() <= {*CODE_TAGS, *_SELF_ENDING}:
            self._skipped.clear()
            self._skipped_counts.clear()
        self._boundary(tag)

    def handle_data(self, data: str) -> None:
        self._add(data)

    def handle_entityref(self, name: str) -> None:
        self._add(unescape(f"&{name};"))

    def handle_charref(self, name: str) -> None:
        self._add(unescape(f"&#{name[:10]};"))

    def _close(self, tag: str) -> None:
        """Close the innermost skipped element with this name, and those inside it."""
        closed = [self._skipped.pop()]
        while closed[-1] != tag:
            closed.append(self._skipped.pop())
        self._skipped_counts -= Counter(closed)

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
