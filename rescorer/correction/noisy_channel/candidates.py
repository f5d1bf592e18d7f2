"""What each distinct word might have been meant as, before any context is seen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from rescorer.correction.noisy_channel.deletion_index import Spelled
from rescorer.correction.noisy_channel.error_model import ErrorModel
from rescorer.correction.noisy_channel.letters import oddness
from rescorer.correction.noisy_channel.lexicon import RAREST, Lexicon, sound_of
from rescorer.decoding.lattice import NO_WORD
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array
from rescorer.runtime.threads import thread_count

_ENDINGS = ("s", "es", "d", "ed", "ing", "ly", "er", "ers", "ness", "ism", "ist", "al", "'s")
_BEGINNINGS = ("un", "re", "non", "pre", "de", "sub", "anti", "over", "inter", "multi")
_CONFUSION_COST = 8.0  # At most, however unlike two words are that are known to get mixed up.
_COMMON = RAREST + 7  # Of the parts of a split, a short one must be at least this frequent.


class Candidates(NamedTuple):
    """Each is one entry of the lexicon, or two, in place of the word at `owners`."""

    owners: Array
    first: Array
    second: Array
    columns: dict[str, Array]

    def select(self, chosen: Array) -> "Candidates":
        owners, first, second, columns = self
        kept = {name: column[chosen] for name, column in columns.items()}
        return Candidates(owners[chosen], first[chosen], second[chosen], kept)


class Generator:
    def __init__(
        self,
        lexicon: Lexicon,
        weights: Mapping[str, float],
        confusions: Array,
        only_homophones: bool,
    ) -> None:
        self._lexicon, self._channel = lexicon, ErrorModel(weights)
        self._confusions, self._only_homophones = confusions, only_homophones
        self._apostrophes = _apostrophes(lexicon.spelled)
        self._lengths = np.diff(lexicon.spelled.starts)
        self._sums = _sums(lexicon.spelled)
        self._alike = np.union1d(lexicon.homophones, confusions)

    def candidates(self, words: Sequence[str], numbers: Array, merges: Array) -> Candidates:
        """`numbers` are the words' entries. `merges` marks those that were typed with a space."""
        entries, typed = self._lexicon.entries, np.array(words, object)
        sounds = self._lexicon.sounds[numbers]
        sounds[numbers < 0] = [sound_of(word) for word in typed[numbers < 0]]
        keys = self._alike_pairs(numbers, np.flatnonzero(~merges))
        splits = np.empty((3, 0), np.int64)
        if not self._only_homophones:
            keys = np.append(
                keys, self._near_pairs(typed, sounds, entries["listed"][numbers], merges)
            )
            splits = self._splits(words, merges)
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) > 0]
        owners, found = keys >> 32, keys & 0xFFFFFFFF
        is_other = entries["variant"][found] != entries["variant"][numbers[owners]]
        useful = is_other & (entries["listed"][found] | (entries["frequency"][found] > _COMMON))
        whole = np.flatnonzero(merges)
        owners = np.concatenate([owners[useful], whole, splits[0]])
        first = np.concatenate([found[useful], numbers[whole], splits[1]])
        second = np.append(np.full(len(owners) - splits.shape[1], NO_WORD), splits[2])
        columns = self._features(typed, sounds, numbers, merges, owners, first, second)
        return Candidates(owners, first, second, columns)

    def _alike_pairs(self, numbers: Array, owners: Array) -> Array:
        starts, ends = (np.searchsorted(self._alike, numbers[owners] + k << 32) for k in (0, 1))
        places = np.arange((sizes := ends - starts).sum()) - np.repeat(sizes.cumsum() - ends, sizes)
        return np.repeat(owners, sizes) << 32 | self._alike[places] & 0xFFFFFFFF

    def _near_pairs(self, typed: Array, sounds: Array, listed: Array, merges: Array) -> Array:
        """A word may be one edit off, and a non-word two, or more if it sounds much the same."""
        lexicon, pairs = self._lexicon, []
        lengths = np.array([*map(len, typed)], int)
        long_sounds = np.array([len(sound) > 3 for sound in sounds], bool)
        for asked, index, depth, limit in (
            (listed & ~merges, "one_edit", 1, 1),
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
                close = _distances(queries[which], lexicon.sounds[found], depth) <= depth
                which, found = which[close], found[close]
            close = _distances(typed[owners[which]], lexicon.words[found], limit) <= limit
            pairs.append(owners[which[close]] << 32 | found[close])
        return np.concatenate(pairs)

    def _splits(self, words: Sequence[str], merges: Array) -> Array:
        find, entries = self._lexicon.numbers.get, self._lexicon.entries
        rows = [
            (owner, first, second, cut, len(word) - cut)
            for owner, word in enumerate(words)
            for cut in range(1, len(word) - 1)
            if (second := find(word[cut:])) is not None and (first := find(word[:cut])) is not None
        ]
        table = np.array(rows, np.int64).reshape(-1, 5).T
        parts = entries[table[1:3]]
        plausible = (parts["id"] != UNK) & (parts["frequency"] > _COMMON + 2 * (3 - table[3:]))
        return table[:3, (plausible & parts["listed"]).all(axis=0) & ~merges[table[0]]]

    def _features(
        self,
        typed: Array,
        sounds: Array,
        numbers: Array,
        merges: Array,
        owners: Array,
        first: Array,
        second: Array,
    ) -> dict[str, Array]:
        lexicon, spelled = self._lexicon, Spelled.of(typed.tolist())
        was, meant = lexicon.entries[numbers[owners]], lexicon.entries[first]
        split, merge = second != NO_WORD, merges[owners]
        respelled = ~(split | merge)
        real, non_word = was["listed"] & respelled, ~was["listed"]
        channel = self._channel.costs(lexicon.spelled, first, spelled, owners) * respelled
        length, new_length = np.diff(spelled.starts)[owners], self._lengths[first]
        pairs = numbers[owners] << 32 | first
        quotes = self._apostrophes[first] - _apostrophes(spelled)[owners]
        edits = _distances(typed[owners], lexicon.words[first], 4) * respelled
        apostrophe = (edits == 1) & (quotes != 0) & (new_length - length == quotes)
        last, new_last = (
            spelled.codes[spelled.starts[owners + 1] - 1],
            lexicon.spelled.codes[lexicon.spelled.starts[first + 1] - 1],
        )
        initial = (
            spelled.codes[spelled.starts[owners]]
            != lexicon.spelled.codes[lexicon.spelled.starts[first]]
        )
        derived = np.array(
            [n < 0 and self._is_derived(w) for w, n in zip(typed, numbers.tolist(), strict=True)],
            bool,
        )
        frequency, same_sound = meant["frequency"] - RAREST, sounds[owners] == lexicon.sounds[first]
        swap = (edits == 1) & (_sums(spelled)[owners] == self._sums[first])
        is_s, confused = ord("s"), _among(pairs, self._confusions) & respelled
        channel = np.where(confused, np.minimum(channel, _CONFUSION_COST), channel)
        return {
            "non_word": non_word,
            "non_word_channel": non_word * channel * ~apostrophe,
            "non_word_channel_per_letter": non_word * channel * ~apostrophe * 5 / length,
            "non_word_length": non_word * respelled * ~apostrophe * np.log(length),
            "non_word_frequency": non_word * respelled * frequency,
            "non_word_same_sound": non_word * respelled * same_sound,
            "non_word_edits": non_word * edits,
            "non_word_in_model": non_word & (was["id"] != UNK) & respelled,
            "non_word_spoken": non_word & was["spoken"] & ~apostrophe & respelled,
            "non_word_derived": derived[owners],
            "non_word_split": non_word & split,
            "non_word_split_frequency": non_word * split * (frequency - 12),
            "non_word_split_article": non_word & split & (new_length == 1),
            "non_word_one_edit": non_word & (edits == 1),
            "word": real,
            "word_channel": real * channel * ~apostrophe,
            "word_length": real * np.log(length),
            "word_frequency": real * frequency,
            "word_own_frequency": real * (was["frequency"] - RAREST),
            "word_same_sound": real & same_sound,
            "word_is_name": real & was["name"],
            "word_not_in_model": was["listed"] & (was["id"] == UNK),
            "word_plural": real & (length != new_length) & ((last == is_s) != (new_last == is_s)),
            "word_split": was["listed"] & split,
            "merge": merge,
            "word_swap": real & swap,
            "non_word_swap": non_word & swap,
            "non_word_oddness": non_word * (oddness(spelled, lexicon.letter_costs)[owners] - 5),
            "word_two_edits": real & (edits > 1),
            "word_inflected": real * (np.minimum(length, new_length) > 3) * (last != new_last),
            "homophone": _among(pairs, lexicon.homophones) & respelled,
            "confusion": confused,
            "apostrophe_added": apostrophe & (quotes > 0),
            "apostrophe_dropped": apostrophe & (quotes < 0),
            "apostrophe_non_word": apostrophe & non_word,
            "apostrophe_possessive": apostrophe & (quotes > 0) & (new_last == is_s) & ~confused,
            "first_letter": initial & respelled,
            "to_name": meant["name"] & (quotes <= 0),
            "to_word_not_in_model": meant["id"] == UNK,
        }

    def _is_derived(self, word: str) -> bool:
        """Whether it is a known word with a common affix, as new words often are."""
        stems = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
        stems += [word.removeprefix(start) for start in _BEGINNINGS if word.startswith(start)]
        return any(len(stem) > 3 and stem in self._lexicon.numbers for stem in stems)


def _distances(first: Array, second: Array, limit: int) -> Array:
    if not len(first):
        return np.empty(0, np.int32)
    return cpdist(
        first.tolist(),
        second.tolist(),
        scorer=OSA.distance,
        score_cutoff=limit,
        dtype=np.int32,
        workers=thread_count() if len(first) > 10_000 else 1,
    )


def _among(keys: Array, ordered: Array) -> Array:
    return np.searchsorted(ordered, keys, "right") > np.searchsorted(ordered, keys)


def _apostrophes(spelled: Spelled) -> Array:
    return np.diff(np.append(0, np.cumsum(spelled.codes == ord("'")))[spelled.starts])


def _sums(spelled: Spelled) -> Array:
    """Of one edit, only a swap leaves the sum of a word's code points as it is."""
    return np.diff(np.append(0, np.cumsum(spelled.codes, dtype=np.int64))[spelled.starts])
