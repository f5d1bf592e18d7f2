"""The features of a candidate that its context does not change. Their weighted sum scores it.

A typed word is a *non-word* if no dictionary lists it. A non-word is nearly always wrong and a
real word nearly always right, so most features come twice, once for each case.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rescorer.decoding.lattice import NO_WORD
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.noisy_channel.deletion_index import Spelled
from rescorer_plugins.spelling.noisy_channel.error_model import ErrorModel, edit_distances
from rescorer_plugins.spelling.noisy_channel.letters import oddness
from rescorer_plugins.spelling.noisy_channel.lexicon import RAREST, Lexicon
from rescorer_plugins.spelling.noisy_channel.pairs import are_among, packed

Columns = dict[str, Array]

# Words that are known to get mixed up cost at most this, however unlike they look.
_CONFUSION_COST = 8.0
_MOST_EDITS = 4
_S = ord("s")


def weighted(columns: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    return np.asarray(sum(weights.get(name, 0.0) * column for name, column in columns.items()))


class TypedWords(NamedTuple):
    """The distinct words of a text that may change."""

    texts: Array
    numbers: Array
    """The entry of each word in the lexicon, or -1."""
    sounds: Array


class _Spelling(NamedTuple):
    """The properties of the spellings of some words that the features compare."""

    length: Array
    first_letter: Array
    last_letter: Array
    apostrophes: Array
    letter_sum: Array
    """The sum of the code points. Of all single edits, only a swap leaves it as it is."""

    @classmethod
    def of(cls, spelled: Spelled) -> "_Spelling":
        codes, starts = spelled

        def sums(values: Array) -> Array:
            return np.diff(np.append(0, np.cumsum(values, dtype=np.int64))[starts])

        ends = codes[starts[:-1]], codes[starts[1:] - 1]
        return cls(np.diff(starts), *ends, sums(codes == ord("'")), sums(codes))

    def select(self, words: Array) -> "_Spelling":
        return _Spelling(*(column[words] for column in self))


class _Comparison(NamedTuple):
    """How each candidate relates to the word that it would replace."""

    typed_entry: Array
    meant_entry: Array
    typed: _Spelling
    meant: _Spelling
    split: Array
    respelled: Array
    """Whether one word replaces one word. It is the opposite of `split`."""
    edits: Array
    cost: Array
    """The cost of those edits in the error model."""
    same_sound: Array
    confused: Array

    @property
    def swap(self) -> Array:
        return (self.edits == 1) & (self.typed.letter_sum == self.meant.letter_sum)

    @property
    def added_apostrophes(self) -> Array:
        return self.meant.apostrophes - self.typed.apostrophes

    @property
    def apostrophe(self) -> Array:
        """Whether the only edit adds or drops an apostrophe."""
        added = self.added_apostrophes
        return (self.edits == 1) & (added != 0) & (self.meant.length - self.typed.length == added)

    @property
    def adds_or_drops_ending(self) -> Array:
        """Whether the typed word is a longer or shorter form, as a coined plural would be."""
        differs_at_end = self.typed.last_letter != self.meant.last_letter
        return differs_at_end & (self.edits == np.abs(self.typed.length - self.meant.length))

    @property
    def frequency(self) -> Array:
        """The candidate's log frequency, shifted so that the rarest word has 0."""
        return self.meant_entry["frequency"] - RAREST


class SpellingFeatures:
    def __init__(self, lexicon: Lexicon, error_model: ErrorModel, confusions: Array) -> None:
        self._lexicon, self._error_model, self._confusions = lexicon, error_model, confusions
        self._spellings = _Spelling.of(lexicon.spelled)

    def of(self, typed: TypedWords, owners: Array, first: Array, second: Array) -> Columns:
        """Return the features of the candidates, which are given as in `Candidates`.

        Candidate i replaces the typed word `owners[i]` with the entry `first[i]`, followed by the
        entry `second[i]` if it is a split.
        """
        lexicon, spelled = self._lexicon, Spelled.of(typed.texts.tolist())
        pairs = packed(typed.numbers[owners], first)
        split, respelled = second != NO_WORD, second == NO_WORD
        confused = are_among(pairs, self._confusions) & respelled
        cost = self._error_model.costs(lexicon.spelled, first, spelled, owners) * respelled
        edits = edit_distances(typed.texts[owners], lexicon.words[first], _MOST_EDITS)
        comparison = _Comparison(
            typed_entry=lexicon.entries[typed.numbers[owners]],
            meant_entry=lexicon.entries[first],
            typed=_Spelling.of(spelled).select(owners),
            meant=self._spellings.select(first),
            split=split,
            respelled=respelled,
            edits=edits * respelled,
            cost=np.where(confused, np.minimum(cost, _CONFUSION_COST), cost),
            same_sound=typed.sounds[owners] == lexicon.sounds[first],
            confused=confused,
        )
        derived = np.zeros(len(typed.texts), bool)
        derived[typed.numbers < 0] = [*map(self._is_derived, typed.texts[typed.numbers < 0])]
        odd = oddness(spelled, lexicon.letter_costs)
        homophone = are_among(pairs, lexicon.homophones) & respelled
        return (
            _non_word_features(comparison, derived[owners], odd[owners])
            | _real_word_features(comparison)
            | _apostrophe_features(comparison)
            | _common_features(comparison, homophone)
        )

    def _is_derived(self, word: str) -> bool:
        """Say whether a word is a known one with a common affix, as new words often are."""
        rules = self._lexicon.orthography
        stems = [word.removesuffix(suffix) for suffix in rules.suffixes if word.endswith(suffix)]
        stems += [word.removeprefix(prefix) for prefix in rules.prefixes if word.startswith(prefix)]
        return any(len(stem) > 3 and stem in self._lexicon.numbers for stem in stems)


