"""Decides which tokens of a text may change, and how each looks to the model."""

import re
from collections.abc import Callable, Set

import numpy as np

from rescorer.correction.noisy_channel.error_model import MAX_LENGTH
from rescorer.correction.noisy_channel.foreign import foreign_sentences, word_evidence
from rescorer.correction.noisy_channel.lexicon import Lexicon
from rescorer.correction.noisy_channel.tokens import APOSTROPHES, Tokens, folded, is_word, tokenize
from rescorer.decoding.lattice import CUT, NO_WORD
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array

# The shapes of tokens. Those from _LOWER on are words, in their several cases.
_MARK, _OTHER, _LOWER, _CAPITAL, _UPPER, _MIXED = range(6)
_END_MARKS, _CUTTING_MARKS = ".!?…", ",;:()[]—–|"
_ITEM_NUMBER = re.compile(r"\(?\d{1,3}[.)]|#+|>+")
_LONGEST_WRAPPED_LINE = 130


class Layout:
    """The tokens of a text, and the distinct words among them that need candidates.

    Token n is at node n of the lattice. `spans`, `entries`, `ids`, `cuts`, `ends`, `unknown`,
    `foreign`, `word_of`, `merge_of` and each of `columns` have an element for each token.
    `numbers`, `names` and `merges` have an element for each of `words`.
    """

    spans: Array
    """The start and end offsets of each token in the text."""
    sentences: Array
    """The first token of each sentence, and then the number of tokens."""
    entries: Array
    """The entry of each token in the lexicon, or -1."""
    ids: Array
    """The model's id of each token. A mark is `CUT` if it breaks the context, or else `NO_WORD`."""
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
    merge_of: Array
    """The index in `words` of the token joined to the next one, or -1 if they may not merge."""
    columns: dict[str, Array]
    """The features of each token's context, by name. They apply to every edit of that token."""

    words: list[str]
    """The distinct words that need candidates, in lower case. Merged words come last."""
    numbers: Array
    """The entry of each word in the lexicon, or -1."""
    names: Array
    """Whether the word is used as a name, which may change only to one of the user's own words."""
    merges: Array
    """Whether the word was made by joining two tokens."""

    def __init__(self, text: str, lexicon: Lexicon, own: Set[str], merging: bool) -> None:
        """Lay out a text.

        `own` has the user's words in lower case, which never change. If `merging` is true, two
        tokens that make a word together are offered as that word.
        """
        tokens = tokenize(text)
        self._read(tokens)
        key_numbers = np.array([*map(lexicon.look_up, self._keys)], np.int64)
        numbers = key_numbers[self._types]
        self.entries, entries = numbers, lexicon.entries[numbers]
        listed = entries["listed"]
        follows_word = self._so_far(self._shapes >= _LOWER) > 0

        self.ids = np.where(self._shapes == _MARK, NO_WORD, entries["id"])
        self.ids[self._flags(_CUTTING_MARKS.__contains__)] = CUT
        self.ends = self._sentence_ends()
        self.cuts = self._line_starts() & follows_word

        lower, title = self._shapes == _LOWER, self._shapes == _CAPITAL
        capital = title & ~self._flags(lexicon.orthography.capitalised_words.__contains__)
        name = self._names(capital, entries)
        self.foreign = self._foreign(lower | (title & ~name), key_numbers, lexicon)
        whole = ~(self._fragments(listed, lexicon) | self.foreign)
        protected = self._flags(lambda key: len(key) == 1 or key in own)
        changeable = (lower | title | self._shouted(listed)) & whole & ~protected
        editable = changeable & ~name
        self.unknown = editable & ~listed & (entries["id"] == UNK)

        # Even a name needs candidates if it might be a misspelling of one of the user's words.
        may_be_own_word = changeable & ~listed & bool(own)
        self._collect(editable | may_be_own_word, name, numbers)
        single_words = len(self.words)
        self.merge_of = np.full(len(self.spans), -1)
        if merging:
            mergeable = (lower | editable) & whole & ~name
            merges_with_next = mergeable & _after(mergeable & tokens.spaced & follows_word)
            self._add_merges(np.flatnonzero(merges_with_next), lexicon)
        self.merges = np.arange(len(self.words)) >= single_words
        self.columns = self._context_features(capital, listed)

    def _read(self, tokens: Tokens) -> None:
        """Keep the tokens, and work out what can be told of them without a lexicon."""
        self.spans, self.sentences = tokens.spans, tokens.sentences
        self._texts, self._types = tokens.texts, tokens.types
        self._breaks, self._owners = tokens.breaks, tokens.owners
        self._paragraphs = tokens.paragraphs
        self._keys = [folded(token) for token in self._texts]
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
        elif text.islower() and original[0].isupper():
            text = text[0].upper() + text[1:]
        if "'" not in text:
            return text
        usual = "’" if self._curly[self._owners[node]] > 0 else "'"
        return text.replace("'", next((c for c in original if c in APOSTROPHES), usual))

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
        end_marks = self._flags(lambda key: key[-1] in _END_MARKS)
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
        totals = np.bincount(self._sentence, evidence)
        return foreign_sentences(totals, self._paragraphs[self.sentences[:-1]])[self._sentence]

    def _fragments(self, listed: Array, lexicon: Lexicon) -> Array:
        """Mark the tokens that are not whole words of the language.

        These are words with foreign letters, clipped words, the halves of a word that is hyphenated
        across lines, and single letters that are attached to another token.
        """
        touches, letters = self._touches, lexicon.letters
        foreign = self._flags(lambda key: len(key) > MAX_LENGTH or not letters.issuperset(key))
        quote = self._flags(lambda key: key in APOSTROPHES)
        quoting = self._so_far(quote & ~touches) > self._so_far(quote & touches)
        clipped = _after(quote & touches & ~quoting) & ~listed  # As in goin'.
        wrap = self._flags("-".__eq__) & touches & _after(self._breaks)
        affix = self._flags(lambda key: len(key) == 1) & touches  # As in word(s).
        return foreign | clipped | _after(wrap) | _before(wrap) | affix

    def _collect(self, wanted: Array, name: Array, numbers: Array) -> None:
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
        self.words = [self._keys[n] for n in self._types[firsts].tolist()]
        self.numbers, self.names = numbers[firsts], name[firsts]

    def _add_merges(self, places: Array, lexicon: Lexicon) -> None:
        """Add to `words` each listed word that a token at `places` makes with the next token."""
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
    """Return, for each token, the value of the token before it."""
    return np.append(False, values)[:-1]


def _after(values: Array) -> Array:
    """Return, for each token, the value of the token after it."""
    return np.append(values, False)[1:]
