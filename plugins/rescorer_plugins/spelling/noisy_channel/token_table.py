"""The properties of a text's tokens that need no lexicon, such as their case and punctuation."""

from collections.abc import Callable
from itertools import takewhile

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.noisy_channel.tokens import (
    APOSTROPHES,
    CUTTING_MARKS,
    END_MARKS,
    Tokens,
    folded,
    is_mark,
    is_word,
)

# The shapes of tokens. Those from LOWER on are words, in their several cases.
MARK, OTHER, LOWER, CAPITAL, UPPER, MIXED = range(6)
_LONGEST_WRAPPED_LINE = 130
_CLAUSE_MARKS = frozenset(CUTTING_MARKS + END_MARKS)


class TokenTable:
    """The base of `Layout`. Its private methods give an element for each token."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.spans, self.sentences = tokens, tokens.spans, tokens.sentences
        self._types = tokens.types
        self._keys = [folded(token) for token in tokens.texts]
        self.keys = np.array(self._keys, object)[self._types]
        self._shapes = np.array([*map(_shape, tokens.texts)], np.int8)[self._types]
        self._sentence = np.repeat(np.arange(len(self.sentences) - 1), np.diff(self.sentences))
        # A token touches the one before it if no white space comes between them.
        adjacent = self.spans[1:, 0] == self.spans[:-1, 1]
        self._touches = np.append(False, adjacent)[: len(self.spans)]
        # For each text, this counts how many more of its apostrophes are curly than straight.
        curly = np.array([token.count("’") - token.count("'") for token in tokens.texts])
        self._curly = np.bincount(tokens.owners, curly[self._types])

    def clause_before(self, node: int, n: int) -> str:
        """Return up to `n` tokens of a token's clause before it, with spaces between them."""
        first = max(self.sentences[self._sentence[node]], node - n)
        return " ".join(_up_to_a_mark(self.keys[first:node][::-1])[::-1])

    def clause_after(self, node: int, n: int) -> str:
        end = min(self.sentences[self._sentence[node] + 1], node + 1 + n)
        return " ".join(_up_to_a_mark(self.keys[node + 1 : end]))

    def _flags(self, test: Callable[[str], object]) -> Array:
        """Return whether each token, in lower case, passes a test."""
        return np.array([*map(test, self._keys)], bool)[self._types]

    def _in_sentence(self, values: Array) -> Array:
        """Return, for each token, the sum of the values over its whole sentence."""
        return np.bincount(self._sentence, values)[self._sentence]

    def _so_far(self, values: Array) -> Array:
        """Return, for each token, the sum of the values over the earlier tokens of its sentence."""
        sums = values.cumsum() - values
        return sums - sums[self.sentences[:-1]][self._sentence]

    def _beside(self, marks: str) -> Array:
        """Mark the tokens that one of these marks joins to another."""
        joint = self._flags(marks.__contains__) & self._touches & after(self._touches)
        return before(joint) | after(joint)

    def _sentence_ends(self) -> Array:
        """Mark the last token of each sentence that contains an end mark."""
        end_marks = self._flags(lambda key: key[-1] in END_MARKS)
        is_last = np.diff(self._sentence, append=-1) != 0
        return is_last & (self._in_sentence(end_marks) > 0)

    def _line_starts(self) -> Array:
        """Mark the tokens after a line break that may end a sentence with no end mark.

        A break is taken for mere wrapping if a word in lower case follows it, and the line before
        it is not too long to have been wrapped.
        """
        starts, cuts = np.flatnonzero(self.tokens.breaks), self.tokens.breaks.copy()
        widths = np.diff(self.spans[starts, 0], prepend=self.spans[:1, 0].sum())
        cuts[starts] = (self._shapes[starts] != LOWER) | (widths > _LONGEST_WRAPPED_LINE)
        return cuts

    def _before_apostrophe(self) -> Array:
        """Mark the tokens that end in an apostrophe which closes no quotation, as `goin'` does."""
        quote, touches = self._flags(lambda key: key in APOSTROPHES), self._touches
        quoting = self._so_far(quote & ~touches) > self._so_far(quote & touches)
        return after(quote & touches & ~quoting)


def _up_to_a_mark(keys: Array) -> list[str]:
    return [*takewhile(lambda key: key not in _CLAUSE_MARKS, keys)]


def _shape(token: str) -> int:
    if not is_word(token):
        return MARK if is_mark(token) else OTHER
    if token == token.lower():
        return LOWER
    if token[1:] == token[1:].lower():
        return CAPITAL
    return UPPER if token.isupper() else MIXED


def before(values: Array) -> Array:
    """Return, for each token, the value of the token before it."""
    return np.append(False, values)[:-1]


def after(values: Array) -> Array:
    """Return, for each token, the value of the token after it."""
    return np.append(values, False)[1:]
