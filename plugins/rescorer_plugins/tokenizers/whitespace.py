import re
from collections.abc import Sequence

from rescorer.plugin_api import Token, Tokenizer

_FIELD = re.compile(r"\S+", re.ASCII)


class Whitespace(Tokenizer):
    """Text as it is, split at ASCII white space."""

    def __init__(self, lowercase: bool = False) -> None:
        self._lowercase = lowercase

    def tokenize(self, text: str) -> list[Token]:
        return [Token(self.spaced([match[0]])[0], *match.span()) for match in _FIELD.finditer(text)]

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        return [text.lower() for text in texts] if self._lowercase else texts
