from collections.abc import Callable, Mapping, Sequence, Set
from typing import ClassVar

from rescorer.plugin_api import CorrectionApplication, Domain, Language
from rescorer_plugins.languages.en import regions, spoken, word_forms
from rescorer_plugins.languages.en.technical import TechnicalProse
from rescorer_plugins.languages.en.terms import is_computing_term


class English(Language):
    """English, in its American and British spellings."""

    name = "English"
    aliases = ("american", "british", "eng")
    locales: ClassVar[Mapping[str, str]] = {
        "en": "English",
        "en-US": "English (US)",
        "en-GB": "English (GB)",
        "en-AU": "English (Australian)",
        "en-CA": "English (Canadian)",
    }
    model = "en"
    # Words such as a, in, no and was are left out, since they are as common in other languages.
    common_words = frozenset(
        """
        the of and to is that it for with on are be this have from or by but not what all were we
        when your can there use each which she how their if would about then them these some her
        him into has more could my than been who its now did get you they his at our should does
        """.split()
    )
    sample = "Is their a zorvk?"
    fillers = spoken.FILLERS
    stems = staticmethod(word_forms.stems)
    is_term = staticmethod(is_computing_term)

    def spell_numbers(self, text: str) -> str:
        return super().spell_numbers(spoken.with_spoken_forms(text))

    def standardise_numbers(self, text: str) -> str:
        from rescorer_plugins.languages.en.readings_of_numbers import standardised

        return standardised(text)

    def normalisers(self) -> Mapping[str, Callable[[str], str]]:
        from rescorer_plugins.languages.en.whisper import whisper_normalised

        return {"whisper": whisper_normalised}

    def corrector(self, only_homophones: bool) -> CorrectionApplication:
        from rescorer_plugins.languages.en.spelling import EnglishSpelling

        return EnglishSpelling(only_homophones)

    def pronunciations(self, word: str) -> Sequence[str]:
        from rescorer_plugins.languages.en.pronouncing import pronunciations

        return pronunciations(word)

    def ordinary_words(self) -> Set[str]:
        from rescorer_plugins.languages.en.pronouncing import ordinary_words

        return ordinary_words()

    def other_spellings(self, locale: str) -> Mapping[str, str]:
        return regions.other_spellings(locale)

    def domain(self) -> Domain:
        return TechnicalProse()
