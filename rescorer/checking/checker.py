"""Checks documents. Each paragraph is judged alone, so its findings can be cached."""

import threading
from collections.abc import Hashable, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from cachetools import LRUCache

from rescorer.checking.batching import Batcher
from rescorer.checking.findings import Finding
from rescorer.checking.markdown import markdown_passages
from rescorer.checking.passages import cleaned, plain_passages
from rescorer.checking.settings import CheckSettings, personal_dictionary
from rescorer.checking.waivers import unwaived
from rescorer.correction.contracts import Correction
from rescorer.correction.corrector import Corrector
from rescorer.correction.detection import LanguageDetector, can_be_told_apart
from rescorer.correction.loading import CorrectorSpec, load_corrector
from rescorer.correction.weights import read_corrector_weights
from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import MissingExtra, RescorerError
from rescorer.io.streams import version_of
from rescorer.io.word_lists import read_dictionary
from rescorer.plugins.contracts import Language, Scorer
from rescorer.plugins.languages import find_language, installed_languages, primary_language
from rescorer.plugins.loading import Model, default_model, has_default_model, load_model, versioned
from rescorer.runtime.notes import log

MAX_LENGTH = 20_000_000
_KEPT_LENGTH = 4_000_000  # The capacity of each language's cache of findings, in characters.
_SHORT = 2_000  # A longer request is not batched, since it would hold up the other threads.


class Review(NamedTuple):
    findings: list[Finding]
    checked_share: float
    """The share of the prose that is in a language that could be checked."""


class _Verdict(NamedTuple):
    """What a corrector makes of one paragraph."""

    findings: list[Finding]
    checked: int
    """The number of characters that are in the corrector's language, spaces aside."""


class Checker:
    """Finds misspellings in documents, in any of its languages. Threads may share one."""

    def __init__(self, settings: CheckSettings, words: Sequence[str]) -> None:
        self.settings, self._words = settings, words
        self._given = [_kept_model(*model) for model in versioned(settings.models)]
        served = _served_languages(settings.language, self._given)
        self.languages = [language.code for language in served]
        self._saved = read_corrector_weights(settings.weights) if settings.weights else None
        tuned_for = self._saved and self._saved.language
        first_models = self._given[0].language if self._given else None
        self.main_language = self._served_as(tuned_for or first_models)
        """The language that the user's weights are for: by default, that of the first model."""
        self._detector = LanguageDetector(served)
        self._detectors_for_one = {each.code: LanguageDetector([each]) for each in served}
        self._checkers = {each.code: _LanguageChecker(self, each) for each in served}

    def language_of(self, text: str) -> str:
        return self._detector.language_of(text)

    def models(self, language: str) -> list[Scorer]:
        """Return the models that were given for one of the languages, or else its default."""
        own = [model for model in self._given if self._served_as(model.language) == language]
        return own or [_kept_model(default_model(language), None)]

    def _served_as(self, language: str | None) -> str:
        """Return a language's own code if it is checked, and otherwise the first that is."""
        code = language and primary_language(language)
        return code if code in self.languages else self.languages[0]

    def corrector(self, language: str) -> Corrector:
        saved = self._saved if language == self.main_language else None
        spec = CorrectorSpec.of(
            self.models(language),
            app=saved.app if saved else None,
            weights=saved.numbers if saved else None,
            words=self._words,
            confusions=self.settings.confusions or (),
            language=language,
        )
        return load_corrector(spec)

    def prepare(self) -> None:
        """Load and compile now what the first check would, and raise any error in the settings."""
        checker = self._checkers[self.main_language]
        checker.verdicts([checker.language.sample])

    def check(
        self,
        document: str,
        *,
        markdown: bool = False,
        language: str | None = None,
        doubtful: bool = False,
    ) -> list[Finding]:
        """Return the findings in order. Doubtful ones need `doubtful`, here or in the settings."""
        return self.review(document, markdown, language, doubtful).findings

    def review(self, document: str, markdown: bool, language: str | None, doubtful: bool) -> Review:
        """Check a document as `check` does, and also say how much of it could be checked."""
        doubtful = doubtful or self.settings.doubtful
        if len(document) > MAX_LENGTH:
            raise RescorerError(f"The text has over {MAX_LENGTH:,} characters. Split it.")
        passages = [*(markdown_passages if markdown else plain_passages)(cleaned(document))]
        detector = self._detectors_for_one[language] if language else self._detector
        runs = detector.runs([passage.text for passage in passages])
        distinct_texts: dict[str, dict[str, None]] = {}
        for code, _, text in chain.from_iterable(runs):
            distinct_texts.setdefault(code, {})[text] = None
        found = {
            code: self._checkers[code].verdicts([*each]) for code, each in distinct_texts.items()
        }
        findings = [
            finding
            for passage, own_runs in zip(passages, runs, strict=True)
            for code, start, text in own_runs
            if found[code][text].findings
            for finding in passage.in_document(found[code][text].findings, document, start)
            if doubtful or finding.level != "doubtful"
        ]
        checked = sum(found[code][text].checked for code, _, text in chain.from_iterable(runs))
        length = sum(_length(passage.text) for passage in passages)
        return Review([*unwaived(document, findings)], checked / length if length else 1.0)


