"""The error model: what each character might have been meant as, and each pair's features."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from rescorer import RescorerError
from rescorer.plugin_api import Array
from rescorer.runtime.arrays import starts_of
from rescorer.text import scripts
from rescorer_plugins.languages.zh.confusions import PAIR
from rescorer_plugins.languages.zh.dictionary import Dictionary
from rescorer_plugins.languages.zh.trie import OFFER
from rescorer_plugins.spelling.noisy_channel.features import weighted
from rescorer_plugins.spelling.noisy_channel.pairs import are_among, packed, unpacked

_CONFUSION_COUNT = 20  # A pair from the user's confusion sets counts as seen this many times.
_RARE = -10.0  # A character whose log frequency is below this is seldom typed by accident.
_CODE_POINTS = 0x110000
_TWO_CHARACTERS = re.compile(scripts.COMMON_HAN * 2)


def error_counts(
    pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
) -> dict[str, float]:
    """Count how often each character was typed for another, and add the counts in `weights`.

    These counts are the error model. Each is named `edit:TYPED>MEANT`, as in `edit:在>再`.
    """
    counts = Counter(
        f"edit:{a}>{b}"
        for typed, meant in pairs
        if len(typed) == len(meant)
        for a, b in zip(typed, meant, strict=True)
        if a != b and _TWO_CHARACTERS.fullmatch(a + b)
    )
    return {name: weights.get(name, 0) + count for name, count in counts.items()}


class Channel:
    """The pairs of a typed character and a character that may have been meant.

    The pairs are the dictionary's similar characters, those that the error model has counts for,
    and those in the user's confusion sets.
    """

    def __init__(
        self,
        dictionary: Dictionary,
        weights: Mapping[str, float],
        confusions: Sequence[Sequence[str]],
        only_homophones: bool,
    ) -> None:
        _check_lengths(confusions)
        own = error_counts([(a, b) for each in confusions for a in each for b in each], {})
        seen = _seen_counts(weights, own)
        seen_keys, seen_counts = _keys_of(seen), np.array([*seen.values()], np.float32)
        seen_typed, seen_meant = unpacked(seen_keys)

        similar = dictionary.similar
        similar_keys = packed(similar["typed"].astype(np.int64), similar["meant"])
        keys, places = np.unique(np.append(similar_keys, seen_keys), return_inverse=True)
        pairs = np.zeros(len(keys), PAIR)
        pairs[places[: len(similar)]] = similar
        pairs["typed"], pairs["meant"] = unpacked(keys)
        counts = _counts_of(keys, seen_keys, seen_counts)
        reverse_counts = _counts_of(keys, packed(seen_meant, seen_typed), seen_counts)

        # The trie needs each character's offers in rising order of `change`, so homophones lead.
        order = np.lexsort((~pairs["same_pinyin"], pairs["typed"]))
        if only_homophones:
            allowed = pairs["same_pinyin"] | np.isin(keys, _keys_of(own))
            order = order[allowed[order]]
        self.pairs = pairs[order]
        """A `PAIR` record for each pair, sorted by the typed character."""
        self._count, self._reverse = counts[order], reverse_counts[order]
        self._typed = np.ascontiguousarray(self.pairs["typed"])

        # These count, by code point, how often a character was typed in error and was meant.
        self._mistyped = np.bincount(seen_typed, seen_counts, _CODE_POINTS).astype(np.float32)
        self._missed = np.bincount(seen_meant, seen_counts, _CODE_POINTS).astype(np.float32)
        self._frequencies = dictionary.frequencies

    def offers(self, symbols: Array, weights: Mapping[str, float]) -> tuple[Array, Array, Array]:
        """List the offers for each symbol: the symbol itself, and then what it may be meant as.

        Return the `OFFER` rows, the row at which each symbol's offers start, and each row's index
        in `pairs`. That index means nothing for a row that keeps its symbol.
        """
        first_pairs = self._typed.searchsorted(symbols, "left")
        last_pairs = self._typed.searchsorted(symbols, "right")
        starts = starts_of(1 + last_pairs - first_pairs)
        every, keeping = np.arange(starts[-1]), starts[:-1]
        changing = np.delete(every, keeping)
        numbers = every + np.repeat(first_pairs - 1 - keeping, np.diff(starts))
        pairs = self.pairs[numbers[changing]]

        rows = np.zeros(starts[-1], OFFER)
        rows["step"] = 1
        rows["symbol"][keeping] = symbols
        rows["symbol"][changing] = pairs["meant"]
        # A word may have changes that add up to 2: two homophones, or one other character.
        rows["change"][changing] = 2 - pairs["same_pinyin"]
        rows["score"][changing] = weighted(self.features(numbers[changing]), weights)
        return rows, starts, numbers

    def features(self, numbers: Array) -> dict[str, Array]:
        """Return the features of the pairs at the given indices of `pairs`."""
        pairs = self.pairs[numbers]
        typed, meant = pairs["typed"], pairs["meant"]
        # A frequent pair that does not sound alike must be a habit of this user's.
        sounds_alike = pairs["same_pinyin"] | pairs["fuzzy_pinyin"] | pairs["near_pinyin"]
        return {name: pairs[name] for name in (PAIR.names or ())[2:]} | {
            "change": np.ones(len(pairs), np.float32),
            "pair_seen": np.log1p(self._count[numbers]),
            "pair_known": self._count[numbers] > 0,
            "own_pair": (self._count[numbers] >= _CONFUSION_COUNT) & ~sounds_alike,
            "pair_seen_reversed": np.log1p(self._reverse[numbers]),
            "typed_errors": np.log1p(self._mistyped[typed]),
            "meant_errors": np.log1p(self._missed[meant]),
            "typed_frequency": self._frequencies.take(typed, mode="clip") + 8,
            "typed_rare": np.maximum(_RARE - self._frequencies.take(typed, mode="clip"), 0),
            "meant_frequency": self._frequencies.take(meant, mode="clip") + 8,
        }


def _check_lengths(confusions: Sequence[Sequence[str]]) -> None:
    for each in confusions:
        if len({*map(len, each)}) > 1:
            raise RescorerError(
                f"{'、'.join(each)} differ in length, and Chinese is corrected character for "
                "character. Take that set out."
            )


def _seen_counts(weights: Mapping[str, float], own: Mapping[str, float]) -> dict[str, float]:
    """Return the counts of the error model, with those of the user's `own` pairs raised."""
    seen = {
        name: max(count, 0)
        for name, count in weights.items()
        if name.startswith("edit:") and len(name) == len("edit:a>b")
    }
    return seen | {name: max(seen.get(name, 0), _CONFUSION_COUNT) for name in own}


def _counts_of(keys: Array, seen_keys: Array, seen_counts: Array) -> Array:
    """Return the count of each of the sorted `keys`, which is 0 unless it is among `seen_keys`."""
    found, counts = are_among(seen_keys, keys), np.zeros(len(keys), np.float32)
    counts[keys.searchsorted(seen_keys[found])] = seen_counts[found]
    return counts


def _keys_of(names: Mapping[str, float]) -> Array:
    """Pack the code points of each name `edit:TYPED>MEANT` into one key."""
    return np.array([packed(ord(name[-3]), ord(name[-1])) for name in names], np.int64)
