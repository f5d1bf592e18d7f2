"""The applications `spelling` and `homophones`, which stand for each language's own corrector."""

from typing import cast

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.plugins.languages import find_language
from rescorer_plugins.spelling.correction.contracts import CorrectionApplication
from rescorer_plugins.spelling.noisy_channel.application import NoisyChannel
from rescorer_plugins.spelling.noisy_channel.orthography import Orthography


class Spelling(NoisyChannel):
    """Corrects non-words, real words, homophones, apostrophes and spaces, by a noisy channel."""

    sample_task = """\
# spelling:
#   test: pairs.tsv           # What was typed, a tab, and what was meant.
#   split: 0.5                # Tune on a random half.
"""

    def __init__(self) -> None:
        super().__init__(Orthography())

    def for_language(self, language: str) -> CorrectionApplication:
        """Return the language's own corrector.

        A language without one gets the default language's, with the model's words as its lexicon.
        """
        correctors = (
            find_language(code).corrector(self.only_homophones)
            for code in (language, DEFAULT_LANGUAGE)
        )
        return cast(CorrectionApplication, next(filter(None, correctors), self))


class Homophones(Spelling):
    """Corrects only words that sound alike or are often confused."""

    sample_task = """\
homophones:
  test: test.txt
  synthetic: 0.5              # Put an error into half of these clean sentences.
"""

    def __init__(self) -> None:
        super().__init__()
        self.only_homophones = True
