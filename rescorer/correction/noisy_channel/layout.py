"""Decides which tokens of a text may change, and how each looks to the model."""

import re
from collections.abc import Callable, Set
from functools import cached_property

import numpy as np

from rescorer.correction.noisy_channel.error_model import MAX_LENGTH
from rescorer.correction.noisy_channel.foreign import foreign_sentences, word_evidence
from rescorer.correction.noisy_channel.lexicon import Lexicon
from rescorer.correction.noisy_channel.tokens import (
    APOSTROPHES,
    END_MARKS,
    Tokens,
    folded,
    is_mark,
    is_word,
    tokenize,
)
from rescorer.decoding.lattice import NO_WORD
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array

# The shapes of tokens. Those from _LOWER on are words, in their several cases.
_MARK, _OTHER, _LOWER, _CAPITAL, _UPPER, _MIXED = range(6)
_QUOTES = frozenset("\"'“”")
_ITEM_NUMBER = re.compile(r"\(?\d{1,3}[.)]|#+|>+")
_LONGEST_WRAPPED_LINE = 130
_SHORTEST_NAME = 5
_MOST_CARELESS = 0.1


class Layout:
    """The tokens of a text, and the distinct words among them that need candidates.

    Token n is at node n of the lattice. `numbers` has an element for each of `words`, and every
    other array but `sentences` has one for each token.
    """

    spans: Array
    """The start and end offsets of each token in the text."""
    sentences: Array
    """The first token of each sentence, and then the number of tokens."""
    entries: Array
    """The entry of each token in the lexicon, or -1."""
    ids: Array
    """The model's id of each token. A mark that the model lacks is `CUT` or `NO_WORD`."""
    cuts: Array
    """Whether the model should forget its context before the token, because of a line break."""
    ends: Array
    """Whether `</s>` follows the token: it is the last of a sentence that has an end mark."""
    unknown: Array
    """Whether the token may change, and is a word that neither dictionary nor model has."""
    foreign: Array
    """Whether the token's sentence is in another language, so that it must stay as it is."""
    word_of: Array
    """The index of the token in `words`, or -1 if the token must stay as it is."""
    keys: Array
    """The text of each token, in the form that the lexicon has."""
    joinable: Array
    """Whether the token and the next are words with one space between them, which may move."""
    repeated: Array
    """Whether the next token is the same word again."""
    clipped: Array
    """Whether the token is a non-word with an apostrophe after it, as `goin'` is."""
    columns: dict[str, Array]
    """The features of each token's context, by name. They apply to every edit of that token."""

    words: list[str]
    """The distinct words that need candidates, in lower case."""
    numbers: Array
    """The entry of each word in the lexicon, or -1."""
    names: Array
    """Whether the word is used as a name or is written in capitals."""

    def __init__(self, text: str, lexicon: Lexicon, own: Set[str]) -> None:
        """Lay out a text. `own` has the user's words in lower case, which never change."""
        tokens = tokenize(text)
        self._read(tokens)
        self._orthography = lexicon.orthography
        key_numbers = np.array([*map(lexicon.look_up, self._keys)], np.int64)
        self.entries = key_numbers[self._types]
        entries = lexicon.entries[self.entries]
        self._listed = listed = entries["listed"]
        follows_word = self._so_far(self._shapes >= _LOWER) > 0

        mark_ids = np.array([lexicon.mark_ids.get(key, NO_WORD) for key in self._keys], np.int32)
        self.ids = np.where(self._shapes == _MARK, mark_ids[self._types], entries["id"])
        self.ends = self._sentence_ends()
        self.cuts = self._line_starts() & follows_word

        lower, title = self._shapes == _LOWER, self._shapes == _CAPITAL
        capital = title & ~self._flags(self._orthography.capitalised_words.__contains__)
        name = self._names(capital, entries)
        plain = lower | (title & ~name)
        self.foreign = self._foreign(plain, key_numbers, lexicon)
        self.clipped = self._clipped() & plain & ~listed & ~self.foreign
        whole = ~(self._fragments(lexicon) | self.clipped | self.foreign)

        misfits = self._misfits(tokens.spaced)
        protected = (self._flags(lambda key: len(key) == 1) & ~misfits) | self._own(own, listed)
        editable = (plain | self._shouted(listed)) & whole & ~protected
        self.unknown = editable & ~listed & (entries["id"] == UNK)
        # A name or an acronym may change only if it is no known word.
        is_long = self._flags(lambda key: len(key) >= _SHORTEST_NAME)
        strange = (name | (self._shapes == _UPPER)) & ~editable & is_long & ~listed
        strange &= whole & ~protected & (entries["id"] == UNK)
        self._collect(editable | strange, strange)

        loose = (lower | editable) & whole
        self.joinable = loose & _after(loose & tokens.spaced & follows_word)
        self.repeated = self._repeated(loose | (plain & whole), tokens)
        self.columns = self._context_features(capital, listed) | self._name_features(strange)
        self.columns["misfit"] = misfits

    def _read(self, tokens: Tokens) -> None:
        """Keep the tokens, and work out what can be told of them without a lexicon."""
        self.spans, self.sentences = tokens.spans, tokens.sentences
        self._texts, self._types = tokens.texts, tokens.types
        self._breaks, self._owners = tokens.breaks, tokens.owners
        self._paragraphs = tokens.paragraphs
        self._keys = [folded(token) for token in self._texts]
        self.keys = np.array(self._keys, object)[self._types]
        self._shapes = np.array([*map(_shape, self._texts)], np.int8)[self._types]
        self._sentence = np.repeat(np.arange(len(self.sentences) - 1), np.diff(self.sentences))
        # A token touches the one before it if no white space comes between them.
        adjacent = self.spans[1:, 0] == self.spans[:-1, 1]
        self._touches = np.append(False, adjacent)[: len(self.spans)]
        # For each text, this counts how many more of its apostrophes are curly than straight.
        curly = np.array([token.count("’") - token.count("'") for token in self._texts])
        self._curly = np.bincount(self._owners, curly[self._types])

    def styled(self, node: int, text: str) -> str:
        """Give a replacement the case and the apostrophes of the token at `node`."""
        original = self._texts[self._types[node]]
        if original.isupper() and len(original) > 1:
            text = text.upper()
        elif text.islower() and (original[0].isupper() or self._needs_capital(node, text)):
            text = text[0].upper() + text[1:]
        if "'" not in text:
            return text
        usual = "’" if self._curly[self._owners[node]] > 0 else "'"
        return text.replace("'", next((c for c in original if c in APOSTROPHES), usual))

    def _needs_capital(self, node: int, word: str) -> bool:
        """Say whether a word takes a capital, and the writer usually gives such words one."""
        return word in self._orthography.capitalised_words and self._careful[self._owners[node]]

    @cached_property
    def _careful(self) -> Array:
        """Whether each text seldom has a correct word such as `I` in lower case."""
        such = self._flags(self._orthography.capitalised_words.__contains__) & self._listed
        lower = np.bincount(self._owners, such & (self._shapes == _LOWER))
        return lower <= _MOST_CARELESS * np.bincount(self._owners, such)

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
        starts, cuts = np.flatnonzero(self._breaks), self._breaks.copy()
        widths = np.diff(self.spans[starts, 0], prepend=self.spans[:1, 0].sum())
        cuts[starts] = (self._shapes[starts] != _LOWER) | (widths > _LONGEST_WRAPPED_LINE)
        return cuts

    def _names(self, capital: Array, entries: Array) -> Array:
        """Mark the capitalised tokens that are taken for names.

        A capital in mid-sentence shows a name. A word that opens a sentence, a line or a quotation
        is a name if the dictionary says so, if it is unlisted and has a capital in mid-sentence
        elsewhere in its text, or if the next word has a capital too.
        """
        bullet = (self._shapes == _MARK) | self._flags(_ITEM_NUMBER.fullmatch)
        quoted = _before(self._flags(lambda key: key in '"“')) & self._touches
        opens = (self._so_far(~bullet) == 0) | self.cuts | _before(self.cuts & bullet) | quoted
        words = self._owners << 32 | self._types
        inside = np.isin(words, words[capital & ~opens])
        named = entries["name"] | (inside & ~entries["listed"])
        return capital & (~opens | named | _after(capital & ~self.cuts))

    def _shouted(self, listed: Array) -> Array:
        """Mark the words in capitals whose sentence is all in capitals, and no list of acronyms."""
        upper = self._shapes == _UPPER
        words = self._in_sentence(upper & listed)
        mostly_words = (words > 1) & (words > self._in_sentence(upper) / 2)
        return upper & mostly_words & (self._in_sentence(self._shapes == _LOWER) == 0)

    def _foreign(self, telling: Array, key_numbers: Array, lexicon: Lexicon) -> Array:
        """Mark the tokens of the sentences whose `telling` words are of another language."""
        evidence = word_evidence(self._keys, key_numbers, lexicon)[self._types] * telling
        totals, firsts = np.bincount(self._sentence, evidence), self.sentences[:-1]
        places = self._paragraphs[firsts], self._owners[firsts]
        return foreign_sentences(totals, np.diff(self.sentences), *places)[self._sentence]

    def _clipped(self) -> Array:
        quote, touches = self._flags(lambda key: key in APOSTROPHES), self._touches
        quoting = self._so_far(quote & ~touches) > self._so_far(quote & touches)
        return _after(quote & touches & ~quoting)

    def _fragments(self, lexicon: Lexicon) -> Array:
        """Mark the tokens that are not whole words of the language.

        These are words with foreign letters, the halves of a word that is hyphenated across lines,
        and single letters that are attached to another token.
        """
        touches, letters = self._touches, lexicon.letters
        foreign = self._flags(lambda key: len(key) > MAX_LENGTH or not letters.issuperset(key))
        wrap = self._flags("-".__eq__) & touches & _after(self._breaks)
        affix = self._flags(lambda key: len(key) == 1) & touches  # As in word(s).
        return foreign | _after(wrap) | _before(wrap) | affix

    def _own(self, own: Set[str], listed: Array) -> Array:
        """Mark the user's words, and the inflections of them that no dictionary has."""
        if not own:
            return np.zeros(len(listed), bool)
        inflected = self._flags(lambda key: not own.isdisjoint(self._orthography.stems(key)))
        return self._flags(own.__contains__) | (inflected & ~listed)

    def _misfits(self, spaced: Array) -> Array:
        """Mark the words such as `a` that do not agree with their neighbours."""
        agreeing = self._flags(self._orthography.agreeing_words.__contains__)
        # Before an unknown word in lower case, the fault may well be in that word.
        is_sound = (self._shapes > _LOWER) | ((self._shapes == _LOWER) & self._listed)
        has_next = _after(is_sound & (spaced | self._breaks) & ~self.cuts)
        misfits = np.zeros(len(agreeing), bool)
        for node in np.flatnonzero(agreeing & has_next).tolist():
            before, after = self.keys[node - 1] if node else "", self._texts[self._types[node + 1]]
            misfits[node] = self._orthography.misfits(before, self.keys[node], after)
        return misfits

    def _repeated(self, words: Array, tokens: Tokens) -> Array:
        """Mark each of these words that comes again at once, in lower case and standing free."""
        same_sentence = np.diff(self._sentence, prepend=-1) == 0
        again = (self._shapes == _LOWER) & (tokens.spaced | self._breaks) & same_sentence
        is_same = np.append(self.keys[1:] == self.keys[:-1], False)[: len(words)]
        free = words & ~self._beside("-/")
        return free & is_same & _after(free & again & ~self.cuts)

    def _collect(self, wanted: Array, name: Array) -> None:
        """Set `words`, `numbers`, `names` and `word_of` from the tokens that are `wanted`.

        A word that is a name in one place and not in another is listed twice, since the two uses
        get different candidates.
        """
        distinct = {key: n for n, key in enumerate(dict.fromkeys(self._keys))}
        codes = 2 * np.array([distinct[key] for key in self._keys], np.int64)[self._types] + name
        _, firsts, inverse = np.unique(codes[wanted], return_index=True, return_inverse=True)
        firsts = np.flatnonzero(wanted)[firsts]
        self.word_of = np.full(len(wanted), -1)
        self.word_of[wanted] = inverse
        self.words = self.keys[firsts].tolist()
        self.numbers, self.names = self.entries[firsts], name[firsts]

    def _beside(self, marks: str) -> Array:
        """Mark the tokens that one of these marks joins to another."""
        joint = self._flags(marks.__contains__) & self._touches & _after(self._touches)
        return _before(joint) | _after(joint)

    def _context_features(self, capital: Array, listed: Array) -> dict[str, Array]:
        total, hyphenated = self._in_sentence, self._beside("-")
        first = self._so_far(self._shapes > _MARK) == 0
        quote = self._flags(_QUOTES.__contains__)
        suspects = self.unknown & ~hyphenated
        return {
            "non_word_capital": capital & ~listed,
            "word_capital": capital & listed,
            "hyphenated": hyphenated,
            "slashed": self._beside("/"),
            "quoted": _before(quote) & self._touches & _after(quote & self._touches),
            "word_near_non_words": listed * np.log1p(total(suspects & ~capital)),
            "non_word_near_non_words": ~listed * np.log(np.maximum(total(suspects), 1)),
            "casual": (total(first & (self._shapes == _LOWER)) > 0) | (total(self.ends) == 0),
            "sentence_length": np.log(np.maximum(total(self._shapes >= _LOWER), 5) / 15),
        }

    def _name_features(self, strange: Array) -> dict[str, Array]:
        """Describe the unknown words that have capitals. A person's name seldom comes alone."""
        upper, capital = self._shapes == _UPPER, self._shapes == _CAPITAL
        opens = self._so_far(self._shapes > _MARK) == 0
        return {
            "name": strange & ~upper,
            "name_opens": strange & opens,
            "name_beside_name": strange & (_before(strange) | _after(strange)),
            "name_after_capital": strange & _before(capital & ~opens),
            "acronym": strange & upper,
        }


def _shape(token: str) -> int:
    if not is_word(token):
        return _MARK if is_mark(token) else _OTHER
    if token == token.lower():
        return _LOWER
    if token[1:] == token[1:].lower():
        return _CAPITAL
    return _UPPER if token.isupper() else _MIXED


def _before(values: Array) -> Array:
    """Return, for each token, the value of the token before it."""
    return np.append(False, values)[:-1]


def _after(values: Array) -> Array:
    """Return, for each token, the value of the token after it."""
    return np.append(values, False)[1:]
