"""Decides which tokens of a text may change, and how each looks to the model."""

import re
from collections.abc import Callable, Set

import numpy as np

from rescorer.correction.noisy_channel.error_model import MAX_LENGTH
from rescorer.correction.noisy_channel.lexicon import Lexicon
from rescorer.correction.noisy_channel.tokens import APOSTROPHES, folded, is_word, tokenize
from rescorer.decoding.lattice import CUT, NO_WORD
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array

_MARK, _OTHER, _LOWER, _CAPITAL, _UPPER, _MIXED = range(6)
_END_MARKS, _CUTTING_MARKS = ".!?…", ",;:()[]—–|"
_ITEM_NUMBER = re.compile(r"\(?\d{1,3}[.)]|#+|>+")
_LONGEST_WRAPPED_LINE = 130


class Layout:
    """Arrays over the tokens, and over the distinct `words` for which candidates are wanted."""

    def __init__(self, text: str, lexicon: Lexicon, own: Set[str], merging: bool) -> None:
        tokens = tokenize(text)
        self._texts, self._types, self.spans, spaced, self._breaks, self.sentences = tokens[:-1]
        self._owners = tokens.owners
        self._curly = np.bincount(
            self._owners, np.array([t.count("’") - t.count("'") for t in self._texts])[self._types]
        )
        self._keys = [folded(token) for token in self._texts]
        self._sentence = np.repeat(np.arange(len(self.sentences) - 1), np.diff(self.sentences))
        self._touches = np.append(False, self.spans[1:, 0] == self.spans[:-1, 1])[: len(spaced)]
        self._shapes = shapes = np.array([*map(_shape, self._texts)], np.int8)[self._types]
        numbers = np.array([*map(lexicon.look_up, self._keys)], np.int64)[self._types]
        entries = lexicon.entries[numbers]
        listed = entries["listed"]

        self.ids = np.where(shapes == _MARK, NO_WORD, entries["id"])
        self.ids[self._flags(_CUTTING_MARKS.__contains__)] = CUT
        end_marks = self._flags(lambda key: key[-1] in _END_MARKS)
        self.ends = (np.diff(self._sentence, append=-1) != 0) & (self._in_sentence(end_marks) > 0)
        follows_text = self._so_far(shapes >= _LOWER) > 0
        self.cuts = self._line_starts() & follows_text

        capital = (shapes == _CAPITAL) & ~self._flags(
            lexicon.orthography.capitalised_words.__contains__
        )
        name, whole = self._names(capital, entries), ~self._fragments(listed, lexicon)
        changeable = ((shapes == _LOWER) | (shapes == _CAPITAL) | self._shouted(listed)) & whole
        changeable &= ~self._flags(lambda key: len(key) == 1 or key in own)
        editable = changeable & ~name
        self.unknown = editable & ~listed & (entries["id"] == UNK)

        self._collect(editable | changeable & ~listed & bool(own), name, numbers)
        self.merge_of, count = np.full(len(spaced), -1), len(self.words)
        if merging:
            plain = ((shapes == _LOWER) | editable) & whole & ~name
            self._add_merges(np.flatnonzero(plain & _after(plain & spaced & follows_text)), lexicon)
        self.merges = np.arange(len(self.words)) >= count
        self.columns = self._context_features(capital, listed)

    def styled(self, node: int, text: str) -> str:
        """A replacement with the case and the apostrophes of the token that it replaces."""
        original = self._texts[self._types[node]]
        if original.isupper() and len(original) > 1:
            text = text.upper()
        elif text.islower() and original[0].isupper():
            text = text[0].upper() + text[1:]
        if "'" not in text:
            return text
        usual = "’" if self._curly[self._owners[node]] > 0 else "'"
        return text.replace("'", next((c for c in original if c in APOSTROPHES), usual))

    def _flags(self, test: Callable[[str], object]) -> Array:
        return np.array([*map(test, self._keys)], bool)[self._types]

    def _in_sentence(self, values: Array) -> Array:
        return np.bincount(self._sentence, values)[self._sentence]

    def _so_far(self, values: Array) -> Array:
        """Their sum over the earlier tokens of the sentence."""
        sums = values.cumsum() - values
        return sums - sums[self.sentences[:-1]][self._sentence]

    def _line_starts(self) -> Array:
        """Where a line break may be the end of a sentence that has no last mark."""
        starts, cuts = np.flatnonzero(self._breaks), self._breaks.copy()
        widths = np.diff(self.spans[starts, 0], prepend=self.spans[:1, 0].sum())
        cuts[starts] = (self._shapes[starts] != _LOWER) | (widths > _LONGEST_WRAPPED_LINE)
        return cuts

    def _names(self, capital: Array, entries: Array) -> Array:
        bullet = (self._shapes == _MARK) | self._flags(_ITEM_NUMBER.fullmatch)
        quoted = _before(self._flags(lambda key: key in '"“')) & self._touches
        opens = (self._so_far(~bullet) == 0) | self.cuts | _before(self.cuts & bullet) | quoted
        words = self._owners << 32 | self._types
        inside = np.isin(words, words[capital & ~opens])
        named = entries["name"] | (inside & ~entries["listed"])
        return capital & (~opens | named | _after(capital & ~self.cuts))

    def _shouted(self, listed: Array) -> Array:
        """Capitals in a sentence of them, which is not a list of acronyms."""
        upper = self._shapes == _UPPER
        words = self._in_sentence(upper & listed)
        mostly_words = (words > 1) & (words > self._in_sentence(upper) / 2)
        return upper & mostly_words & (self._in_sentence(self._shapes == _LOWER) == 0)

    def _fragments(self, listed: Array, lexicon: Lexicon) -> Array:
        """Tokens that are no whole word of the language."""
        touches, letters = self._touches, lexicon.letters
        foreign = self._flags(lambda key: len(key) > MAX_LENGTH or not letters.issuperset(key))
        quote = self._flags(lambda key: key in APOSTROPHES)
        quoting = self._so_far(quote & ~touches) > self._so_far(quote & touches)
        clipped = _after(quote & touches & ~quoting) & ~listed  # As in goin'.
        wrap = self._flags("-".__eq__) & touches & _after(self._breaks)
        affix = self._flags(lambda key: len(key) == 1) & touches  # As in word(s).
        return foreign | clipped | _after(wrap) | _before(wrap) | affix

    def _collect(self, wanted: Array, name: Array, numbers: Array) -> None:
        """A word that is a name in one place and not in another has two sets of candidates."""
        distinct = {key: n for n, key in enumerate(dict.fromkeys(self._keys))}
        codes = 2 * np.array([distinct[key] for key in self._keys], np.int64)[self._types] + name
        _, firsts, inverse = np.unique(codes[wanted], return_index=True, return_inverse=True)
        firsts = np.flatnonzero(wanted)[firsts]
        self.word_of = np.full(len(wanted), -1)
        self.word_of[wanted] = inverse
        self.words = [self._keys[n] for n in self._types[firsts].tolist()]
        self.numbers, self.names = numbers[firsts], name[firsts]

    def _add_merges(self, places: Array, lexicon: Lexicon) -> None:
        texts = np.array(self._keys, object)
        joined = (texts[self._types[places]] + texts[self._types[places + 1]]).tolist()
        numbers = np.array([lexicon.numbers.get(word, -1) for word in joined], np.int64)
        entries = lexicon.entries[numbers]
        good = entries["listed"] & ~entries["name"] & (entries["id"] != UNK)
        distinct, inverse = np.unique(numbers[good], return_inverse=True)
        self.merge_of[places[good]] = len(self.words) + inverse
        self.words += lexicon.words[distinct].tolist()
        self.numbers = np.append(self.numbers, distinct)
        self.names = np.append(self.names, np.zeros(len(distinct), bool))

    def _context_features(self, capital: Array, listed: Array) -> dict[str, Array]:
        total = self._in_sentence
        hyphen = self._flags("-".__eq__) & self._touches & _after(self._touches)
        first = self._so_far(self._shapes > _MARK) == 0
        return {
            "non_word_capital": capital & ~listed,
            "word_capital": capital & listed,
            "hyphenated": _before(hyphen) | _after(hyphen),
            "word_near_non_words": listed * np.log1p(total(self.unknown & ~capital)),
            "non_word_near_non_words": ~listed * np.log(np.maximum(total(self.unknown), 1)),
            "casual": (total(first & (self._shapes == _LOWER)) > 0) | (total(self.ends) == 0),
            "sentence_length": np.log(np.maximum(total(self._shapes >= _LOWER), 5) / 15),
        }


def _shape(token: str) -> int:
    if not is_word(token):
        return _MARK if len(token) == 1 and not token.isalnum() else _OTHER
    if token == token.lower():
        return _LOWER
    if token[1:] == token[1:].lower():
        return _CAPITAL
    return _UPPER if token.isupper() else _MIXED


def _before(values: Array) -> Array:
    return np.append(False, values)[:-1]


def _after(values: Array) -> Array:
    return np.append(values, False)[1:]
