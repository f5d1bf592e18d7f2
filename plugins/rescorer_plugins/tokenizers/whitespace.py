import re
from collections.abc import Sequence

from rescorer.plugin_api import Token
from rescorer_plugins.tokenizers.writing import Casing, Lowercasing

_FIELD = re.compile(r"\S+", re.ASCII)


class Whitespace(Lowercasing):
    """Text as it is, split at ASCII white space."""

    def __init__(self, lowercase: bool = False, casing: Casing = None) -> None:
        self._lowercase, self._casing = lowercase, casing

    def tokenize(self, text: str) -> list[Token]:
        return [Token(self._folded(match[0]), *match.span()) for match in _FIELD.finditer(text)]

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        return [*map(self._folded, texts)] if self._lowercase else texts
