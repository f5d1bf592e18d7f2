"""Cuts text into words, marks, and what must be left alone."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from rescorer.correction.contracts import TEXT_BREAK
from rescorer.runtime.arrays import Array, starts_of
from rescorer.text.sentences import sentence_spans

APOSTROPHES = "'’‘´"
_WORD = rf"\p{{L}}[\p{{L}}\p{{M}}\u00ad]*+(?:[{APOSTROPHES}][\p{{L}}\p{{M}}]++)*+"
# What makes a run between spaces a number, an address, a path or code.
_TECHNICAL = r"[\d@\\/=#$%^~|+<>{}&`]|[^\W_](?:_|[.:]++\w|[(\[*]\w|\(\)|\[\])"
_TOKEN = regex.compile(
    r"((?<!\S)[a-z]++(?!\S)|`[^`\n]{1,200}+`|(?<=\])\([^\s()]{1,2000}+\)"
    rf"|(?<!\S)(?=[(\"']?(?:--?|\.|__)\w|(?:[^\s`\]]|\](?!\())*?(?:{_TECHNICAL}(?<!`)))[^\s`]++"
    rf"|{_WORD}|\S)"
)
_PLAIN = str.maketrans(dict.fromkeys(APOSTROPHES, "'") | {"\u00ad": ""})
_IS_WORD = regex.compile(_WORD)
_OTHER, _SPACE, _LINE, _PARAGRAPH = range(4)
_MOST_TOKENS = 300  # A longer sentence is searched in parts.


class Tokens(NamedTuple):
    texts: list[str]
    """The distinct tokens."""
    types: Array
    """Which of those each token is."""
    spans: Array
    spaced: Array
    """Whether just one space comes before each token."""
    breaks: Array
    """Whether a line break does."""
    sentences: Array
    """The first token of each sentence, and then the number of tokens."""
    owners: Array
    """The number of the text that each token is in, where several are joined."""


def tokenize(text: str) -> Tokens:
    pieces = _TOKEN.split(text)
    spans = starts_of(np.fromiter(map(len, pieces), np.int64))[1:-1].reshape(-1, 2)
    numbers = {token: n for n, token in enumerate(dict.fromkeys(pieces[1::2]))}
    types = np.fromiter(map(numbers.__getitem__, pieces[1::2]), np.int64)
    firsts = np.searchsorted(spans[:, 0], [start for start, _ in sentence_spans(text)])
    gaps = np.fromiter(map(_gap, pieces[:-1:2]), np.int8)
    owners = np.cumsum(types == numbers.get(TEXT_BREAK, -1))
    lines = np.flatnonzero(gaps == _LINE)
    breaks, ending = (np.bincount(owners[lines], w) for w in (None, np.isin(lines, firsts)))
    unwrapped = (breaks > 1) & (ending > breaks / 2)  # A sentence a line.
    firsts = np.append(firsts, lines[unwrapped[owners[lines]]])
    places = np.arange(len(types) + 1)
    firsts = np.union1d(firsts, [0, len(types)]).astype(np.int64)
    offsets = places - firsts[np.searchsorted(firsts, places, "right") - 1]
    sentences = places[offsets % _MOST_TOKENS == 0]
    return Tokens([*numbers], types, spans, gaps == _SPACE, gaps >= _LINE, sentences, owners)


@lru_cache(256)
def _gap(space: str) -> int:
    return _SPACE if space == " " else (_OTHER, _LINE, _PARAGRAPH)[min(space.count("\n"), 2)]


def is_word(text: str) -> bool:
    return text.isalpha() or bool(_IS_WORD.fullmatch(text))


def words_in(text: str) -> list[str]:
    return _IS_WORD.findall(text)


def folded(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.lower().translate(_PLAIN))
