"""The labels of a network as the search sees them: sequences of numbered symbols."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from rescorer.runtime.arrays import Array, starts_of
from rescorer.text import scripts

SPACE = 0
# These are the kinds of symbol. A word may end, with no space, beside one that is UNSPACED.
# A CONTINUATION is a later byte of a character, whose first byte has the character's kind.
GAP, LETTER, UNSPACED, CONTINUATION = range(4)

_BYTE = re.compile("[\udc80-\udcff]")
_CONTINUATION_BYTE = re.compile("[\udc80-\udcbf]")
_UNSPACED = re.compile(f"{scripts.UNSPACED}|[\udce3-\udce9]")


class Spellings(NamedTuple):
    """Label i is `symbols[starts[i]:starts[i + 1]]`. A label without symbols is a blank."""

    symbols: Array
    starts: Array
    kinds: Array
    """The kind of each symbol of the alphabet."""


class Alphabet:
    """Numbers the characters of some labels, with the space first.

    If any label is only a part of a character, the symbols are bytes of UTF-8 instead.
    """

    def __init__(self, characters: str) -> None:
        self.characters, self._in_bytes = characters, bool(_BYTE.search(characters))
        self._numbers = np.full(max(map(ord, characters)) + 2, -1, np.int32)
        self._numbers[[*map(ord, characters)]] = np.arange(len(characters))

    @classmethod
    def of(cls, labels: Sequence[str], words: Sequence[str]) -> Self:
        """Make the alphabet of the labels, with the characters that most words have first."""
        if _BYTE.search("".join(labels)):
            labels, words = _as_bytes(labels), _as_bytes(words)
        counts = Counter("".join(words))
        letters = sorted({*"".join(labels)} - {" "}, key=lambda letter: (-counts[letter], letter))
        return cls(" " + "".join(letters))

    def encode(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Return the texts' symbols, with -1 for a foreign character, and each text's start."""
        texts = _as_bytes(texts) if self._in_bytes else texts
        points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        return self._numbers.take(points, mode="clip"), starts_of([*map(len, texts)])

    def has(self, character: str) -> bool:
        symbols = _as_bytes([character])[0] if self._in_bytes else character
        return all(symbol in self.characters for symbol in symbols)

    def can_spell(self, texts: Sequence[str]) -> Array:
        symbols, starts = self.encode(texts)
        spelled: Array = np.diff(starts_of(symbols < 0)[starts]) == 0
        return spelled & (np.diff(starts) > 0)

    def spellings(self, labels: Sequence[str]) -> Spellings:
        kinds = [GAP, *map(_kind, self.characters[1:])]
        return Spellings(*self.encode(labels), np.array(kinds, np.int32))


def _kind(character: str) -> int:
    if _CONTINUATION_BYTE.match(character):
        return CONTINUATION
    return UNSPACED if _UNSPACED.match(character) else LETTER


def _as_bytes(texts: Sequence[str]) -> list[str]:
    """Write each byte beyond ASCII as a lone surrogate."""
    return [t.encode(errors="surrogateescape").decode("ascii", "surrogateescape") for t in texts]
