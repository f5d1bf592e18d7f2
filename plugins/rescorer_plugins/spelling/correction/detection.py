"""Tells which of some languages each sentence of a document is in."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from rescorer.ngram.scorer import NgramScorer
from rescorer.plugins.contracts import Language
from rescorer.plugins.languages import installed_languages
from rescorer.plugins.loading import default_model, has_default_model, load_model
from rescorer.runtime.notes import log
from rescorer.text.scripts import has_script
from rescorer.text.sentences import sentence_spans

_MARKS = """.,;:!?()"“”«»¿¡،।"""
# One common word can be chance, as `per` is in both English and Italian.
_DECISIVE_LEAD = 2


class LanguageRun(NamedTuple):
    """Consecutive sentences of a paragraph that are in one language."""

    code: str
    start: int
    text: str


def can_be_told_apart(one: Language, other: Language) -> bool:
    return one.script != other.script or bool(one.common_words and other.common_words)


class LanguageDetector:
    """Chooses the language whose script has the most words in a sentence. Threads may share one.

    Among languages of one script, a clear lead in common words decides. Otherwise the candidates
    are the first language and those with a common word in or near the sentence. Of these, the one
    whose model knows the most of its words wins.
    """

    def __init__(self, wanted: Sequence[Language]) -> None:
        """Prepare to detect the `wanted` languages.

        Other installed languages in the same scripts are detected too, so that their sentences can
        be left out instead of being taken for a wanted language.
        """
        self.codes = [language.code for language in wanted]
        scripts = {language.script for language in wanted}
        others = (each for each in installed_languages() if each.code not in self.codes)
        self._languages = [*wanted] + [
            other
            for other in others
            if other.script in scripts and can_be_told_apart(wanted[0], other)
        ]
        self._scripts_are_shared = len(self._languages) > len(scripts)
        self._note_once, self._model = cache(_note_left_out), cache(_default_ngrams)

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
                self._note_once(language.name or language.code)

    def _best(
        self, languages: Sequence[Language], text: str, context: Sequence[int] = ()
    ) -> Language:
        """Choose a text's language. `context` counts each one's common words in nearby text."""
        in_script = [language.count_words(text) for language in languages]
        tied = [n for n, count in enumerate(in_script) if count == max(in_script)]
        if len(tied) == 1 or not self._scripts_are_shared:
            return languages[tied[0]]
        common, context = self._common_words(text), context or [0] * len(languages)
        leader, runner_up, *_ = sorted(tied, key=lambda n: -common[n])
        if common[leader] - common[runner_up] >= _DECISIVE_LEAD:
            return languages[leader]
        candidates = [n for n in tied if n == tied[0] or common[n] or context[n]]
        known = self._known_words([languages[n] for n in candidates], text)
        evidence = [(known[k], common[n], context[n]) for k, n in enumerate(candidates)]
        return languages[candidates[evidence.index(max(evidence))]]

    def _common_words(self, text: str) -> list[int]:
        """Count each language's distinct common words in a text, unless scripts tell them apart.

        An acronym such as OS, or a part of a name such as os.path, is no common word.
        """
        if not self._scripts_are_shared:
            return []
        words = (word.strip(_MARKS) for word in text.split())
        distinct = {word[:1].lower() + word[1:] for word in words}
        return [len(distinct.intersection(each.common_words)) for each in self._languages]

    def _known_words(self, languages: Sequence[Language], text: str) -> list[int]:
        """Count the words that each language's model knows, given several n-gram models."""
        models = [self._model(each.code) for each in languages if len(languages) > 1]
        if not models or None in models:
            return [0] * len(languages)
        tokens = (model.explain(text, eos=False) for model in filter(None, models))
        return [
            sum(not t.unknown and any(map(str.isalpha, t.text)) for t in each) for each in tokens
        ]


def _default_ngrams(code: str) -> NgramScorer | None:
    model = load_model(default_model(code)) if has_default_model(code) else None
    return model if isinstance(model, NgramScorer) else None


def _note_left_out(name: str) -> None:
    log.warning("Sentences in %s are left alone, since another language was chosen.", name)


def _or_nearest(counts: Sequence[list[int]]) -> Iterator[list[int]]:
    """Yield each paragraph's counts, or if all are 0 those of the nearest paragraph with any.

    Of two paragraphs that are equally near, the later is taken, since a heading belongs to what
    follows it.
    """
    nonzero = [n for n, own in enumerate(counts) if any(own)]
    for n, own in enumerate(counts):
        place = bisect_left(nonzero, n)
        neighbours = nonzero[max(place - 1, 0) : place + 1]
        yield counts[min(neighbours, key=lambda k: (abs(k - n), -k))] if neighbours else own