def _non_word_features(pair: _Comparison, derived: Array, odd: Array) -> Columns:
    """Return the features that apply where the typed word is a non-word.

    The constants that are subtracted are typical values, which keep the features near 0.
    """
    non_word, length = ~pair.typed_entry["listed"], pair.typed.length
    respelled, split = non_word & pair.respelled, non_word & pair.split
    misspelled = respelled & ~pair.apostrophe
    return {
        "non_word": non_word,
        "non_word_channel": misspelled * pair.cost,
        "non_word_channel_per_letter": misspelled * pair.cost * 5 / length,
        "non_word_length": misspelled * np.log(length),
        "non_word_frequency": respelled * pair.frequency,
        "non_word_same_sound": respelled & pair.same_sound,
        "non_word_edits": non_word * pair.edits,
        "non_word_in_model": respelled & (pair.typed_entry["id"] != UNK),
        "non_word_spoken": misspelled & pair.typed_entry["spoken"],
        "non_word_derived": derived,
        "non_word_split": split,
        "non_word_split_frequency": split * (pair.frequency - 12),
        "non_word_split_length": split * np.log(length / 7),
        "non_word_split_in_model": split & (pair.typed_entry["id"] != UNK),
        "non_word_split_article": split & (pair.meant.length == 1),
        "non_word_one_edit": non_word & (pair.edits == 1),
        "non_word_swap": non_word & pair.swap,
        "non_word_ending": misspelled & pair.adds_or_drops_ending,
        "non_word_oddness": non_word * (odd - 5),
    }


def _real_word_features(pair: _Comparison) -> Columns:
    typed, meant, listed = pair.typed, pair.meant, pair.typed_entry["listed"]
    respelled = listed & pair.respelled
    final_s_differs = (typed.last_letter == _S) != (meant.last_letter == _S)
    lacks_last_letter = meant.letter_sum - typed.letter_sum == meant.last_letter
    both_long = np.minimum(typed.length, meant.length) > 3
    return {
        "word": respelled,
        "word_channel": (respelled & ~pair.apostrophe) * pair.cost,
        "word_length": respelled * np.log(typed.length),
        "word_frequency": respelled * pair.frequency,
        "word_own_frequency": respelled * (pair.typed_entry["frequency"] - RAREST),
        "word_same_sound": respelled & pair.same_sound,
        "word_is_name": respelled & pair.typed_entry["name"],
        "word_not_in_model": listed & (pair.typed_entry["id"] == UNK),
        "word_plural": respelled & (typed.length != meant.length) & final_s_differs,
        "word_split": listed & pair.split,
        "word_swap": respelled & pair.swap,
        "word_two_edits": respelled & (pair.edits > 1),
        "word_cut_short": respelled & lacks_last_letter & (pair.edits == 1),
        "word_inflected": respelled & both_long & (typed.last_letter != meant.last_letter),
    }


def _apostrophe_features(pair: _Comparison) -> Columns:
    apostrophe = pair.apostrophe
    added = apostrophe & (pair.added_apostrophes > 0)
    return {
        "apostrophe_added": added,
        "apostrophe_dropped": apostrophe & ~added,
        "apostrophe_non_word": apostrophe & ~pair.typed_entry["listed"],
        "apostrophe_possessive": added & (pair.meant.last_letter == _S) & ~pair.confused,
    }


def _common_features(pair: _Comparison, homophone: Array) -> Columns:
    return {
        "homophone": homophone,
        # A writer who picks a homophone does not slip letter by letter.
        "homophone_channel": (homophone & ~pair.apostrophe) * pair.cost,
        "homophone_first_letter": homophone & (pair.typed.first_letter != pair.meant.first_letter),
        "confusion": pair.confused,
        "first_letter": pair.respelled & (pair.typed.first_letter != pair.meant.first_letter),
        "to_name": pair.meant_entry["name"] & (pair.added_apostrophes <= 0),
        "to_word_not_in_model": pair.meant_entry["id"] == UNK,
    }
