"""Jupyter notebooks. The JSON is parsed with its positions, so that a fix changes no other byte."""

import json
import re
from collections.abc import Iterator
from typing import Any

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import FROZEN, Passage, Piece
from rescorer.plugins.markups import markup_named
from rescorer_plugins.spelling.markup.syntax_trees import SyntaxTree

_RUN = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\.|[^\\]+")
_MAGIC = re.compile(
    r"^[ \t]*+(?:(?:[\w.,()\[\] ]++=[ \t]*)?(?:!(?!=)|%\w)"
    r"|(?:cd|ls|cat|cp|mv|rm|mkdir|pip|conda|run) +[^\s=])(?:.*\\\r?\n)*.*",
    re.MULTILINE,
)
_IN_MAGIC = re.compile(r"(\"{3}|'{3})|\S")
_SURROGATE = re.compile("[\0\ud800-\udfff]")


class Notebook(Markup):
    """The Markdown cells of a Jupyter notebook, and the comments of its code. Outputs are left."""

    suffixes = (".ipynb",)

    def source_code(self, document: str) -> str:
        kernel = markup_named(_kernel_language(document))
        cells = (cell for cell in json.loads(document)["cells"] if cell["cell_type"] == "code")
        code = "\n".join("".join(cell["source"]) for cell in cells)
        return (kernel and kernel.source_code(code)) or code

    def passages(self, document: str) -> Iterator[Passage]:
        kernel = _kernel_language(document)
        tree, cells = _cells(document)
        for cell in cells:
            kind = json.loads(tree.text_of(cell["cell_type"]))
            if markup := markup_named(kernel if kind == "code" else "markdown"):
                strings = cell["source"].named_children if _is_list(cell) else [cell["source"]]
                source = Passage(piece for each in strings for piece in _unescaped(tree, each))
                text = _without_magics(source.text) if kind == "code" else source.text
                for passage in source.nested(markup.passages(text)):
                    # A raw cell may be in any markup.
                    yield Passage(passage.pieces, FROZEN) if kind == "raw" else passage

    def unread(self, document: str) -> Iterator[tuple[int, int]]:
        """Yield all that lies between the sources of the cells."""
        tree, cells = _cells(document)
        ends = [0, *(end for cell in cells for end in tree.span(cell["source"])), len(document)]
        return zip(ends[::2], ends[1::2], strict=True)


def _cells(document: str) -> tuple[SyntaxTree, list[dict[str, Any]]]:
    tree = SyntaxTree("tree_sitter_json:language", document)
    cells = _members(tree, tree.root.named_children[0])["cells"]
    return tree, [_members(tree, each) for each in cells.named_children]


def _without_magics(code: str) -> str:
    """Overwrite what IPython hands to a shell or a magic, in which `#` starts no comment."""
    if code.lstrip().startswith("%%"):  # The whole cell is in some other language.
        return ""
    # Such a line may really be the last of a long string, so its triple quotes must stay.
    return _MAGIC.sub(lambda line: _IN_MAGIC.sub(lambda part: part[1] or "0", line[0]), code)


def _kernel_language(document: str) -> str:
    """Return the language of a notebook's code, and refuse a file that is no notebook."""
    try:
        notebook = json.loads(document)
        for cell in notebook["cells"]:
            "".join([cell["cell_type"], *cell["source"]])
        metadata = notebook.get("metadata", {})
        named = metadata.get("language_info", {}).get("name")
        return str(named or metadata.get("kernelspec", {}).get("language", "python")).lower()
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = error if isinstance(error, ValueError) else "it has no cells of version 4"
        raise RescorerError(
            f"not a notebook: {cause}. Save it again with Jupyter, or add it to `exclude`."
        ) from error


def _members(tree: SyntaxTree, node: Any) -> dict[str, Any]:
    """Return the nodes of an object's values, by their keys."""
    pairs = (pair.named_children for pair in node.named_children if pair.type == "pair")
    return {json.loads(tree.text_of(key)): value for key, *_, value in pairs}


def _is_list(cell: dict[str, Any]) -> bool:
    return cell["source"].type == "array"


def _unescaped(tree: SyntaxTree, string: Any) -> Iterator[Piece]:
    start, end = tree.span(string)
    for run in _RUN.finditer(tree.text, start + 1, end - 1):
        text = _SURROGATE.sub("?", json.loads(f'"{run[0]}"')) if run[0][0] == "\\" else run[0]
        yield Piece(text, run.start())
