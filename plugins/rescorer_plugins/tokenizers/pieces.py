import json
import re
from collections.abc import Iterable
from functools import lru_cache

from rescorer import RescorerError
from rescorer.plugin_api import LOG_PROBABILITY_FLOOR, Token
from rescorer.text.pieces import find_word_mark, spelled
from rescorer_plugins.tokenizers.markers import KeepingMarkers

_WORD = re.compile(r"\S+")


class Pieces(KeepingMarkers):
    """Cuts text into a model's own likeliest subwords or letters, if its tokenizer is unknown."""

    def learn(self, lines: Iterable[str]) -> str:
        raise RescorerError("The tokenizer pieces is only for finished models. Use subword.")

    def restore(self, state: str) -> None:
        """The state is a JSON object with the unigram log probability of each piece."""
        self._scores: dict[str, float] = json.loads(state)
        pieces = sorted(self._scores, key=self._scores.__getitem__)
        self._mark = find_word_mark(pieces)
        self._by_text = dict(zip(spelled(pieces, self._mark), pieces, strict=True))
        self._longest = max(map(len, self._by_text))
        # The word mark, spelled as a space here, may start a piece, end one, or stand alone.
        subwords = [text for text in self._by_text if text != " "]
        self._before = " " if any(text.startswith(" ") for text in subwords) else ""
        self._after = " " if any(text.endswith(" ") for text in subwords) else ""
        letters = "".join(self._by_text)
        self._fold = str.lower if letters.islower() else str.upper if letters.isupper() else str
        self._cut_word = lru_cache(1 << 16)(self._viterbi)

    def cut(self, text: str) -> list[Token]:
        words = [*_WORD.finditer(text)]
        if self._mark in text:  # The text has been cut already.
            return [Token(word[0], *word.span()) for word in words]
        tokens: list[Token] = []
        for word in words:
            if tokens and not (self._before or self._after):
                tokens.append(Token(self._mark, word.start() - 1, word.start()))
            pieces = self._cut_word(self._before + self._fold(word[0]) + self._after)
            tokens += [Token(piece, *word.span()) for piece in pieces]
        return tokens

    def _viterbi(self, text: str) -> list[str]:
        """Cut a word into its likeliest pieces. Punctuation that is no piece is left out."""
        text = "".join(c for c in text if c.isalnum() or c == " " or c in self._by_text)
        if not text.strip():
            return []
        # For each prefix of the text: its best score, where its last piece starts, and that piece.
        best: list[tuple[float, int, str]] = [(0.0, 0, "")]
        for end in range(1, len(text) + 1):
            options = [(best[end - 1][0] + LOG_PROBABILITY_FLOOR, end - 1, text[end - 1].strip())]
            for start in range(max(end - self._longest, 0), end):
                if piece := self._by_text.get(text[start:end]):
                    options.append((best[start][0] + self._scores[piece], start, piece))
            best.append(max(options))
        pieces, end = [], len(text)
        while end:
            _, end, piece = best[end]
            pieces.append(piece)
        return [piece for piece in reversed(pieces) if piece]
