"""The noisy channel, with what is known of English spelling."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from itertools import chain
from pathlib import Path
from random import Random
from typing import ClassVar

import msgspec
import numpy as np
from jellyfish import metaphone

from rescorer.plugin_api import NgramModel, NoisyChannel, Orthography, fingerprint
from rescorer_plugins.languages.en import (
    derivation,
    dictionaries,
    readings,
    technical,
    terms,
    word_forms,
)
from rescorer_plugins.languages.en.slips import with_homophones, with_typos

CONTEXT_NETWORK = Path(__file__).with_name("en.context")
"""benchmarks/build_context.py trains this."""

_MODALS = "could", "should", "would", "must", "might"


class EnglishRules(Orthography):
    """The rules of English that need no dictionary. Models of other languages use them too."""

    suffixes = ("s", "es", "d", "ed", "ing", "ly", "er", "ers", "ness", "ism", "ist", "al", "'s")
    prefixes = ("un", "re", "non", "pre", "de", "sub", "anti", "over", "inter", "multi")
    capitalised_words = frozenset({"i", "i'm", "i've", "i'd", "i'll", "im", "ive"})

    def edit_costs(self) -> Mapping[str, float]:
        """Return the costs that benchmarks/fit_spelling.py fits, on the data that it credits."""
        return msgspec.json.decode((files(__package__) / "edit_costs.json").read_bytes())

    def sound_of(self, word: str) -> str:
        return metaphone(word.replace("'", "")) or word


class EnglishOrthography(EnglishRules):
    """The rules of English, with its dictionaries of spellings, frequencies and sounds."""

    confusions = dictionaries.CONFUSIONS
    variants = dictionaries.BRITISH
    foreign_words = dictionaries.FOREIGN_WORDS
    agreeing_words = frozenset({"a", "an", "of"})
    defensible_words = frozenset({"too", "off"})
    is_plural_after: ClassVar[Mapping[str, bool]] = {
        **dict.fromkeys("a an another each every one this".split(), False),
        **dict.fromkeys("both few many several these those two three four five".split(), True),
    }

    frequencies = staticmethod(dictionaries.frequencies)
    usual_spelling = staticmethod(dictionaries.american)
    inflections = staticmethod(word_forms.inflections)
    stems = staticmethod(word_forms.stems)
    plurals = staticmethod(word_forms.plurals)
    may_repeat = staticmethod(readings.may_repeat)
    bases = staticmethod(derivation.bases)
    may_stand = staticmethod(readings.may_stand)

    def identity(self) -> str:
        sources = *dictionaries.SOURCE_FILES, technical.DICTIONARY
        return " ".join([*map(fingerprint, sources), str(len(self.variants))])

    def dictionary(self) -> Iterable[str]:
        jargon = technical.DICTIONARY.read_text("utf-8").split()
        return chain(dictionaries.dictionary_words(), jargon)

    def homophones(self) -> Iterable[Sequence[str]]:
        return dictionaries.pronunciations().values()

    def context_network(self) -> Path:
        return CONTEXT_NETWORK

    def base_forms(self, word: str) -> Iterator[str]:
        yield self.usual_spelling(word)
        if word.endswith(("'s", "'ve", "'ll", "'d")):
            yield word.rpartition("'")[0]

    def is_term(self, word: str) -> bool:
        # A common word, such as `retried`, may be a slip for another.
        return terms.is_computing_term(word) and not dictionaries.is_common(word)

    def is_rare(self, word: str) -> bool:
        return word in terms.rare_words()

    def misfits(self, before: str, word: str, after: str) -> bool:
        if word == "of":
            return before.removesuffix("n't") in _MODALS and after not in ("course", "necessity")
        if word == "a" and readings.may_be_letter(before, after):
            return False
        return word_forms.article_for(after) not in (word, None)


class EnglishSpelling(NoisyChannel):
    def __init__(self, only_homophones: bool = False) -> None:
        super().__init__(EnglishOrthography(), only_homophones)

    def orthography_for(self, model: NgramModel) -> Orthography:
        return self.orthography if _is_english(model) else EnglishRules()

    def mistyped(self, sentences: Sequence[str], random: Random) -> list[str]:
        return (with_homophones if self.only_homophones else with_typos)(sentences, random)


def _is_english(model: NgramModel) -> bool:
    """Say whether a model is of English, by its language code and its commonest words.

    The code alone is not enough, since it is `en` for any model that was not given a language.
    """
    if not model.language.lower().startswith("en"):
        return False
    tokens = model.vocabulary.texts(np.argsort(-model.unigrams(), kind="stable")[:200])
    plain = (token.lower().replace("’", "'") for token in tokens)
    words = [word for word in plain if word.replace("'", "").isalpha() and word[0] != "'"]
    return sum(map(dictionaries.is_common, words)) > 0.7 * len(words)
