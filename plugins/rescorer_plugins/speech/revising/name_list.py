"""The user's names, with the ways to say and to write each."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Language
from rescorer_plugins.speech.listed_words import spoken_units
from rescorer_plugins.speech.revising.familiarity import Familiarity
from rescorer_plugins.speech.revising.sounds import Pronouncer, Sound
from rescorer_plugins.speech.spoken_names import SpokenNames

_SHORTEST_PART = 4


class Target(NamedTuple):
    """One way to say a name."""

    name: str
    sound: Sound
    words: int
    """The number of words in which it is said."""


@lru_cache(1 << 16)
def folded(text: str) -> str:
    """Return a text without its capitals and silent marks."""
    return " ".join(spoken_units(text.lower()))


class NameList:
    def __init__(
        self, phrases: Sequence[str], language: Language, model: NgramModel | None
    ) -> None:
        self.phrases, self._common = {*phrases}, language.common_words
        self.familiarity, self.pronouncer = Familiarity(language, model), Pronouncer(language)
        listed = {*map(folded, phrases)}
        self.parts = {
            phrase: [
                word
                for word in phrase.split()
                if len(word) >= _SHORTEST_PART and word.isalpha() and folded(word) not in listed
                if not self.familiarity.is_ordinary(word)
            ]
            for phrase in phrases
        }
        """The words of each name that may also be said alone, as a surname is."""
        names = dict.fromkeys([*phrases, *(part for each in self.parts.values() for part in each)])
        spoken = SpokenNames(language.code, model)
        targets = (
            Target(name, sound, len(spoken_units(variant)))
            for name in names
            for variant in spoken.variants(name)
            for sound in self.pronouncer.sounds(variant)
            if sound.classes
        )
        self.targets = [*dict.fromkeys(targets)]

    def respelled(self, heard: str, name: str) -> str:
        """Return the spelling for a name that was heard rightly.

        An ordinary word such as `will` stays as it is. A list in title case or in lower case says
        nothing against `EV`, `McKay` or the `of` in a name, so they stay too.
        """
        telling = [word for word in folded(name).split() if word not in self._common]
        if name == heard.lower() or (len(telling) < 2 and self.familiarity.is_ordinary(name)):
            return heard
        kept = {
            word.lower(): word
            for n, word in enumerate(heard.split())
            if not word.islower() or (n > 0 and word in self._common)
        }
        return " ".join(kept.get(w.lower(), w) if w.istitle() else w for w in name.split())
