"""Tells which of some languages each sentence of a document is in."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from rescorer.plugins.contracts import Language
from rescorer.plugins.languages import installed_languages
from rescorer.runtime.notes import log
from rescorer.text.scripts import has_script
from rescorer.text.sentences import sentence_spans

# A word that stands by itself, and is no part of a name such as os.path or example.com.
_FREE_WORD = re.compile(r"""(?<![^\s("“«¿¡])[^\W\d_]++(?=[.,;:!?)"”»]*+(?!\S))""")


class LanguageRun(NamedTuple):
    """Consecutive sentences of a paragraph that are in one language."""

    code: str
    start: int
    text: str


class LanguageDetector:
    """Chooses by script, and among languages of one script by their common words.

    The common words of the sentence decide, then those of its paragraph, and then those of the
    nearest paragraph that has any. A tie goes to the earlier language. Threads may share a
    detector.
    """

    def __init__(self, wanted: Sequence[Language]) -> None:
        """Prepare to detect the `wanted` languages.

        Other installed languages in the same scripts are detected too, so that their sentences can
        be left out instead of being taken for a wanted language.
        """
        self.codes = [language.code for language in wanted]
        scripts = {language.script for language in wanted}
        can_be_told_apart = bool(wanted[0].common_words)
        self._languages = [*wanted] + [
            other
            for other in installed_languages()
            if other.code not in self.codes and other.script in scripts and can_be_told_apart
        ]
        self.has_one_language = len(self._languages) == 1
        self._has_rivals = len(self._languages) > len(scripts)
        self._note_left_out = cache(self._note)

    def language_of(self, text: str) -> str:
        """Return the code of the wanted language that a text is most likely in."""
        return self._best(self._languages[: len(self.codes)], text).code

    def runs(self, paragraphs: Sequence[str]) -> list[list[LanguageRun]]:
        """Cut each paragraph of one document into runs of the wanted languages."""
        first, *others = self._languages
        counts = [*map(self._common_words, paragraphs)]
        return [
            [*self._runs(text, context)]
            if any(has_script(text, other.script) for other in others)
            else [LanguageRun(first.code, 0, text)]
            for text, context in zip(paragraphs, _or_nearest(counts), strict=True)
        ]

    def _runs(self, paragraph: str, context: Sequence[int]) -> Iterator[LanguageRun]:
        def language_of(span: tuple[int, int]) -> Language:
            return self._best(self._languages, paragraph[slice(*span)], context)

        for language, spans in groupby(sentence_spans(paragraph), language_of):
            starts, ends = zip(*spans, strict=True)
            if language.code in self.codes:
                yield LanguageRun(language.code, starts[0], paragraph[starts[0] : ends[-1]])
            else:
                self._note_left_out(language.name or language.code)

    def _best(
        self, languages: Sequence[Language], text: str, context: Sequence[int] = ()
    ) -> Language:
        """Return the language with the most words in its script, and then the most common words.

        `context` breaks a tie. It has each language's count of common words in the surrounding
        text.
        """
        in_script = [language.count_words(text) for language in languages]
        kinds = filter(None, (in_script, self._common_words(text), context))
        evidence = [*zip(*kinds, strict=False)]
        return languages[evidence.index(max(evidence))]

    def _common_words(self, text: str) -> list[int]:
        """Count each language's common words in a text, unless scripts alone tell them apart."""
        if not self._has_rivals:
            return []
        words = _FREE_WORD.findall(text.lower())
        return [sum(word in each.common_words for word in words) for each in self._languages]

    @staticmethod
    def _note(name: str) -> None:
        log.warning("Sentences in %s are left alone, since another language was chosen.", name)


def _or_nearest(counts: Sequence[list[int]]) -> Iterator[list[int]]:
    """Yield each paragraph's counts, or if all are 0 those of the nearest paragraph with any.

    Of two paragraphs that are equally near, the later is taken, since a heading belongs to what
    follows it.
    """
    telling = [n for n, own in enumerate(counts) if any(own)]
    for n, own in enumerate(counts):
        place = bisect_left(telling, n)
        neighbours = telling[max(place - 1, 0) : place + 1]
        yield counts[min(neighbours, key=lambda k: (abs(k - n), -k))] if neighbours else own
