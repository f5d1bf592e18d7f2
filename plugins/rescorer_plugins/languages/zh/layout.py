"""Cuts Chinese text into tokens, and decides which of them may change.

A token is one character, or else a whole Latin word, number, address or piece of code.
"""

import re
from collections.abc import Callable, Iterator

import numpy as np

from rescorer.plugin_api import Array
from rescorer.text import scripts
from rescorer.text.sentences import sentence_spans
from rescorer_plugins.languages.zh.dictionary import codes_of
from rescorer_plugins.languages.zh.readings import simplified
from rescorer_plugins.languages.zh.traditional import PARAGRAPH
from rescorer_plugins.spelling.noisy_channel.token_table import after, before

_TOKEN = re.compile(
    r"`[^`\n]{1,200}`|(?:https?://|www\.|(?<=\]\()|(?<!\S)[~.]{0,2}/)"
    + scripts.none_of(scripts.WIDE_MARKS, r"\s)")
    + r"+|[A-Za-z0-9]+(?:\.\d+)?%?|\S"
)
_HAN = re.compile(scripts.HAN)
_TERM = re.compile("[a-z][a-z0-9]|`")
_KANA = re.compile(scripts.KANA)
_SIMPLIFIED = np.sort(codes_of(simplified()))
_CODE_BITS = 21
_END_MARKS = "。！？!?"
_WIDEST_WRAPPED = 130
# A sentence is left alone if more than this share of its Chinese is outside GB 2312,
# and is Japanese if it has more kana than that.
_MOST_FOREIGN = 0.08


class ChineseLayout:
    """The tokens and sentences of a text. Token n is at node n of the lattice."""

    def __init__(self, text: str) -> None:
        spans = [match.span() for match in _TOKEN.finditer(text)]
        distinct: dict[str, int] = {}
        types = [distinct.setdefault(text[start:end], len(distinct)) for start, end in spans]
        self.text = text
        self.spans = np.array(spans, np.int64).reshape(-1, 2)
        """The start and end offsets of each token."""
        self.texts = [*distinct]
        """The distinct tokens."""
        self.types = np.array(types, np.int64)
        """The index of each token in `texts`."""
        self.symbols = np.array([ord(t) if len(t) == 1 else 0 for t in distinct], np.int32)
        """The code point of each of `texts`, or 0 if it is longer than one character."""
        self.han = self._matching(_HAN.fullmatch)
        """Whether each token is a Chinese character."""

        ends = [0, *(end for _, end in sentence_spans(text)), *_line_ends(text), len(text)]
        self.sentences = np.unique(self.spans[:, 0].searchsorted(ends))
        """The first token of each sentence, and then the number of tokens."""
        self.sentence = np.repeat(np.arange(len(self.sentences) - 1), np.diff(self.sentences))
        """The number of the sentence that each token is in."""
        is_last = np.diff(self.sentence, append=-1) != 0
        self.ends = is_last & (self._in_sentence(self.among(_END_MARKS)) > 0)
        """Whether each token is the last of a sentence that has an end mark."""
        self.foreign = self._too_many(self._matching(_KANA.match))
        """Whether each token is in a Japanese sentence."""
        self.editable = self._editable() & ~self.foreign
        """Whether each token may be replaced."""

    def among(self, characters: str) -> Array:
        """Mark the tokens that are one of these characters."""
        return np.isin(self.symbols, codes_of(characters))[self.types]

    def counts_in_sentence(self, nodes: Array, *codes: Array) -> Array:
        """Count how often each node's sentence has one or two given code points in a row."""
        typed, sentence = self.symbols[self.types], self.sentence
        known, wanted = sentence, sentence[nodes]
        for n, column in enumerate(codes):
            following = np.where(np.roll(sentence, -n) == sentence, np.roll(typed, -n), 0)
            following[len(typed) - n :] = 0
            known, wanted = known << _CODE_BITS | following, wanted << _CODE_BITS | column
        known = np.sort(known)
        counts = known.searchsorted(wanted, "right") - known.searchsorted(wanted, "left")
        return counts * np.all(codes, axis=0)

    def in_technical_line(self) -> Array:
        """Mark the tokens whose line has code, or a Latin word that is no acronym."""
        breaks = np.flatnonzero(codes_of(self.text) == ord("\n"))
        lines = breaks.searchsorted(self.spans[:, 0])
        return np.bincount(lines, self._matching(_TERM.search))[lines] > 0

    def in_title(self) -> Array:
        """Mark the tokens after a 《 that their sentence has not closed."""
        depths = np.cumsum(self.among("《").astype(int) - self.among("》"))
        return depths > np.append(0, depths)[self.sentences[self.sentence]]

    def _matching(self, test: Callable[[str], object]) -> Array:
        return np.array([bool(test(text)) for text in self.texts], bool)[self.types]

    def _in_sentence(self, values: Array) -> Array:
        """Return, for each token, the sum of the values over its whole sentence."""
        return np.bincount(self.sentence, values)[self.sentence]

    def _too_many(self, marked: Array) -> Array:
        """Mark the sentences with more of these tokens than `_MOST_FOREIGN` of their Chinese."""
        return self._in_sentence(marked - _MOST_FOREIGN * self.han) > 0

    def _editable(self) -> Array:
        """Mark the simplified characters, except beside or among many that are not simplified."""
        other = self.han & ~np.isin(self.symbols, _SIMPLIFIED)[self.types]
        return self.han & ~(before(other) | other | after(other) | self._too_many(other))


def _line_ends(text: str) -> Iterator[int]:
    """Yield the offset after each line that ends a sentence, rather than being wrapped.

    A wrapped line is nearly as wide as the widest line of its paragraph.
    """
    for paragraph in PARAGRAPH.finditer(text):
        lines, end = paragraph[0].split("\n"), paragraph.start()
        widths = [len(line.encode("gbk", "replace")) for line in lines]
        least = 0.85 * max(widths) if 40 <= max(widths) <= _WIDEST_WRAPPED else np.inf
        for line, width in zip(lines, widths, strict=True):
            end += len(line) + 1
            if width < least:
                yield end
