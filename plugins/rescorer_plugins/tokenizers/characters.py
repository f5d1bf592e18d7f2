from collections.abc import Sequence

import regex

from rescorer.plugin_api import Token
from rescorer.text import scripts
from rescorer_plugins.tokenizers.markers import KeepingMarkers
from rescorer_plugins.tokenizers.writing import APOSTROPHES, Casing, Lowercasing, normal_form

SPACE = "▁"


class Characters(KeepingMarkers, Lowercasing):
    """Each character in NFC, with ▁ for a space that is not beside Chinese or Japanese."""

    def __init__(
        self, lowercase: bool = False, punctuation: bool = True, casing: Casing = None
    ) -> None:
        self._lowercase, self._casing = lowercase, casing
        kept = r"\p{L}\p{N}\p{P}\p{S}" if punctuation else r"\p{L}\p{N}'" + APOSTROPHES
        # A letter with its marks, or the Hangul letters of one syllable, is one character.
        character = rf"[{kept}][\p{{M}}\u1160-\u11ff]*+"
        unspaced = scripts.UNSPACED
        gap = rf"(?<=[{kept}\p{{M}}])(?<!{unspaced})[^{kept}\s]*+\s[^{kept}]*+(?!{unspaced}|\Z)"
        self._token = regex.compile(rf"({character})|(?!\p{{M}}){gap}")
        self._keeps_punctuation = punctuation

    def cut(self, text: str) -> list[Token]:
        return [
            Token(self._normal(match[1]) if match[1] else SPACE, *match.span())
            for match in self._token.finditer(text)
        ]

    def cut_spaced(self, texts: Sequence[str]) -> Sequence[str]:
        return [
            " ".join(SPACE.join(self._folded(text).split()))
            if self._keeps_punctuation and text.isascii() and text.isprintable()
            else self._normal(" ".join([c or SPACE for c in self._token.findall(text)]))
            for text in texts
        ]

    def _normal(self, text: str) -> str:
        return normal_form(text, self._lowercase, self._casing)

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(tokens).replace(SPACE, " ")
