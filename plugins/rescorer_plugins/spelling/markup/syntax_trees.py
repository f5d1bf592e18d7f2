"""What the markups that use tree-sitter share."""

from collections.abc import Sequence
from functools import cache
from pkgutil import resolve_name
from time import thread_time
from typing import Any

import numpy as np

from rescorer.errors import RescorerError

_CHUNK = 512
# A parse may take this much CPU time, which is many times what sound code needs.
_SECONDS, _SECONDS_PER_BYTE = 2.0, 1e-5
_MOST_LOOSE_TOKENS = 20_000


def character_offsets(data: bytes) -> Sequence[int]:
    """Map each byte offset of some UTF-8, and its end, to the number of characters before it."""
    if data.isascii():
        return range(len(data) + 1)
    starts_character = np.frombuffer(data, np.uint8) & 0xC0 != 0x80
    return np.append(0, np.cumsum(starts_character)).data


class SyntaxTree:
    """A parsed text. `grammar` names the function that gives a grammar, as `module:function`.

    The parser may be given a `stand_in` for the text, which is just as long.
    """

    def __init__(self, grammar: str, text: str, stand_in: str | None = None) -> None:
        data = (stand_in or text).encode()
        self.text, self._grammar, self._offsets = text, grammar, character_offsets(data)
        self.root: Any = _parsed(grammar, data).root_node

    def is_keyword(self, word: str) -> bool:
        return word in _keywords(self._grammar)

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


def _parsed(grammar: str, data: bytes) -> Any:
    """Parse a text in linear time, or refuse it.

    Unclosed comments and long runs of errors take quadratic time. So the parser is fed in chunks,
    and gets no more of them once its time is up.
    """
    from tree_sitter import Parser

    deadline = thread_time() + _SECONDS + _SECONDS_PER_BYTE * len(data)

    def read(offset: int, _point: Any) -> bytes:
        return data[offset : offset + _CHUNK] if thread_time() < deadline else b""

    tree = Parser(_language(grammar)).parse(read)
    # Unclosed brackets leave a flat list of tokens, over which a query takes quadratic time.
    errors = (node for node in (tree.root_node, *tree.root_node.children) if node.is_error)
    if thread_time() >= deadline or any(node.child_count > _MOST_LOOSE_TOKENS for node in errors):
        raise RescorerError("its code is too broken to parse. Add it to `exclude`.")
    return tree


@cache
def _keywords(grammar: str) -> frozenset[str]:
    language = _language(grammar)
    kinds = range(language.node_kind_count)
    unnamed = (
        n for n in kinds if language.node_kind_is_visible(n) > language.node_kind_is_named(n)
    )
    return frozenset(map(language.node_kind_for_id, unnamed))


@cache
def _language(grammar: str) -> Any:
    from tree_sitter import Language

    return Language(resolve_name(grammar)())


@cache
def _query(grammar: str, pattern: str) -> Any:
    from tree_sitter import Query

    return Query(_language(grammar), pattern)
