"""What the markups that use tree-sitter share."""

from collections.abc import Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np


def character_offsets(data: bytes) -> Sequence[int]:
    """Map each byte offset of some UTF-8, and its end, to the number of characters before it."""
    if data.isascii():
        return range(len(data) + 1)
    starts_character = np.frombuffer(data, np.uint8) & 0xC0 != 0x80
    return np.append(0, np.cumsum(starts_character)).data


class SyntaxTree:
    """A parsed text. `grammar` names the function that gives a grammar, as `module:function`."""

    def __init__(self, grammar: str, text: str) -> None:
        from tree_sitter import Parser

        data = text.encode()
        self.text, self._grammar, self._offsets = text, grammar, character_offsets(data)
        self.root: Any = Parser(_language(grammar)).parse(data).root_node

    def span(self, node: Any) -> tuple[int, int]:
        """Return a node's start and end, in characters."""
        return self._offsets[node.start_byte], self._offsets[node.end_byte]

    def text_of(self, node: Any) -> str:
        return self.text[slice(*self.span(node))]

    def find(self, pattern: str) -> list[Any]:
        """Return the nodes that a query captures as `@found`, in order."""
        from tree_sitter import QueryCursor

        found = QueryCursor(_query(self._grammar, pattern)).captures(self.root).get("found", [])
        return sorted(found, key=lambda node: node.start_byte)


@cache
def _language(grammar: str) -> Any:
    from tree_sitter import Language

    return Language(resolve_name(grammar)())


@cache
def _query(grammar: str, pattern: str) -> Any:
    from tree_sitter import Query

    return Query(_language(grammar), pattern)
