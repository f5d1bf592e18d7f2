"""The noisy channel, with what is known of English spelling."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from random import Random

import msgspec
import numpy as np
from jellyfish import metaphone

from rescorer.plugin_api import NgramModel, NoisyChannel, Orthography, fingerprint
from rescorer_plugins.languages.en import dictionaries
from rescorer_plugins.languages.en.slips import with_homophones, with_typos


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

    def identity(self) -> str:
        return " ".join(map(fingerprint, dictionaries.source_files().values()))

    def dictionary(self) -> Iterable[str]:
        return dictionaries.dictionary_words()

    def frequencies(self) -> Mapping[str, int]:
        return dictionaries.frequencies()

    def homophones(self) -> Iterable[Sequence[str]]:
        return dictionaries.pronunciations().values()

    def usual_spelling(self, word: str) -> str:
        return dictionaries.american(word)

    def base_forms(self, word: str) -> Iterator[str]:
        yield self.usual_spelling(word)
        if word.endswith("'s"):
            yield word[:-2]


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
    tokens = model.vocabulary.texts(np.argsort(-model.unigrams(), kind="stable")[:200])
    plain = (token.lower().replace("’", "'") for token in tokens)
    words = [word for word in plain if word.replace("'", "").isalpha() and word[0] != "'"]
    listed = dictionaries.source_files()["symspellpy"].read_text("utf-8-sig")
    known = sum(f"\n{word} " in listed or word == "the" for word in words)
    return model.language.lower().startswith("en") and known > 0.7 * len(words)
