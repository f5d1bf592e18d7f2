"""The prose of reStructuredText, with the directives and roles of Sphinx.

Its blocks follow from indentation alone, so they are read here line by line. docutils keeps no
offsets, and refuses much of what docstrings hold.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import FROZEN, OPAQUE, Passage, Piece
from rescorer_plugins.spelling.markup.doubts import with_names_frozen
from rescorer_plugins.spelling.markup.excerpts import (
    dedented,
    indentation,
    normal_label,
    tail,
    unhung,
)
from rescorer_plugins.spelling.markup.names import ADMONITION, CONTAINER
from rescorer_plugins.spelling.markup.templates import TEMPLATE

_MOST_NESTED = 100
_LINE = re.compile(r"(?>[ \t\r]*+\n)++|.+\n?")  # A run of blank lines counts as one.
# Each of these starts a block, which takes the indented lines below it.
_MARKER = re.compile(
    r"""
    (?: (?P<item> [-+*•‣⁃] | \(?(?:\d+|\#|[a-zA-Z]|[ivxIVX]+)\) | (?:\d+|\#|[a-z]|[ivx]+)\. )
      | \| (?!.*\|\s*$)
      | : (?P<field> [^\s:`]++ ) [^:`\n]*+ :
      | \.\. [ ]++ (?: (?P<directive> \w[\w:+.-]*? ) [ ]? :: | \[ [^\s\]]+ \] )
      | (?P<comment> \.\. | __ )
      | --?\w[\w-]*+ (?:[ =][\w<>-]++)? (?>,[ ]--?\w[\w-]*+(?:[ =][\w<>-]++)?)*+ (?=[ ]{2}|\s*$)
    ) (?:[ \t]++|(?=\s*$))
    """,
    re.VERBOSE,
)
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1++\s*$")
_TABLE_BORDER = re.compile(r"=+(?: +=+)+\s*$")
_NOT_PROSE = re.compile(r"\+[-=]{2}|\| .*\|\s*$|>>>|\$ |\.\. ")
_OPTION = re.compile(r"\s*:[\w-]+:(?:\s|$)")
_NAME_OF_CODE = re.compile(r"[\w.*]+(, [\w*]+)*( \(.*\))?:?|.* : .*|.*::")
_CODE_FIELD = re.compile(
    r"name|class|r?type|vartype|authors?|copyright|license|\w*depth|source\w*|meta", re.I
)
_PROSE_FIELD = re.compile(
    r"param(eter)?s?|arg(ument)?s?|key(word)?|kwarg|[ic]?var|returns?|yields?|raises?|except(ion)?"
    r"|abstract|description|summary|synopsis|note|warning",
    re.IGNORECASE,
)
_ROLE = r":[\w.+-]++(?::[\w.+-]++){0,3}:"
_INLINE = re.compile(
    rf"""
      ``(?>[^`]|`(?!`))++``+
    | (?<![\w`]) (?P<role>{_ROLE}|_)? ` (?P<text>[^`]++) ` (?P<suffix>{_ROLE}|__?)?
    | (?<![\w*\\]) (?P<stars>\*\*?) (?P<stressed>[^\s*][^*]*+) (?<!\s) (?P=stars) (?!\w)
    | (?<![\w|]) \| [^\s|][^|]*+ (?<!\s) \| _{{0,2}}
    | \[ [^\s\[\]]++ \]_ | (?<![\w.+-]) [\w.+-]++ (?<=[^\W_]_)
    | (?<![\w+.-]) [a-z]++:// [^\s<>]*[\w/]
    | (?-x:{TEMPLATE})
    """,
    re.VERBOSE,
)
_TITLE_THEN_TARGET = re.compile(r"([^<]*[^\s<])\s+<[^<>]*>")
_REFERENCE = re.compile(
    r"(?:(?<=:term:)|(?<=:ref:)|(?=`[^`<]+`_))`([^`<]+)`|<([^<>`]+)_>`|\b(\w+)_\b"
)


class ReStructuredText(Markup):
    """reStructuredText, with the directives and roles of Sphinx."""

    suffixes = ".rst", ".rest"
    aliases = ("restructuredtext",)

    def passages(self, document: str) -> Iterator[Passage]:
        targets = {normal_label("".join(names)) for names in _REFERENCE.findall(document)}
        lines = [Piece(line[0], line.start()) for line in _LINE.finditer(document)]
        for passage in with_names_frozen(_blocks(lines, 0)):
            # A fix to a title, a term or a link's text would break the references to it.
            texts = passage.text, *(piece.text for piece in passage.pieces)
            if targets and not targets.isdisjoint(map(normal_label, texts)):
                passage.room = FROZEN
            yield passage


def _blocks(lines: list[Piece], depth: int) -> Iterator[Passage]:
    """Read the lines of a document, or of a block without its indentation."""
    if depth > _MOST_NESTED:
        raise RescorerError("its markup is nested too deeply. Add it to `exclude`.")
    end, is_literal = 0, False
    while (n := _end(lines, end, _is_blank)) < len(lines):
        line, follows_colons, is_literal = lines[n], is_literal, False
        if indentation(line):
            end = _end(lines, n, _is_inside)
            if not follows_colons:
                yield from _blocks(dedented(lines[n:end]), depth + 1)
        elif follows_colons and end == 1:
            return  # All the rest is a literal block, whose indentation a docstring has lost.
        elif follows_colons and not (line.text[0].isalnum() or _MARKER.match(line.text)):
            end = _end(lines, n, _is_filled)
        elif _TABLE_BORDER.match(line.text):
            end = _table_end(lines, n)
        elif underline := _underline(lines, n):
            end = n + 2
            # A title that outgrows its underline is no longer a title.
            yield _inline([line], max(len(underline) - len(line.text.rstrip()), 0))
        elif marker := _MARKER.match(line.text):
            end = _end(lines, n + 1, _is_inside)
            yield from _marked(marker, [tail(line, marker.end()), *lines[n + 1 : end]], depth + 1)
        elif _ADORNMENT.match(line.text) and line.text.strip() != "::":
            end = n + 1
            if (underline := _underline(lines, end)) and indentation(lines[end]):
                yield _inline([lines[end]], max(len(underline) - len(lines[end].text.rstrip()), 0))
                end += 2
        elif _NOT_PROSE.match(line.text):
            end = _end(lines, n, _is_filled)
        else:
            is_alone = not n and line.text.rstrip().endswith("::")
            end = n + 1 if is_alone else _end(lines, n + 1, _continues_paragraph)
            is_literal = lines[end - 1].text.rstrip().endswith("::")
            is_term = (
                end == n + 1 < len(lines) and _is_filled(lines[end]) and _is_inside(lines[end])
            )
            if not (is_term and _NAME_OF_CODE.fullmatch(line.text.rstrip())):
                yield _inline(lines[n:end])


def _end(lines: list[Piece], n: int, belongs: Callable[[Piece], bool]) -> int:
    """Return the number of the first line from `n` on that does not belong."""
    while n < len(lines) and belongs(lines[n]):
        n += 1
    return n


def _is_blank(line: Piece) -> bool:
    return not line.text.strip()


def _is_filled(line: Piece) -> bool:
    return not _is_blank(line)


def _is_inside(line: Piece) -> bool:
    return line.text.startswith((" ", "\t")) or _is_blank(line)


def _continues_paragraph(line: Piece) -> bool:
    """Docstrings often lack the blank line before a list, some fields or an example."""
    marker = _MARKER.match(line.text)
    starts_block = marker and (marker["field"] or line.text.startswith(("- ", "* ", ".. ")))
    is_code = _NOT_PROSE.match(line.text) or _TABLE_BORDER.match(line.text)
    return not (_is_inside(line) or starts_block or is_code)


def _underline(lines: list[Piece], n: int) -> str:
    """Return the underline of a line, if it is a title."""
    if n + 1 >= len(lines) or _is_blank(lines[n]) or _ADORNMENT.match(lines[n].text):
        return ""
    below = lines[n + 1].text.rstrip()
    return below if len(below) > len("::") and _ADORNMENT.match(below) else ""


def _table_end(lines: list[Piece], first: int) -> int:
    """A simple table ends at its second border, or at its third if a row follows the second."""
    ends = (n + 1 for n in range(first + 1, len(lines)) if _TABLE_BORDER.match(lines[n].text))
    end = next(ends, None) or _end(lines, first, _is_filled)
    return next(ends, end) if end < len(lines) and _is_filled(lines[end]) else end


def _marked(marker: re.Match[str], lines: list[Piece], depth: int) -> Iterable[Passage]:
    """Read what follows a marker."""
    if marker["comment"] or _CODE_FIELD.fullmatch(marker["field"] or ""):
        return ()
    if marker["directive"]:
        return _directive(marker["directive"].lower(), unhung(lines), depth)
    if marker["item"]:
        rest = [tail(line, min(indentation(line), marker.end())) for line in lines[1:]]
        return _blocks([lines[0], *rest], depth)
    body = _blocks(unhung(lines), depth)
    return (
        _frozen(body) if marker["field"] and not _PROSE_FIELD.fullmatch(marker["field"]) else body
    )


def _directive(name: str, lines: list[Piece], depth: int) -> Iterator[Passage]:
    """Read a directive that is known to hold prose, without its options."""
    content = _end(lines, 1, _is_filled)
    if ADMONITION.fullmatch(name):
        options = _end(lines, 0, lambda line: not _OPTION.match(line.text))
        yield from _blocks(lines[: min(options, content)] + lines[content:], depth)
    elif name == "glossary":  # Other files refer to its terms.
        body = dedented(lines[content:])
        terms = {line.start for line in body if not indentation(line)}
        for passage in _blocks(body, depth):
            yield from _frozen([passage]) if passage.pieces[0].start in terms else [passage]
    elif CONTAINER.fullmatch(name):
        yield from _blocks(dedented(lines[content:]), depth)


def _frozen(passages: Iterable[Passage]) -> Iterator[Passage]:
    return (Passage(passage.pieces, FROZEN) for passage in passages)


def _inline(lines: list[Piece], room: int | None = None) -> Passage:
    """Make the passage of some lines, with placeholders for their inline code."""
    block = Passage(lines)
    text = block.text.rstrip()
    pieces = _pieces(text, 0, len(text) - text.endswith("::"))
    return next(block.nested([Passage(pieces, room)]))


def _pieces(text: str, done: int, end: int) -> Iterator[Piece]:
    for found in _INLINE.finditer(text, done, end):
        yield Piece(text[done : found.start()], done)
        is_link = found["suffix"] in ("_", "__") or found["role"] in (":ref:", ":doc:", ":term:")
        if found["stressed"]:
            yield from _pieces(text, *found.span("stressed"))
        elif is_link and (link := _TITLE_THEN_TARGET.fullmatch(found["text"])):
            yield Piece(link[1], found.start("text"))
        else:
            yield Piece(OPAQUE, found.start())
        done = found.end()
    yield Piece(text[done:end], done)
