"""The prose of reStructuredText, with the directives and roles of Sphinx."""

import re
from collections.abc import Iterator
from typing import Any

from rescorer.plugin_api import FROZEN, OPAQUE, Markup, Passage, Piece
from rescorer_plugins.markup.excerpts import body_of, dedented, lines_of
from rescorer_plugins.markup.syntax_trees import SyntaxTree

# All of the body of these directives is prose, from the line of their name on.
_ADMONITIONS = frozenset(
    """admonition attention caution centered danger deprecated error hint important note rubric
    seealso sidebar tip todo topic versionadded versionchanged versionremoved warning""".split()
)
# The arguments of these are code, and only their content is prose. Other directives are skipped.
_CONTAINERS = re.compile(
    r"""(auto)?(attribute|class|data|decorator|exception|function|method|module|property)
    |classmethod|staticmethod|compound|confval|container|describe|dropdown|envvar|epigraph|figure
    |glossary|highlights|hlist|list-table|object|only|option|cmdoption|pull-quote|(group-)?tabs?
    |tab-(set|item)|(py|c|cpp|js|rst|http|std):\w+""",
    re.VERBOSE,
)
_BLOCKS = frozenset(
    """document section block_quote bullet_list enumerated_list list_item body definition_list
    definition field_list field field_body line_block footnote citation""".split()
)
_PROSE = frozenset({"paragraph", "title", "term", "line", "attribution"})
_OPTION = re.compile(r"\A(?:[ \t]*:[\w-]+:(?:[ \t].*)?\r?\n)*")
_TITLE_THEN_TARGET = re.compile(r"(?::(?:ref|doc|term):)?`([^`<]*?)\s+<[^`]*>`_{0,2}")
_ADORNMENT = re.compile(r"[ \t\r]*\n[ \t]*(\S*)")
# The grammar takes tables for paragraphs, and code that is quoted with no blank line for a list.
_NOT_PROSE = re.compile(r"^[ \t]*(\+[-=]{2}|\| .*\|\s*$|=+ +=+|>>> |\.\. |\$ )", re.MULTILINE)
_SIMPLE_TABLE = re.compile(r"^( *=+(?: +=+)+) *\r?\n(?:.*\n){1,1000}?\1 *\r?\n(?![ \t]*\S)", re.M)
_NAME_OF_CODE = re.compile(r"[\w.*]+(, [\w*]+)*( \(.*\))?:?|.* : .*|.*::")
_CODE_FIELD = re.compile(
    r"name|class|r?type|vartype|authors?|copyright|license|\w*depth|source\w*", re.I
)
_REFERENCE = re.compile(r"(?:(?<=:term:)|(?=`[^`<]+`_))`([^`<]+)`")
_MOST_NESTED = 20


class ReStructuredText(Markup):
    """reStructuredText, with the directives and roles of Sphinx."""

    suffixes = ".rst", ".rest"
    aliases = ("restructuredtext",)

    def passages(self, document: str) -> Iterator[Passage]:
        targets = {_normal(name) for name in _REFERENCE.findall(document)}
        for passage in _passages(_SIMPLE_TABLE.sub(_blanked, document + "\n"), _MOST_NESTED):
            # A fix to a title, a term or a link's text would break the references to it.
            if targets and any(_normal(piece.text) in targets for piece in passage.pieces):
                passage.room = FROZEN
            yield passage


def _normal(name: str) -> str:
    return " ".join(name.lower().split())


def _blanked(table: re.Match[str]) -> str:
    return re.sub(r"\S", " ", table[0])


def _passages(text: str, depth: int) -> Iterator[Passage]:
    tree = SyntaxTree("tree_sitter_rst:language", text)
    waiting = [tree.root]
    while waiting:
        node = waiting.pop()
        if node.type in _PROSE:
            yield from _prose(tree, node)
        elif node.type == "directive" and depth and (content := _content(tree, node)):
            yield from content.nested(_passages(content.text + "\n", depth - 1))
        elif (node.type in _BLOCKS or node.is_error) and not _holds_code(tree, node):
            waiting += reversed(node.named_children)


def _holds_code(tree: SyntaxTree, node: Any) -> bool:
    """Say whether a node is a field such as `:rtype:`, or indented text that `::` introduces."""
    if node.type == "field":
        return bool(_CODE_FIELD.fullmatch(tree.text_of(node.named_children[0]).split(" ")[0]))
    if node.type in ("definition", "block_quote"):
        start, _ = tree.span(node)
        return tree.text[max(start - 200, 0) : start].rstrip().endswith("::")
    return False


def _content(tree: SyntaxTree, directive: Any) -> Passage | None:
    """Cut out the part of a directive that is itself reStructuredText, if it has any."""
    name, body = map(directive.child_by_field_name, ("name", "body"))
    if not (name and body):
        return None
    kind, (start, end) = tree.text_of(name).lower(), tree.span(body)
    if kind in _ADMONITIONS:
        return body_of(tree.text, start, end)
    content = next((child for child in body.named_children if child.type == "content"), None)
    if not (content and _CONTAINERS.fullmatch(kind)):
        return None
    start = tree.text.rfind("\n", 0, tree.span(content)[0]) + 1
    start += len(_OPTION.match(tree.text[start:end])[0])  # type: ignore[index]
    return Passage(dedented(lines_of(tree.text, start, end)))


def _prose(tree: SyntaxTree, node: Any) -> Iterator[Passage]:
    """Yield the passage of a node that holds inline markup, unless it is a table or code."""
    text, (start, end) = tree.text, tree.span(node)
    children = node.named_children
    if children and children[-1].type == "literal_block":
        end = tree.span(children.pop())[0]
    own = text[start:end]
    if _NOT_PROSE.search(own) or (node.type == "term" and _NAME_OF_CODE.fullmatch(own)):
        return
    pieces, done = list[Piece](), start
    for child in children:
        first, last = tree.span(child)
        pieces += Piece(text[done:first], done), _inline(child.type, text[first:last], first)
        done = last
    pieces.append(Piece(text[done:end].rstrip().removesuffix(":"), done))
    # A title that outgrows its underline is no longer a title.
    underline = _ADORNMENT.match(text, end) if node.type == "title" else None
    yield Passage(pieces, len(underline[1]) - len(own) if underline else None)


def _inline(kind: str, text: str, start: int) -> Piece:
    """Return the prose of some inline markup, or else a placeholder."""
    if kind in ("emphasis", "strong"):
        stars = 1 if kind == "emphasis" else 2
        return Piece(text[stars:-stars], start + stars)
    if link := _TITLE_THEN_TARGET.fullmatch(text):
        return Piece(link[1], start + link.start(1))
    return Piece(OPAQUE, start)
