"""The contract of languages."""

from collections.abc import Mapping, Sequence, Set
from typing import ClassVar

from rescorer.plugins.contracts.ranking import Application
from rescorer.plugins.specs import Spec
from rescorer.text.scripts import count_words


class Language:
    """All that is particular to one language. The plugin's name is its code, such as `pt`.

    Every installed language is loaded whenever text is checked, so import little up front. This
    class itself serves for a language that has no plugin.
    """

    _plugin_kind = "language"

    code: str = ""
    """The host sets this to the plugin's name."""
    name: ClassVar[str] = ""
    """The language's name in English, for messages and for the menus of editors."""
    aliases: ClassVar[Sequence[str]] = ()
    """Further names, in lower case, by which an ispell client may ask for the language."""
    locales: ClassVar[Mapping[str, str]] = {}
    """The codes and names to offer to LanguageTool's clients. The default is its own."""

    model: ClassVar[str | None] = None
    """The name or path of the default model. By default, a model that is named like the code."""
    tokenizer: ClassVar[Spec] = "words"
    """The tokenizer that `train` uses for this language, unless the user names one."""

    script: ClassVar[str] = "Latin"
    """The name of its script in Unicode. A sentence belongs to the script that has most words."""
    common_words: ClassVar[Set[str]] = frozenset()
    """Some dozens of its most frequent words, in lower case. Among the languages of one script, a
    sentence belongs to the one that has most of these in it, or else in the text around it."""
    corrected_unasked: ClassVar[bool] = True
    """Whether `correct` edits its sentences when the user names no language and no model."""
    least_confident: ClassVar[float] = 0.7
    """The lowest threshold that `check` uses by default. Documents have far fewer errors than the
    texts that a corrector's own threshold is fitted to."""
    sample: ClassVar[str] = "lorem ipsum"
    """A sentence with a misspelling. A server corrects it once, so that no request has to wait."""

    def count_words(self, text: str) -> int:
        """Count the words of a text that are written in this language's script."""
        return count_words(text, self.script)

    def corrector(self, only_homophones: bool) -> Application | None:
        """Make the `CorrectionApplication` that serves as `spelling`, or as `homophones`.

        With None, the built-in noisy channel works from the words of the model alone.
        """
        return None

    def is_term(self, word: str) -> bool:
        """Say whether a word is a technical term, which `check` must never report."""
        return False
