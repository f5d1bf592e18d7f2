"""The two applications that correct text. Each hands its work to the corrector of a language."""

from typing import cast

from rescorer.plugin_api import CorrectionApplication, find_language
from rescorer_plugins.languages.en.spelling import EnglishSpelling


class Spelling(EnglishSpelling):
    """Corrects non-words, real words, homophones, apostrophes and spaces, by a noisy channel."""

    def __init__(self) -> None:
        super().__init__(only_homophones=False)

    def for_language(self, language: str) -> CorrectionApplication:
        """Return the language's own corrector.

        If it has none, the English corrector is used, and works from the model's own words.
        """
        corrector = find_language(language).corrector(self.only_homophones)
        return cast(CorrectionApplication, corrector or self)


class Homophones(Spelling):
    """Corrects only words that sound alike or are often confused."""

    def __init__(self) -> None:
        super().__init__()
        self.only_homophones = True
