"""The Chinese language: a model, a tokenizer, spelling correction and pinyin conversion.

Correction and conversion work alike. Each place of a text has *offers*, which are the symbols
(characters or syllables) that may stand there. A trie finds the words that the offers can spell,
and those words become the arcs of a lattice.
"""

from collections.abc import Mapping, Sequence, Set
from typing import ClassVar

from rescorer.plugin_api import CorrectionApplication, Language
from rescorer.text import scripts
from rescorer_plugins.languages.zh import spoken


class Chinese(Language):
    """Chinese in simplified or traditional characters. It needs the zh extra."""

    name = "Chinese"
    aliases = ("cmn", "zho", "cmn-script_simplified")
    locales: ClassVar[Mapping[str, str]] = {"zh-CN": "Chinese"}
    model = "zh"
    search_model = "zh-mixed"
    tokenizer = "jieba:hmm=false"
    script = "Han"
    corrected_unasked = False  # It needs an extra, and its model is slow to build.
    least_confident = 0.0  # Its threshold is fitted to text in which most sentences are right.
    sample = "今天天汽很好"
    fillers = frozenset("嗯呃")
    standardise_numbers = staticmethod(spoken.standardised)

    def spell_numbers(self, text: str) -> str:
        return super().spell_numbers(spoken.with_spoken_forms(text))

    def count_words(self, text: str) -> int:
        """Each character counts as a word, unless kana show that the text is Japanese."""
        if scripts.has_script(text, "Hiragana") or scripts.has_script(text, "Katakana"):
            return 0
        return scripts.count_letters(text, self.script)

    def pronunciations(self, word: str) -> Sequence[str]:
        from rescorer_plugins.languages.zh.pronouncing import pronunciations

        return pronunciations(word)

    def ordinary_words(self) -> Set[str]:
        from rescorer_plugins.languages.zh.pronouncing import ordinary_words

        return ordinary_words()

    def corrector(self, only_homophones: bool) -> CorrectionApplication:
        from rescorer_plugins.languages.zh.spelling import ChineseSpelling

        return ChineseSpelling(only_homophones)
