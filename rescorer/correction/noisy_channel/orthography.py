"""What a language's plugin tells the noisy channel about its spelling."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import ClassVar


class Orthography:
    """Every part is optional. With none, the corrector knows just the words of its model.

    Words are in lower case, unless a method says otherwise.
    """

    confusions: ClassVar[Sequence[Sequence[str]]] = ()
    """Sets of words that writers often mix up, however unlike they look."""
    prefixes: ClassVar[Sequence[str]] = ()
    suffixes: ClassVar[Sequence[str]] = ()
    """An unknown word that is a known one with such an affix is less likely to be a typo."""
    capitalised_words: ClassVar[Set[str]] = frozenset()
    """Words that are written with a capital in mid-sentence, and yet are no names."""
    variants: ClassVar[Mapping[str, str]] = {}
    """Regional spellings, each with the dictionary's. Neither is ever corrected to the other."""

    def identity(self) -> str:
        """Return a text that changes whenever the words or sounds do, since they are cached."""
        return ""

    def dictionary(self) -> Iterable[str] | None:
        """List the correct words, with capitals on names. None accepts all of the model's."""
        return None

    def frequencies(self) -> Mapping[str, int]:
        """Give further correct words, each with its count in some corpus."""
        return {}

    def homophones(self) -> Iterable[Sequence[str]]:
        """List the words of a pronouncing dictionary, in sets that each have one pronunciation."""
        return ()

    def edit_costs(self) -> Mapping[str, float]:
        """Give minus the log probability of common slips, which are named as in `ErrorModel`."""
        return {}

    def sound_of(self, word: str) -> str:
        """Make a key that is equal for words that sound alike. By default it drops the accents."""
        letters = unicodedata.normalize("NFD", word)
        return "".join(filter(str.isalpha, letters)) or word

    def usual_spelling(self, word: str) -> str:
        """Give the dictionary's spelling of a word that may be a regional one."""
        return self.variants.get(word, word)

    def base_forms(self, word: str) -> Iterable[str]:
        """List the forms under which an unlisted word is looked up. Any known one will do."""
        return [self.usual_spelling(word)]
