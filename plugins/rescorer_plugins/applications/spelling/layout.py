"""Decides which tokens of a text may change, and how each looks to the model."""

from collections.abc import Callable, Set

import numpy as np

from rescorer.plugin_api import CUT, NO_WORD, UNK, Array
from rescorer_plugins.applications.spelling import english
from rescorer_plugins.applications.spelling.error_model import MAX_LENGTH
from rescorer_plugins.applications.spelling.lexicon import Lexicon
from rescorer_plugins.applications.spelling.tokens import folded, is_word, tokenize

_MARK, _OTHER, _LOWER, _CAPITAL, _UPPER, _MIXED = range(6)
_END_MARKS, _CUTTING_MARKS = ".!?…", ",;:()[]—–|"
_FIRST_PERSON = {"i", "i'm", "i've", "i'd", "i'll", "im", "ive"}  # Capitals, and no names.
_LONGEST_WRAPPED_LINE = 130


class Layout:
    """Arrays over the tokens, and over the distinct `words` for which candidates are wanted."""

    def __init__(self, text: str, lexicon: Lexicon, own: Set[str], merging: bool) -> None:
        tokens = tokenize(text)
        self._texts, self._types, self.spans = tokens.texts, tokens.types, tokens.spans
        self._apostrophe = "’" if text.count("’") > text.count("'") else "'"
        self.sentences, types = tokens.sentences, tokens.types
        keys = [folded(token) for token in tokens.texts]
        shapes = np.array([*map(_shape, tokens.texts)], np.int8)[types]
        numbers = np.array([_look_up(key, lexicon) for key in keys], np.int64)
        entries = lexicon.entries[numbers[types]]
        is_text, sentence = (
            shapes >= _LOWER,
            np.repeat(np.arange(len(self.sentences) - 1), np.diff(self.sentences)),
        )

        def flags(test: Callable[[str], bool]) -> Array:
            return np.array([*map(test, keys)], bool)[types]

        def in_sentence(values: Array) -> Array:
            return np.bincount(sentence, values)[sentence]

        def so_far(values: Array) -> Array:
            """Their sum over the earlier tokens of the sentence."""
            sums = values.cumsum() - values
            return sums - sums[self.sentences[:-1]][sentence]

        touches = np.append(False, self.spans[1:, 0] == self.spans[:-1, 1])[: len(types)]
        self.ids = np.where(shapes == _MARK, NO_WORD, entries["id"])
        self.ids[flags(_CUTTING_MARKS.__contains__)] = CUT
        end_marks = flags(lambda key: key[-1] in _END_MARKS)
        self.ends = (np.diff(sentence, append=-1) != 0) & (so_far(end_marks) + end_marks > 0)
        self.cuts = self._line_starts(tokens.gaps, shapes) & (so_far(is_text) > 0)

        opens = (
            (so_far(shapes > _MARK) == 0)
            | self.cuts
            | _before(flags(lambda key: key in '"“')) & touches
        )
        capital = (shapes == _CAPITAL) & ~flags(lambda key: key in _FIRST_PERSON)
        name = capital & (~opens | entries["name"] | (_after(capital) & ~_after(self.cuts)))
        shouted = (in_sentence(shapes == _UPPER) > 2) & (in_sentence(shapes == _LOWER) == 0)
        foreign = flags(lambda key: len(key) > MAX_LENGTH or not lexicon.letters.issuperset(key))
        quote = flags(lambda key: key in "'’")
        # As in goin' and 'tis, or a single letter that names something.
        clipped = (_after(quote & touches) & ~entries["listed"]) | flags(lambda key: len(key) == 1)
        open_to_change = (shapes == _LOWER) | (shapes == _CAPITAL) | (shapes == _UPPER) & shouted
        open_to_change &= ~(foreign | clipped | flags(own.__contains__))
        editable = open_to_change & ~name
        self.unknown = editable & ~entries["listed"] & (entries["id"] == UNK)

        # A word that is a name in one place and not in another has two sets of candidates.
        wanted = editable | open_to_change & ~entries["listed"] & bool(own)
        distinct = {key: n for n, key in enumerate(dict.fromkeys(keys))}
        codes = 2 * np.array([distinct[key] for key in keys], np.int64)[types] + name
        _, firsts, inverse = np.unique(codes[wanted], return_index=True, return_inverse=True)
        firsts = np.flatnonzero(wanted)[firsts]
        self.word_of, self.merge_of = np.full((2, len(types)), -1)
        self.word_of[wanted] = inverse
        self.words = [keys[n] for n in types[firsts].tolist()]
        self.numbers, self.names = numbers[types[firsts]], name[firsts]
        if merging:
            plain = ((shapes == _LOWER) | editable) & ~foreign & ~name
            spaced = np.array([gap == " " for gap in tokens.gaps], bool) & (so_far(is_text) > 0)
            self._add_merges(keys, np.flatnonzero(plain & _after(plain & spaced)), lexicon)
        self.merges = np.arange(len(self.words)) >= len(firsts)

        hyphen = flags("-".__eq__) & touches & _after(touches)
        known = entries["listed"]
        lower_start = in_sentence((so_far(shapes > _MARK) == 0) & (shapes == _LOWER)) > 0
        self.columns = {
            "non_word_capital": capital & ~known,
            "word_capital": capital & known,
            "hyphenated": _before(hyphen) | _after(hyphen),
            "word_near_non_words": known * np.log1p(in_sentence(self.unknown & ~capital)),
            "non_word_near_non_words": ~known
            * np.log1p(np.maximum(in_sentence(self.unknown) - 1, 0)),
            "casual": lower_start | (in_sentence(self.ends) == 0),
            "sentence_length": np.log(np.maximum(in_sentence(is_text), 5) / 15),
        }

    def _line_starts(self, gaps: list[str], shapes: Array) -> Array:
        """Where a line break may be the end of a sentence that has no last mark."""
        starts = np.flatnonzero(["\n" in gap for gap in gaps])
        widths = np.diff(self.spans[starts, 0], prepend=0)
        cuts = np.zeros(len(gaps), bool)
        cuts[starts] = (shapes[starts] != _LOWER) | (widths > _LONGEST_WRAPPED_LINE)
        return cuts

    def _add_merges(self, keys: list[str], places: Array, lexicon: Lexicon) -> None:
        texts = np.array(keys, object)
        joined = (texts[self._types[places]] + texts[self._types[places + 1]]).tolist()
        numbers = np.array([lexicon.numbers.get(word, -1) for word in joined], np.int64)
        entries = lexicon.entries[numbers]
        good = entries["listed"] & ~entries["name"] & (entries["id"] != UNK)
        distinct, inverse = np.unique(numbers[good], return_inverse=True)
        self.merge_of[places[good]] = len(self.words) + inverse
        self.words += lexicon.words[distinct].tolist()
        self.numbers = np.append(self.numbers, distinct)
        self.names = np.append(self.names, np.zeros(len(distinct), bool))

    def styled(self, node: int, text: str) -> str:
        """A replacement with the case and the apostrophes of the token that it replaces."""
        original = self._texts[self._types[node]]
        if original.isupper() and len(original) > 1:
            text = text.upper()
        elif original[0].isupper():
            text = text[0].upper() + text[1:]
        if "'" not in text:
            return text
        return text.replace("'", next((c for c in original if c in "'’"), self._apostrophe))


def _shape(token: str) -> int:
    if not is_word(token):
        return _MARK if len(token) == 1 and not token.isalnum() else _OTHER
    if token == token.lower():
        return _LOWER
    if token[1:] == token[1:].lower():
        return _CAPITAL
    return _UPPER if token.isupper() else _MIXED


def _look_up(word: str, lexicon: Lexicon) -> int:
    """A word's entry, or that of its American spelling or its owner, or -1."""
    find = lexicon.numbers.get
    number = find(word)
    if number is None and lexicon.is_english and len(word) <= MAX_LENGTH:
        number = find(english.american(word), find(word[:-2]) if word.endswith("'s") else None)
    return -1 if number is None else number


def _before(values: Array) -> Array:
    return np.append(False, values)[:-1]


def _after(values: Array) -> Array:
    return np.append(values, False)[1:]
