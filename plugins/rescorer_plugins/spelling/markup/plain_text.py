"""The markup of a document that has none."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from rescorer.plugins.contracts.markup import FROZEN, Markup, Passage, Piece
from rescorer.plugins.markups import markup_named
from rescorer.plugins.registry import registry
from rescorer.text.sentences import PARAGRAPH
from rescorer_plugins.spelling.markup.code_fences import without_code
from rescorer_plugins.spelling.markup.code_lines import which_are_code
from rescorer_plugins.spelling.markup.lexers import lexed_as

_INTRODUCES_CODE = re.compile(r"::\s*\Z|\A\.\. \w*code[\w-]*::")


class PlainText(Markup):
    name = "text"

    def passages(self, document: str) -> Iterator[Passage]:
        """Yield the paragraphs, without fenced code or the indented code that `::` introduces."""
        in_code = False
        for paragraph in PARAGRAPH.finditer(without_code(document)):
            start = paragraph.start()
            margin = document[document.rfind("\n", 0, start) + 1 : start]
            if not (in_code and margin):
                yield from _with_code_frozen(margin, paragraph[0], start)
                in_code = bool(_INTRODUCES_CODE.search(paragraph[0]))


def _with_code_frozen(margin: str, paragraph: str, start: int) -> Iterator[Passage]:
    """Cut a paragraph into runs of prose and runs of what looks like code."""
    first, *others = lines = paragraph.split("\n")
    kinds = which_are_code([margin + first, *others])
    for is_code, run in groupby(zip(kinds, lines, strict=True), itemgetter(0)):
        text = "\n".join(line for _, line in run)
        yield Passage([Piece(text, start)], FROZEN if is_code else None)
        start += len(text) + 1


class UnsureText(PlainText):
    """A file of an unknown kind that reads as prose. It may yet be code, so nothing is fixed."""

    name = "unsure text"

    def passages(self, document: str) -> Iterator[Passage]:
        return (Passage(each.pieces, FROZEN) for each in super().passages(document))


class UnknownCode(Markup):
    """A file of an unknown kind that does not read as prose."""

    name = "unknown"

    def passages(self, document: str) -> Iterator[Passage]:
        return iter(())

    def source_code(self, document: str) -> str:
        return document if document.startswith("#!") else ""


PLAIN_TEXT, UNSURE_TEXT, UNKNOWN_CODE = PlainText(), UnsureText(), UnknownCode()


def choose_markup(name: str | None) -> Markup | None:
    """Return the markup that a user asks for, if any, and refuse a name that none has."""
    if not name:
        return None
    if name.lower() == PLAIN_TEXT.name:
        return PLAIN_TEXT
    return markup_named(name.lower()) or lexed_as(name.lower()) or registry().create("markup", name)
