"""The contract of languages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import ClassVar

from rescorer.plugins.contracts.ranking import Application
from rescorer.plugins.specs import Spec
from rescorer.text.numbers import spell_numbers
from rescorer.text.scripts import count_words


class Domain(ABC):
    """A kind of text, such as technical prose, that has a default model and weights of its own."""

    model: str
    """The name of the model."""
    least_confident: float = 0.7
    """The lowest confidence threshold that a checker uses with this model, by default."""

    @abstractmethod
    def weights(self) -> Mapping[str, float]:
        """Return the numbers that differ from the corrector's defaults with this model."""

    @abstractmethod
    def evidence(self, words: Mapping[str, int]) -> float:
        """Return the log likelihood ratio of this domain to everyday text.

        `words` has the count of each word of a text, in lower case.
        """


class Language:
    """All that is particular to one language. The plugin's name is its code, such as `pt`.

    Every installed language is loaded whenever text is checked, so its module should import little
    at the top. This base class stands in for any language that has no plugin.
    """

    _plugin_kind = "language"

    code: str = ""
    """The language's code. The host sets this to the plugin's name."""
    name: ClassVar[str] = ""
    """The language's name in English, for messages and for the menus of editors."""
    aliases: ClassVar[Sequence[str]] = ()
    """Further names, in lower case, by which an ispell client may ask for the language."""
    locales: ClassVar[Mapping[str, str]] = {}
    """The locales to offer to LanguageTool's clients, as a mapping from a code such as `pt-BR` to a
    name. If it is empty, the language's own `code` and `name` are offered."""

    model: ClassVar[str | None] = None
    """The name or path of the default model. None means the model that is named like the code."""
    search_model: ClassVar[str | None] = None
    """Another default model for the jobs that search: correcting, converting and decoding."""
    tokenizer: ClassVar[Spec] = "words"
    """The tokenizer that `train` uses for this language, unless the user names one."""

    script: ClassVar[str] = "Latin"
    """The Unicode name of the language's script. A sentence is assigned to the script in which most
    of its words are written."""
    common_words: ClassVar[Set[str]] = frozenset()
    """A few dozen of the language's most frequent words, in lower case.

    They tell apart the languages of one script. A sentence is assigned to the language that has the
    most common words in the sentence or, failing that, in the text around it.
    """
    corrected_unasked: ClassVar[bool] = True
    """Whether a corrector edits this language even when the user names no language and no model."""
    least_confident: ClassVar[float] = 0.7
    """The lowest confidence threshold that a checker uses by default. It is needed since documents
    have far fewer errors than the texts that a corrector's own threshold is fitted to."""
    sample: ClassVar[str] = "lorem ipsum"
    """A sentence with a wrong word. A server corrects it on starting, so that no request has to
    wait for the corrector to load."""

    fillers: ClassVar[Set[str]] = frozenset()
    """The sounds of hesitation, in lower case, which an error rate may leave out."""

    def spell_numbers(self, text: str) -> str:
        """Write a text's numbers as they are spoken."""
        return spell_numbers(text, self.code)

    def standardise_numbers(self, text: str) -> str:
        """Bring the ways to say one number to one form, in a text whose numbers are in words.

        Only error rates use this, on both sides, so the form need not be the usual one.
        """
        return text

    def normalisers(self) -> Mapping[str, Callable[[str], str]]:
        """Offer further names for --normalise, each with a function from a text to its form."""
        return {}

    def count_words(self, text: str) -> int:
        """Count the words of a text that are written in this language's script."""
        return count_words(text, self.script)

    def corrector(self, only_homophones: bool) -> Application | None:
        """Make the language's `CorrectionApplication`, or return None to use the built-in one.

        If the argument is true, it may only swap words that sound alike or are often confused. The
        built-in corrector is a noisy channel that works from the model's words alone.
        """
        return None

    def domain(self) -> Domain | None:
        """Return the language's second kind of text, if it has one.

        Unless the user names a model or weights, each text then gets the model that suits it.
        """
        return None

    def stems(self, word: str) -> Iterable[str]:
        """List the words that this one, in lower case, may be an inflection of."""
        return ()

    def pronunciations(self, word: str) -> Sequence[str]:
        """List the ways to say a word, the likeliest first, with a letter of the IPA for a sound.

        The word has its case, and no mark but an apostrophe. With none, its letters stand in.
        """
        return ()

    def ordinary_words(self) -> Set[str]:
        """Return the words of a dictionary that are not names, in lower case."""
        return frozenset()

    def other_spellings(self, locale: str) -> Mapping[str, str]:
        """Map the spellings of other regions to those of a locale such as `pt-BR`."""
        return {}

    def is_term(self, word: str) -> bool:
        """Say whether a word is a technical term, which a checker must never report."""
        return False
