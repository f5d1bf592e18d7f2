"""Finds what each distinct word might have been meant as, before any context is seen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.decoding.lattice import NO_WORD
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.noisy_channel.error_model import ErrorModel, edit_distances
from rescorer_plugins.spelling.noisy_channel.features import SpellingFeatures, TypedWords
from rescorer_plugins.spelling.noisy_channel.lexicon import RAREST, Lexicon
from rescorer_plugins.spelling.noisy_channel.pairs import are_among, packed, partners, unpacked

# A candidate that no dictionary lists, or a three-letter part of a split, must have a log frequency
# above this.
COMMON = RAREST + 7


class Candidates(NamedTuple):
    """Parallel arrays with an element for each candidate replacement of a typed word."""

    owners: Array
    """The index of the typed word that each candidate would replace."""
    first: Array
    """The candidate's entry in the lexicon, or that of its first word if it is a split."""
    second: Array
    """The entry of the second word of a split, and otherwise `NO_WORD`."""
    columns: dict[str, Array]
    """The features of the candidates, by name."""

    def select(self, chosen: Array) -> "Candidates":
        owners, first, second, columns = self
        kept = {name: column[chosen] for name, column in columns.items()}
        return Candidates(owners[chosen], first[chosen], second[chosen], kept)

    def followed_by(self, more: "Candidates") -> "Candidates":
        """Join two tables. A feature that one of them lacks is 0 there."""
        columns = {
            name: np.concatenate(
                [each.columns.get(name, np.zeros(len(each.owners), bool)) for each in (self, more)]
            )
            for name in self.columns | more.columns
        }
        owners, first, second = map(np.append, self[:3], more[:3])
        return Candidates(owners, first, second, columns)


class CandidateGenerator:
    def __init__(
        self,
        lexicon: Lexicon,
        weights: Mapping[str, float],
        confusions: Array,
        only_homophones: bool,
    ) -> None:
        """`confusions` has the sorted keys of the pairs of entries that get mixed up."""
        self._lexicon, self._only_homophones = lexicon, only_homophones
        self._features = SpellingFeatures(lexicon, ErrorModel(weights), confusions)
        self._lengths = np.diff(lexicon.spelled.starts)
        self._alike = np.union1d(lexicon.homophones, confusions)

    def candidates(self, words: Sequence[str], numbers: Array) -> Candidates:
        """Find the respellings and splits of some words, with their features.

        `numbers` has each word's entry in the lexicon, or -1.
        """
        texts, sounds = np.array(words, object), self._lexicon.sounds[numbers]
        sounds[numbers < 0] = [*map(self._lexicon.orthography.sound_of, texts[numbers < 0])]
        typed = TypedWords(texts, numbers, sounds)
        inflections = self._inflections(typed)
        owners, entries = self._respellings(typed, inflections)
        splits = np.empty((3, 0), np.int64) if self._only_homophones else self._splits(words)
        split_owners, first_parts, second_parts = splits
        second = np.append(np.full(len(owners), NO_WORD), second_parts)
        owners = np.append(owners, split_owners)
        first = np.append(entries, first_parts)
        columns = self._features.of(typed, owners, first, second)
        columns["word_form"] = are_among(packed(owners, first), inflections) & (second == NO_WORD)
        columns["word_far_form"] = columns["word_form"] & columns["word_two_edits"]
        return Candidates(owners, first, second, columns)

    def _inflections(self, typed: TypedWords) -> Array:
        """Return the sorted, packed pairs of a real word's index and each of its inflections."""
        listed = self._lexicon.entries["listed"][typed.numbers] & (not self._only_homophones)
        find, forms_of = self._lexicon.numbers.get, self._lexicon.orthography.inflections
        keys = [
            packed(owner, entry)
            for owner in np.flatnonzero(listed).tolist()
            for form in forms_of(typed.texts[owner])
            if (entry := find(form)) is not None
        ]
        return np.unique(np.array(keys, np.int64))

    def _respellings(self, typed: TypedWords, inflections: Array) -> tuple[Array, Array]:
        """Find the single words that each word might have been meant as.

        Return two parallel arrays: the index of the typed word, and the entry of the candidate.
        """
        entries = self._lexicon.entries
        keys = packed(*partners(typed.numbers, self._alike))
        if not self._only_homophones:
            keys = np.concatenate([keys, self._near_pairs(typed), inflections])
        keys.sort()
        owners, found = unpacked(keys[np.diff(keys, prepend=-1) > 0])
        is_other_word = entries["variant"][found] != entries["variant"][typed.numbers[owners]]
        is_real_word = entries["listed"][found] | (entries["frequency"][found] > COMMON)
        return owners[is_other_word & is_real_word], found[is_other_word & is_real_word]

    def _near_pairs(self, words: TypedWords) -> Array:
        """Return the packed pairs of a typed word's index and an entry that is spelled like it.

        A real word may be one edit from the entry. A non-word may be two edits from it, or four if
        the two sound much the same.
        """
        lexicon, pairs = self._lexicon, []
        typed, numbers, sounds = words
        listed = lexicon.entries["listed"][numbers]
        lengths = np.array([*map(len, typed)], int)
        long_sounds = np.array([len(sound) > 3 for sound in sounds], bool)
        for asked, index, depth, limit in (
            (listed, "one_edit", 1, 1),
            (~listed, "two_edits", 2, 2),
            (~listed & ~long_sounds, "sound", 0, 4),
            (~listed & long_sounds, "sound", 1, 4),
        ):
            owners = np.flatnonzero(asked)
            queries = (sounds if index == "sound" else typed)[owners]
            which, found = lexicon.near(index, queries.tolist(), depth)
            # Lengths are cheaper to compare than letters.
            close = np.abs(lengths[owners[which]] - self._lengths[found]) <= min(limit, 3)
            which, found = which[close], found[close]
            if index == "sound":
                close = edit_distances(queries[which], lexicon.sounds[found], depth) <= depth
                which, found = which[close], found[close]
            close = edit_distances(typed[owners[which]], lexicon.words[found], limit) <= limit
            pairs.append(packed(owners[which[close]], found[close]))
        return np.concatenate(pairs)

    def _splits(self, words: Sequence[str]) -> Array:
        """Cut words into two common ones. The rows are the word's number, and each part's entry."""
        find, entries = self._lexicon.numbers.get, self._lexicon.entries
        rows = [
            (owner, first, second, cut, len(word) - cut)
            for owner, word in enumerate(words)
            for cut in range(1, len(word) - 1)
            if (second := find(word[cut:])) is not None and (first := find(word[:cut])) is not None
        ]
        table = np.array(rows, np.int64).reshape(-1, 5).T
        parts, part_lengths = entries[table[1:3]], table[3:]
        # The shorter a part is, the more often it is a word by chance.
        is_common = parts["frequency"] > COMMON + 2 * (3 - part_lengths)
        is_plausible = (parts["id"] != UNK) & is_common & parts["listed"]
        return table[:3, is_plausible.all(axis=0)]
