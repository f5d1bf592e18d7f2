"""Describes a token by a few *pieces*, so that a rare word is known by its ending and its case."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from struct import Struct

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel
from rescorer_plugins.spelling.noisy_channel.tokens import folded, is_mark, is_word

NO_PIECE, RARE = 0, 1
RESERVED = ["", "?rare"]
"""The names of those two pieces, which start every list of pieces."""
MOST_PIECES = 6
EDGE = "?edge"
"""The token that stands before and after a sentence."""

_LONGEST = 100  # Of a longer token, only the end is kept.
_ROW = Struct(f"{MOST_PIECES}i")
_MARKS = str.maketrans("“”‘’–", "\"\"''—")


def pieces_of(token: str) -> list[str]:
    """List a token's pieces. The first is the token itself, which may also be two words."""
    if token == EDGE:
        return [EDGE]
    if not (token.isalpha() or all(map(is_word, token.split(" ")))):
        if is_mark(token):
            return [token.translate(_MARKS) if len(token) == 1 else "?tag"]
        return ["?number" if token.lstrip("$£€(")[:1].isdigit() else "?code"]
    word = folded(token)
    pieces = [word, *(f"-{word[-n:]}" for n in (1, 2, 3) if n < len(word))]
    if "'" in word:
        pieces.append(word.partition("'")[0] + "-")
    if token[0].isupper():
        pieces.append("?upper" if token[1:].isupper() else "?capital")
    return pieces


class PieceIndex:
    """Numbers the pieces of tokens, and remembers those of the latest tokens."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self.numbers = {piece: number for number, piece in enumerate(pieces)}
        self._remembered_row = lru_cache(1 << 17)(self._row)

    def rows(self, tokens: Iterable[str]) -> Array:
        """Return a row of piece numbers for each token, padded with `NO_PIECE`."""
        rows = bytearray().join(self._remembered_row(token[-_LONGEST:]) for token in tokens)
        return np.frombuffer(rows, np.int32).reshape(-1, MOST_PIECES)

    def _row(self, token: str) -> bytes:
        (whole, *parts), find = pieces_of(token), self.numbers.get
        padding = [NO_PIECE] * (MOST_PIECES - 1 - len(parts))
        return _ROW.pack(find(whole, RARE), *[find(part, NO_PIECE) for part in parts], *padding)


@kernel
def embedded(table: Array, rows: Array) -> Array:
    """Return the vector of each token, which is the sum of the vectors of its pieces."""
    vectors = np.zeros((len(rows), table.shape[1]), np.float32)
    for n in range(len(rows)):
        vector = vectors[n]
        for piece in rows[n]:
            if piece != NO_PIECE:
                part = table[piece]
                for k in range(len(vector)):
                    vector[k] += part[k]
    return vectors
