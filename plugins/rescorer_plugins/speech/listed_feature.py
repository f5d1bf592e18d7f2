"""The feature that favours the names of --words in candidate lists."""

from collections.abc import Sequence

from rescorer.plugin_api import Batch, CandidateList, Feature
from rescorer_plugins.speech.listed_words import ListedSpellings, PhraseCounter, without_accents

_FREE_LETTERS = 2  # As in the search, a name earns nothing for its first letters.


class ListedLetters(Feature):
    """The letters of the listed names that a candidate has, in any way that they are spoken."""

    def __init__(self, phrases: Sequence[str], language: str) -> None:
        spoken = [each for own in ListedSpellings(phrases, language).spoken for each in own]
        self._count = PhraseCounter([*spoken, *map(without_accents, spoken)])

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, list[int]]:
        return {"listed": [self._letters(text) for text in Batch.of(lists).texts]}

    def _letters(self, text: str) -> int:
        return sum(
            times * max(len("".join(filter(str.isalnum, name)).encode()) - _FREE_LETTERS, 0)
            for name, times in self._count(text).items()
        )
