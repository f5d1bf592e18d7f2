"""Cuts text into words, marks, and what must be left alone."""

import unicodedata
from typing import NamedTuple

import numpy as np
import regex

from rescorer.plugin_api import Array, sentence_spans, starts_of

_WORD = r"\p{L}[\p{L}\p{M}\u00ad]*+(?:['’][\p{L}\p{M}]++)*+"
# What makes a run between spaces a number, an address, a path or code.
_TECHNICAL = r"[\d@\\/=#$%^~|+<>{}&`]|[^\W_](?:_|[.:]++\w|[(\[*]\w|\(\)|\[\])"
_TOKEN = regex.compile(
    rf"((?<!\S)[a-z]++(?!\S)|```(?s:.*?)(?:```|\Z)|`[^`\n]{{1,200}}+`"
    rf"|(?<!\S)(?=[(\"']?(?:--?|\.|__)\w|[^\s`]*?(?:{_TECHNICAL}(?<!`)))[^\s`]++|{_WORD}|\S)"
)
_IS_WORD = regex.compile(_WORD)
_MOST_TOKENS = 300  # A longer sentence is searched in parts.


class Tokens(NamedTuple):
    texts: list[str]
    """The distinct tokens."""
    types: Array
    """Which of those each token is."""
    spans: Array
    gaps: list[str]
    """The white space before each token."""
    sentences: Array
    """The first token of each sentence, and then the number of tokens."""


def tokenize(text: str) -> Tokens:
    pieces = _TOKEN.split(text)
    spans = starts_of(np.fromiter(map(len, pieces), np.int64))[1:-1].reshape(-1, 2)
    numbers = {token: n for n, token in enumerate(dict.fromkeys(pieces[1::2]))}
    types = np.fromiter(map(numbers.__getitem__, pieces[1::2]), np.int64)
    firsts = np.searchsorted(spans[:, 0], [start for start, _ in sentence_spans(text)])
    places = np.arange(len(types) + 1)
    firsts = np.union1d(firsts, [0, len(types)]).astype(np.int64)
    offsets = places - firsts[np.searchsorted(firsts, places, "right") - 1]
    return Tokens([*numbers], types, spans, pieces[:-1:2], places[offsets % _MOST_TOKENS == 0])


def is_word(text: str) -> bool:
    return text.isalpha() or bool(_IS_WORD.fullmatch(text))


def folded(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.lower().replace("’", "'").replace("\u00ad", ""))
