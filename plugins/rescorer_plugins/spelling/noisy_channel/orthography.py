"""What a language's plugin tells the noisy channel about its spelling."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import ClassVar


class Orthography:
    """The words, sounds and common slips of a language, for `NoisyChannel`.

    Subclass this, and override whichever parts the language has data for. If none is overridden,
    the corrector knows just the words of its model. Words are in lower case, unless a method says
    otherwise.
    """

    confusions: ClassVar[Sequence[Sequence[str]]] = ()
    """Sets of words that writers often mix up, however unlike they look."""
    prefixes: ClassVar[Sequence[str]] = ()
    """Common prefixes. A known word with such a prefix is less likely to be a typo."""
    suffixes: ClassVar[Sequence[str]] = ()
    """Common suffixes, which are used in the same way as the prefixes."""
    capitalised_words: ClassVar[Set[str]] = frozenset()
    """Words that are written with a capital in mid-sentence, and yet are not names."""
    foreign_words: ClassVar[Set[str]] = frozenset()
    """Very common words of other languages. A sentence with a few of them is left alone."""
    agreeing_words: ClassVar[Set[str]] = frozenset()
    """Words that `misfits` can judge by their neighbours."""
    repeatable_words: ClassVar[Set[str]] = frozenset()
    """Words that are often meant to come twice in a row."""
    defensible_words: ClassVar[Set[str]] = frozenset()
    """Words that `may_stand` can judge by their clause."""
    is_plural_after: ClassVar[Mapping[str, bool]] = {}
    """The determiners that show the number of the next noun, such as `each` and `both`."""
    variants: ClassVar[Mapping[str, str]] = {}
    """A map from regional spellings to the dictionary's. Neither is corrected to the other."""

    def identity(self) -> str:
        """Return a string that changes whenever the words or their sounds do.

        The lexicon is cached on disk, and is built again only when this string, the name of the
        class or the model's vocabulary changes.
        """
        return ""

    def dictionary(self) -> Iterable[str] | None:
        """List the correct words, with a capital on each name.

        Return None to accept every word of the model as correct.
        """
        return None

    def frequencies(self) -> Mapping[str, int]:
        """Return the count of each word in some corpus. These words count as correct too."""
        return {}

    def homophones(self) -> Iterable[Sequence[str]]:
        """List the words of a pronouncing dictionary, in sets that each have one pronunciation."""
        return ()

    def edit_costs(self) -> Mapping[str, float]:
        """Return minus the natural log probability of each common slip.

        A key is `MEANT>TYPED`, such as `a>e` or `ie>ei`: an edit's name in `ErrorModel`, without
        the prefix `edit:`.
        """
        return {}

    def context_network(self) -> Path | None:
        """Return the file of a network from `rescorer train --architecture context`, if any."""
        return None

    def sound_of(self, word: str) -> str:
        """Return a phonetic key, which is equal for words that sound alike.

        The default key is the word's letters without their accents.
        """
        letters = unicodedata.normalize("NFD", word)
        return "".join(filter(str.isalpha, letters)) or word

    def usual_spelling(self, word: str) -> str:
        """Return the dictionary's spelling of a regional word, and any other word as it is."""
        return self.variants.get(word, word)

    def base_forms(self, word: str) -> Iterable[str]:
        """List the forms under which to look up a word that the lexicon lacks.

        The word is treated as the first of these forms that the lexicon has.
        """
        return [self.usual_spelling(word)]

    def stems(self, word: str) -> Iterable[str]:
        """List the words that this one may be an inflection of. It is right if the user has one."""
        return [word.removesuffix(suffix) for suffix in self.suffixes if word.endswith(suffix)]

    def bases(self, word: str) -> Iterable[str]:
        """List what is left of a word without each affix that it may have been derived with."""
        prefixed = (word.removeprefix(each) for each in self.prefixes if word.startswith(each))
        return [*prefixed, *self.stems(word)]

    def inflections(self, word: str) -> Iterable[str]:
        """List the other forms that a word may have. Those that the lexicon lacks are ignored."""
        return ()

    def plurals(self, noun: str) -> Iterable[str]:
        """List a noun's plurals, in a language with possessives such as `cat's` and `cats'`."""
        return ()

    def is_term(self, word: str) -> bool:
        """Say whether a word is a technical term, which is never changed."""
        return False

    def is_rare(self, word: str) -> bool:
        """Say whether a word that the lexicon lacks is a real one, although it may be a typo."""
        return False

    def may_repeat(self, before: str, word: str, after: str) -> bool:
        """Say whether a word that comes twice may be meant to. One is then never deleted unasked.

        `before` and `after` are the tokens of its clause on each side, with spaces between them.
        """
        return word in self.repeatable_words

    def may_stand(self, before: str, word: str, after: str) -> bool:
        """Say, as `may_repeat` does, whether one of `defensible_words` may be meant."""
        return False

    def misfits(self, before: str, word: str, after: str) -> bool:
        """Say whether one of `agreeing_words` is surely wrong between two tokens.

        The token after it is a word, and has its own case.
        """
        return False
