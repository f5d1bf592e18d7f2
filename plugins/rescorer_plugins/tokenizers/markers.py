import re
from abc import abstractmethod
from collections.abc import Sequence

from rescorer.plugin_api import Token, Tokenizer

MARKER = re.compile(r"(</?s>|<unk>)\s*")


class KeepingMarkers(Tokenizer):
    """A base for tokenizers that cut words apart, which keeps `<s>`, `</s>` and `<unk>` whole."""

    @abstractmethod
    def cut(self, text: str) -> list[Token]:
        """Return the tokens of a text that contains no markers."""

    def cut_spaced(self, texts: Sequence[str]) -> Sequence[str]:
        """Return the tokens of each text, joined by spaces. The texts contain no markers."""
        return [" ".join(token.text for token in self.cut(text)) for text in texts]

    def tokenize(self, text: str) -> list[Token]:
        tokens, start = [], 0
        for marker in (*MARKER.finditer(text), None):
            cut = self.cut(text[start : marker.start()].rstrip() if marker else text[start:])
            tokens += [Token(token, first + start, end + start) for token, first, end in cut]
            if marker:
                tokens.append(Token(marker[1], *marker.span(1)))
                start = marker.end()
        return tokens

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        return super().spaced(texts) if MARKER.search("".join(texts)) else self.cut_spaced(texts)