def _length(text: str) -> int:
    """Count the characters that are not white space."""
    return sum(map(len, text.split()))


def _served_languages(only: str | None, models: Sequence[Scorer]) -> list[Language]:
    """List the languages to check. The first one gets the sentences that no other claims.

    That is the default language, unless one of the models is for another in the same script. A
    language is left out if it cannot be told from the first, or if there is no model for it.
    """
    if only:
        return [find_language(only)]
    default = find_language(DEFAULT_LANGUAGE)
    modelled = [find_language(model.language) for model in models]
    first = next((each for each in modelled if each.script == default.script), default)
    return [first] + [
        other
        for other in installed_languages()
        if other.code != first.code and can_be_told_apart(first, other)
        if has_default_model(other.code) or any(each.code == other.code for each in modelled)
    ]


class _LanguageChecker:
    """One language's corrector, which is loaded on first use, and its latest findings."""

    def __init__(self, checker: Checker, language: Language) -> None:
        self.language, self._checker = language, checker
        self._is_main = language.code == checker.main_language
        self._corrector = cache(self._load)
        self._term_tests = [each.is_term for each in installed_languages()]
        self._kept = LRUCache[str, tuple[int, _Verdict]](_KEPT_LENGTH, lambda item: item[0])
        self._keeping, self._loading = threading.Lock(), threading.Lock()
        self._together = Batcher(self._find)

    def verdicts(self, texts: Sequence[str]) -> dict[str, _Verdict]:
        """Return the verdict on each text, from the cache where possible."""
        with self._keeping:
            found = {text: self._kept[text][1] for text in texts if text in self._kept}
        if new := [text for text in texts if text not in found]:
            find = self._together if sum(map(len, new)) <= _SHORT else self._find
            found |= zip(new, find(new), strict=True)
            with self._keeping:
                for text in new:
                    # The entry itself and each finding count as 100 characters.
                    size = len(text) + 100 * (1 + len(found[text].findings))
                    if size <= _KEPT_LENGTH:
                        self._kept[text] = size, found[text]
        return found

    def _load(self) -> Corrector | None:
        try:
            return self._checker.corrector(self.language.code)
        except MissingExtra as error:
            if self._is_main:
                raise
            log.warning("%s text is not checked. %s", self.language.name, error)
            return None

    def _find(self, texts: Sequence[str]) -> list[_Verdict]:
        with self._loading:
            corrector = self._corrector()
        if not corrector:
            return [_Verdict([], 0) for _ in texts]
        corrections = corrector.correct_all(texts, self._threshold(corrector))
        return [
            _Verdict(self._findings(correction), _length(text) - correction.foreign)
            for text, correction in zip(texts, corrections, strict=True)
        ]

    def _threshold(self, corrector: Corrector) -> float:
        """Choose the confidence threshold. The language's minimum does not apply to the user's."""
        settings, fitted = self._checker.settings, corrector.weights[corrector.threshold_name]
        if settings.threshold is not None:
            return settings.threshold
        is_users_own = settings.weights and self._is_main
        return fitted if is_users_own else max(fitted, self.language.least_confident)

    def _findings(self, correction: Correction) -> list[Finding]:
        """Turn a correction into findings, in order.

        The technical terms of every installed language are left out, since technical prose borrows
        them from other languages.
        """
        found = [Finding.of(edit, confident=True) for edit in correction.edits]
        found += [Finding.of(edit, confident=False) for edit in correction.suggestions]
        kept = (f for f in found if not any(is_term(f.original) for is_term in self._term_tests))
        return sorted(kept, key=lambda finding: finding.start)


def checker_for(settings: CheckSettings) -> Checker:
    """Return a checker, which is reused for equal settings until one of their files changes."""
    personal = [str(path)] if version_of(path := personal_dictionary()) else []
    settings = settings.updated(dictionaries=personal)
    files = *settings.dictionaries, *filter(None, (settings.weights, settings.confusions))
    return _checker(settings, versioned([*settings.models, *files]))


@lru_cache(4)
def _checker(settings: CheckSettings, versions: Hashable) -> Checker:
    listed = (word for file in settings.dictionaries for word in read_dictionary(file))
    return Checker(settings, [*settings.words, *listed])


@lru_cache(8)
def _kept_model(model: Model, version: Hashable) -> Scorer:
    """Load a model once for all checkers. A new `version` of its file makes it load again."""
    return load_model(model)
