"""What each character might have been meant as, and the features of each such pair."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from rescorer import RescorerError
from rescorer.plugin_api import Array, scripts, starts_of
from rescorer_plugins.languages.zh.confusions import PAIR
from rescorer_plugins.languages.zh.dictionary import Dictionary
from rescorer_plugins.languages.zh.trie import OFFER

_CONFUSION_COUNT = 20  # A pair of the user's counts as if it had been seen so often.
_CODES = 0x110000
_TWO_CHARACTERS = re.compile(scripts.COMMON_HAN * 2)


def counted(pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]) -> dict[str, float]:
    """The error model is how often each character was typed for another: `edit:在>再`."""
    counts = Counter(
        f"edit:{a}>{b}"
        for typed, meant in pairs
        if len(typed) == len(meant)
        for a, b in zip(typed, meant, strict=True)
        if a != b and _TWO_CHARACTERS.fullmatch(a + b)
    )
    return {name: weights.get(name, 0) + count for name, count in counts.items()}


class Channel:
    def __init__(
        self,
        dictionary: Dictionary,
        weights: Mapping[str, float],
        confusions: Sequence[Sequence[str]],
        only_homophones: bool,
    ) -> None:
        for each in confusions:
            if len({*map(len, each)}) > 1:
                raise RescorerError(
                    f"{'、'.join(each)} differ in length, and Chinese is corrected character for "
                    "character. Take that set out."
                )
        own = counted([(a, b) for each in confusions for a in each for b in each], {})
        seen = {n: max(c, 0) for n, c in weights.items() if n.startswith("edit:") and len(n) == 8}
        seen |= {name: max(seen.get(name, 0), _CONFUSION_COUNT) for name in own}
        seen_keys, counts = _keys_of(seen), np.array([*seen.values()], np.float32)
        similar = dictionary.similar
        listed = similar["typed"].astype(np.int64) << 32 | similar["meant"]
        keys, places = np.unique(np.append(listed, seen_keys), return_inverse=True)
        pairs, count = np.zeros(len(keys), PAIR), np.zeros(len(keys), np.float32)
        pairs[places[: len(listed)]], count[places[len(listed) :]] = similar, counts
        pairs["typed"], pairs["meant"] = keys >> 32, keys & 0xFFFFFFFF
        mirrored, reverse = seen_keys << 32 | seen_keys >> 32, np.zeros_like(count)
        found = np.isin(mirrored, keys)
        reverse[keys.searchsorted(mirrored[found])] = counts[found]
        # The trie wants each character's offers by rising change.
        order = np.lexsort((~pairs["same_pinyin"], pairs["typed"]))
        if only_homophones:
            order = order[(pairs["same_pinyin"] | np.isin(keys, _keys_of(own)))[order]]
        self.pairs, self._count, self._reverse = pairs[order], count[order], reverse[order]
        self._typed = np.ascontiguousarray(self.pairs["typed"])
        self._mistyped = np.bincount(seen_keys >> 32, counts, _CODES).astype(np.float32)
        self._missed = np.bincount(seen_keys & 0xFFFFFFFF, counts, _CODES).astype(np.float32)
        self._frequencies = dictionary.frequencies

    def offers(self, symbols: Array, weights: Mapping[str, float]) -> tuple[Array, Array, Array]:
        """Each symbol's offers, itself first; where each one's start; and each offer's pair."""
        firsts, lasts = (self._typed.searchsorted(symbols, side) for side in ("left", "right"))
        starts = starts_of(1 + lasts - firsts)
        numbers = np.arange(starts[-1]) + np.repeat(firsts - 1 - starts[:-1], np.diff(starts))
        changes = np.delete(np.arange(starts[-1]), starts[:-1])
        rows, pairs = np.zeros(starts[-1], OFFER), self.pairs[numbers[changes]]
        rows["step"], rows["symbol"][starts[:-1]] = 1, symbols
        rows["symbol"][changes], rows["change"][changes] = pairs["meant"], 2 - pairs["same_pinyin"]
        columns = self.features(numbers[changes]).items()
        rows["score"][changes] = sum(weights[name] * column for name, column in columns)
        return rows, starts, numbers

    def features(self, numbers: Array) -> dict[str, Array]:
        pairs = self.pairs[numbers]
        typed, meant = pairs["typed"], pairs["meant"]
        return {name: pairs[name] for name in (PAIR.names or ())[2:]} | {
            "change": np.ones(len(pairs), np.float32),
            "pair_seen": np.log1p(self._count[numbers]),
            "pair_seen_reversed": np.log1p(self._reverse[numbers]),
            "typed_errors": np.log1p(self._mistyped[typed]),
            "meant_errors": np.log1p(self._missed[meant]),
            "typed_frequency": self._frequencies.take(typed, mode="clip") + 8,
            "meant_frequency": self._frequencies.take(meant, mode="clip") + 8,
        }


def _keys_of(names: Mapping[str, float]) -> Array:
    return np.array([ord(name[-3]) << 32 | ord(name[-1]) for name in names], np.int64)
