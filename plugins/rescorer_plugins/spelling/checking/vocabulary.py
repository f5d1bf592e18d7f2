"""Finds the words of a project that are one slip away from a word, by symmetric deletion."""

from bisect import bisect_right
from collections import Counter, defaultdict
from functools import cached_property

from rapidfuzz.distance import OSA

from rescorer_plugins.spelling.checking.prose import Usage

_LEAST_USES, _SHORTEST = 4, 5  # A rarer word may be a typo itself, and a shorter one is near many.


class Vocabulary:
    def __init__(self, usage: Usage) -> None:
        self._usage = usage

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self._usage.prose) + Counter(self._usage.code)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._counts)

    def has_longer(self, word: str) -> bool:
        """Say whether a word is the start of another."""
        place = bisect_right(self._sorted, word)
        return any(each.startswith(word) for each in self._sorted[place : place + 1])

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for word, count in self._counts.items():
            if count >= _LEAST_USES and len(word) >= _SHORTEST and word.isalpha():
                for key in _deletions(word):
                    index[key].append(word)
        return index

    def near(self, word: str) -> list[str]:
        found = {each for key in _deletions(word) for each in self._index.get(key, ())}
        return sorted(each for each in found if OSA.distance(word, each) == 1)


def _deletions(word: str) -> list[str]:
    return [word, *(word[:n] + word[n + 1 :] for n in range(len(word)))]
