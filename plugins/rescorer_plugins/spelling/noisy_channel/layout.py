"""Decides which tokens of a text may change, and how each looks to the model."""

import re
from collections.abc import Callable, Sequence, Set
from functools import cached_property

import numpy as np

from rescorer.decoding.lattice import NO_WORD
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.noisy_channel.accents import (
    accents_first_vowel,
    without_stray_accent,
)
from rescorer_plugins.spelling.noisy_channel.error_model import MAX_LENGTH
from rescorer_plugins.spelling.noisy_channel.foreign import foreign_sentences, word_evidence
from rescorer_plugins.spelling.noisy_channel.lexicon import Lexicon
from rescorer_plugins.spelling.noisy_channel.token_table import (
    CAPITAL,
    LOWER,
    MARK,
    UPPER,
    TokenTable,
    after,
    before,
)
from rescorer_plugins.spelling.noisy_channel.tokens import APOSTROPHES, tokenize

_QUOTES = frozenset("\"'“”")
_ITEM_NUMBER = re.compile(r"\(?\d{1,3}[.)]|#+|>+")
_SHORTEST_NAME = 5
_MOST_CARELESS = 0.1  # A careful writer leaves at most this share of words such as I in lower case.
_CLAUSE = 12  # The orthography sees this many tokens on each side of a word.


