import re
from collections.abc import Sequence

from rescorer.plugin_api import Token, Tokenizer

_FIELD = re.compile(r"\S+", re.ASCII)


class Whitespace(Tokenizer):
    """Text as it is, split at ASCII white space."""

    def tokenize(self, text: str) -> list[Token]:
        return [Token(match[0], *match.span()) for match in _FIELD.finditer(text)]

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        return texts