class Layout(TokenTable):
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
    may_repeat: Array
    """Whether the token is repeated, and the repetition may be intended."""
    before_apostrophe: Array
    """Whether the token is a non-word with an apostrophe after it, as `goin'` is."""
    may_be_name: Array
    """Whether the token may change, although its capitals may show a name."""
    columns: dict[str, Array]
    """The features of each token's context, by name. They apply to every edit of that token."""

    words: list[str]
    """The distinct words that need candidates, in lower case."""
    numbers: Array
    """The entry of each word in the lexicon, or -1."""
    names: Array
    """Whether the word is used as a name or is written in capitals."""
    accented: Array
    """Whether the word was typed with an accent, which `words` leaves out."""
    restricted: Array
    """Whether it is a known or short name, which may only gain or lose an apostrophe, or become a
    word that it is often confused with."""

    def __init__(
        self, text: str, lexicon: Lexicon, own: Set[str], spaces: Sequence[int] = ()
    ) -> None:
        """Lay out a text. `own` has the user's words in lower case, which never change.

        The text is read as if it had a space at each of the offsets `spaces`.
        """
        super().__init__(tokenize(text, spaces))
        self._lexicon, self._orthography = lexicon, lexicon.orthography
        type_entries = np.array([*map(lexicon.look_up, self._keys)], np.int64)
        self.entries = type_entries[self._types]
        records = lexicon.entries[self.entries]
        self._listed = listed = records["listed"]
        out_of_vocabulary = ~listed & (records["id"] == UNK)

        # These say how the model reads the tokens.
        follows_word = self._so_far(self._shapes >= LOWER) > 0
        mark_ids = np.array([lexicon.mark_ids.get(key, NO_WORD) for key in self._keys], np.int32)
        self.ids = np.where(self._shapes == MARK, mark_ids[self._types], records["id"])
        self.ends = self._sentence_ends()
        self.cuts = self._line_starts() & follows_word

        # These divide the words into proper names, common words, and those that never change.
        lower, title, upper = (self._shapes == shape for shape in (LOWER, CAPITAL, UPPER))
        capitalised = title & ~self._flags(self._orthography.capitalised_words.__contains__)
        name = self._proper_names(capitalised, records["name"])
        common = lower | (title & ~name)
        self.foreign = self._in_foreign_sentence(common, type_entries)
        elided, misfits = self._before_apostrophe(), self._misfits()
        self.before_apostrophe = elided & common & ~listed & ~self.foreign
        whole = ~(self._fragments() | elided | self.foreign)
        protected = self._protected(own, misfits)

        # These are the four kinds of token that get candidates.
        free = whole & ~protected
        editable = free & (common | self._in_upper_case_sentence())
        is_long = self._flags(lambda key: len(key) >= _SHORTEST_NAME)
        unknown_name = free & ~editable & (name | upper) & is_long & out_of_vocabulary
        restricted = free & ~(editable | unknown_name) & self._confusable_names()
        accented = self._flags(lambda key: without_stray_accent(key, lexicon) != key)
        accented &= lower & ~(self._broken_across_lines() | elided | self.foreign | protected)
        self._collect(editable | unknown_name | restricted | accented, unknown_name, restricted)
        self.unknown = editable & out_of_vocabulary
        self.may_be_name = unknown_name | (restricted & title)

        # These are for the edits of two neighbouring tokens.
        pairable = (lower | editable) & whole
        self.joinable = pairable & after(pairable & self.tokens.spaced & follows_word)
        self.repeated = self._repeated(pairable | (common & whole))
        self.may_repeat = self._judged(self.repeated, 2, self._orthography.may_repeat)

        defensible = self._flags(self._orthography.defensible_words.__contains__)
        self.columns = {
            **self._context_features(capitalised),
            **self._name_features(unknown_name),
            "misfit": misfits,
            "defensible": self._judged(defensible, 1, self._orthography.may_stand),
            "rare": self._flags(self._orthography.is_rare) & ~listed,
            "accent": accented,
            "accent_first_vowel": accented & self._flags(accents_first_vowel),
            "guarded": restricted,
            "guarded_name": restricted & records["name"],
        }

    def styled(self, node: int, text: str) -> str:
        """Give a replacement the case and the apostrophes of the token at `node`."""
        original = self.tokens.texts[self._types[node]]
        if original.isupper() and len(original) > 1:
            text = text.upper()
        elif text.islower() and (original[0].isupper() or self._needs_capital(node, text)):
            text = text[0].upper() + text[1:]
        if "'" not in text:
            return text
        usual = "’" if self._curly[self.tokens.owners[node]] > 0 else "'"
        return text.replace("'", next((c for c in original if c in APOSTROPHES), usual))

    def _confusable_names(self) -> Array:
        """Mark the capitalised words that are often confused, or that an apostrophe may change."""
        confused = {word for each in self._orthography.confusions for word in each if len(word) > 2}
        known = self._lexicon.numbers
        may_change = self._flags(
            lambda key: "'" in key or key in confused or f"{key[:-1]}'{key[-1]}" in known
        )
        is_slip = (self._shapes == UPPER) & ~self._listed & self._flags(lambda key: len(key) > 3)
        return may_change & ((self._shapes == CAPITAL) | is_slip)

    def _needs_capital(self, node: int, word: str) -> bool:
        """Say whether a word takes a capital, and the writer usually gives such words one."""
        return (
            word in self._orthography.capitalised_words and self._careful[self.tokens.owners[node]]
        )

    @cached_property
    def _careful(self) -> Array:
        """Whether each text seldom has a correct word such as `I` in lower case."""
        such = self._flags(self._orthography.capitalised_words.__contains__) & self._listed
        lower = np.bincount(self.tokens.owners, such & (self._shapes == LOWER))
        return lower <= _MOST_CARELESS * np.bincount(self.tokens.owners, such)

    def _proper_names(self, capital: Array, listed_as_name: Array) -> Array:
        """Mark the capitalised tokens that are taken for names.

        A capital in mid-sentence shows a name. A word that opens a sentence, a line or a quotation
        is a name if the dictionary says so, if it is unlisted and has a capital in mid-sentence
        elsewhere in its text, or if the next word has a capital too.
        """
        bullet = (self._shapes == MARK) | self._flags(_ITEM_NUMBER.fullmatch)
        quoted = before(self._flags(lambda key: key in '"“')) & self._touches
        opens = (self._so_far(~bullet) == 0) | self.cuts | before(self.cuts & bullet) | quoted
        words = self.tokens.owners << 32 | self._types
        capital_elsewhere = np.isin(words, words[capital & ~opens])
        named = listed_as_name | (capital_elsewhere & ~self._listed)
        return capital & (~opens | named | after(capital & ~self.cuts))

    def _in_upper_case_sentence(self) -> Array:
        """Mark the words in capitals of a sentence in capitals, unless it is a list of acronyms."""
        upper = self._shapes == UPPER
        words = self._in_sentence(upper & self._listed)
        mostly_words = (words > 1) & (words > self._in_sentence(upper) / 2)
        return upper & mostly_words & (self._in_sentence(self._shapes == LOWER) == 0)

    def _in_foreign_sentence(self, common: Array, type_entries: Array) -> Array:
        """Mark the tokens of the sentences whose `common` words are of another language."""
        evidence = word_evidence(self._keys, type_entries, self._lexicon)[self._types] * common
        totals, firsts = np.bincount(self._sentence, evidence), self.sentences[:-1]
        places = self.tokens.paragraphs[firsts], self.tokens.owners[firsts]
        return foreign_sentences(totals, np.diff(self.sentences), *places)[self._sentence]

    def _fragments(self) -> Array:
        """Mark the tokens that are not whole words of the language.

        These are words with foreign letters, the halves of a word that is hyphenated across lines,
        and single letters that are attached to another token.
        """
        letters = self._lexicon.letters
        foreign = self._flags(lambda key: len(key) > MAX_LENGTH or not letters.issuperset(key))
        affix = self._flags(lambda key: len(key) == 1) & self._touches  # As in word(s).
        return foreign | self._broken_across_lines() | affix

    def _broken_across_lines(self) -> Array:
        wrap = self._flags("-".__eq__) & self._touches & after(self.tokens.breaks)
        return after(wrap) | before(wrap)

    def _protected(self, own: Set[str], misfits: Array) -> Array:
        """Mark single letters, technical terms, and the user's words with their unlisted forms."""
        protected = self._flags(lambda key: len(key) == 1) & ~misfits
        protected |= self._flags(self._orthography.is_term)
        if own:
            inflected = self._flags(lambda key: not own.isdisjoint(self._orthography.stems(key)))
            protected |= self._flags(own.__contains__) | (inflected & ~self._listed)
        return protected

    def _misfits(self) -> Array:
        """Mark the words such as `a` that do not agree with their neighbours."""
        agreeing = self._flags(self._orthography.agreeing_words.__contains__)
        # Before an unknown word in lower case, the fault may well be in that word.
        is_trusted = (self._shapes > LOWER) | ((self._shapes == LOWER) & self._listed)
        has_next = after(is_trusted & (self.tokens.spaced | self.tokens.breaks) & ~self.cuts)
        misfits = np.zeros(len(agreeing), bool)
        for node in np.flatnonzero(agreeing & has_next).tolist():
            previous = self.keys[node - 1] if node else ""
            following = self.tokens.texts[self._types[node + 1]]
            misfits[node] = self._orthography.misfits(previous, self.keys[node], following)
        return misfits

    def _repeated(self, words: Array) -> Array:
        """Mark each of these words that is repeated in lower case, with no hyphen or slash."""
        same_sentence = np.diff(self._sentence, prepend=-1) == 0
        again = (self._shapes == LOWER) & (self.tokens.spaced | self.tokens.breaks) & same_sentence
        is_same = np.append(self.keys[1:] == self.keys[:-1], False)[: len(words)]
        free = words & ~self._beside("-/")
        return free & is_same & after(free & again & ~self.cuts)

    def _judged(self, asked: Array, length: int, test: Callable[[str, str, str], bool]) -> Array:
        """Test each of these words with the clause around the `length` tokens that it starts."""
        passed = np.zeros(len(asked), bool)
        for node in np.flatnonzero(asked).tolist():
            following = self.clause_after(node + length - 1, _CLAUSE)
            passed[node] = test(self.clause_before(node, _CLAUSE), self.keys[node], following)
        return passed

    def _collect(self, wanted: Array, unknown_name: Array, restricted: Array) -> None:
        """Set `words`, the arrays beside it, and `word_of`, from the tokens that are `wanted`.

        A word that is a name in one place and not in another is listed twice, since the two uses
        get different candidates.
        """
        distinct = {key: n for n, key in enumerate(dict.fromkeys(self._keys))}
        codes = np.array([distinct[key] for key in self._keys], np.int64)[self._types]
        codes = 3 * codes + unknown_name + 2 * restricted
        _, firsts, inverse = np.unique(codes[wanted], return_index=True, return_inverse=True)
        firsts = np.flatnonzero(wanted)[firsts]
        self.word_of = np.full(len(wanted), -1)
        self.word_of[wanted] = inverse
        self.words = [without_stray_accent(key, self._lexicon) for key in self.keys[firsts]]
        self.accented = self.keys[firsts] != np.array(self.words, object)
        self.numbers, self.restricted = self.entries[firsts], restricted[firsts]
        self.names = unknown_name[firsts] | self.restricted

    def _context_features(self, capital: Array) -> dict[str, Array]:
        listed, total, hyphenated = self._listed, self._in_sentence, self._beside("-")
        first = self._so_far(self._shapes > MARK) == 0
        quote = self._flags(_QUOTES.__contains__)
        suspects = self.unknown & ~hyphenated
        return {
            "non_word_capital": capital & ~listed,
            "word_capital": capital & listed,
            "hyphenated": hyphenated,
            "slashed": self._beside("/"),
            "quoted": before(quote) & self._touches & after(quote & self._touches),
            "word_near_non_words": listed * np.log1p(total(suspects & ~capital)),
            "non_word_near_non_words": ~listed * np.log(np.maximum(total(suspects), 1)),
            "casual": (total(first & (self._shapes == LOWER)) > 0) | (total(self.ends) == 0),
            "sentence_length": np.log(np.maximum(total(self._shapes >= LOWER), 5) / 15),
        }

    def _name_features(self, unknown_name: Array) -> dict[str, Array]:
        """Describe the unknown words that have capitals. A person's name seldom comes alone."""
        upper, capital = self._shapes == UPPER, self._shapes == CAPITAL
        opens = self._so_far(self._shapes > MARK) == 0
        return {
            "name": unknown_name & ~upper,
            "name_opens": unknown_name & opens,
            "name_beside_name": unknown_name & (before(unknown_name) | after(unknown_name)),
            "name_after_capital": unknown_name & before(capital & ~opens),
            "acronym": unknown_name & upper,
        }
