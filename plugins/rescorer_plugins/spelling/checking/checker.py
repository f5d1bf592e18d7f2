"""Checks documents: it searches those that have changed, and judges what the search finds."""

from collections.abc import Hashable, Sequence, Set
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Language, Markup
from rescorer.plugins.languages import find_language, installed_languages
from rescorer.plugins.loading import has_default_model, versioned
from rescorer.runtime.keys import cache_key, remembered
from rescorer_plugins.spelling.checking.documents import MAX_LENGTH, Document
from rescorer_plugins.spelling.checking.findings import Finding, without_overlaps
from rescorer_plugins.spelling.checking.judging import Judge
from rescorer_plugins.spelling.checking.project import Project, uses_for
from rescorer_plugins.spelling.checking.prose import prose_of
from rescorer_plugins.spelling.checking.search import DocumentSearch, model_languages
from rescorer_plugins.spelling.checking.settings import CheckSettings
from rescorer_plugins.spelling.checking.slips import ProjectWords
from rescorer_plugins.spelling.checking.verdicts import Verdict, VerdictCache
from rescorer_plugins.spelling.checking.vetting import (
    Wishes,
    listed_words,
    vetted,
    with_personal_words,
)
from rescorer_plugins.spelling.checking.vocabulary import Vocabulary
from rescorer_plugins.spelling.checking.weighing import Weigher, other_spellings
from rescorer_plugins.spelling.correction.detection import can_be_told_apart
from rescorer_plugins.spelling.correction.domains import normal_form
from rescorer_plugins.spelling.correction.spec import CorrectorSpec
from rescorer_plugins.spelling.correction.weights import AMBIGUOUS

if TYPE_CHECKING:
    from rescorer_plugins.spelling.correction.corrector import Corrector

# At this confidence a check also makes the kinds of edit that `correct` only suggests.
_NEARLY_CERTAIN = 0.95


class Review(NamedTuple):
    findings: list[Finding]
    checked_share: float
    """The share of the prose that is in a language that could be checked."""


class Checker:
    """Finds misspellings in documents, in any of its languages. Threads may share one."""

    def __init__(self, settings: CheckSettings) -> None:
        self.settings, words = settings, listed_words(settings)
        confusions = settings.confusions or ()
        spec = CorrectorSpec.of(settings.models, None, settings.weights, words, confusions)
        languages = _served(settings.language, model_languages(spec))
        thresholds = partial(_threshold, settings.threshold)
        self.search = DocumentSearch(spec, languages, thresholds, by_paragraph=True)
        self.languages = [*self.search.languages]
        self._wishes = Wishes.of(settings, self.search.main.stems)
        self._judge = Judge({*map(normal_form, words)}, settings.strict, settings.doubtful)
        self._spellings = self.search.main.other_spellings(settings.language or "")
        self._weigher: tuple[object, Weigher] | None = None
        self._verdicts = VerdictCache(self._identity())

    def check(self, text: str, markup: Markup | None = None) -> list[Finding]:
        return self.review([Document(text, markup)])[0].findings

    def review(
        self,
        documents: Sequence[Document],
        project: Project | None = None,
        language: str | None = None,
        doubtful: bool = False,
        strict: bool = False,
        names: Set[str] = frozenset(),
    ) -> list[Review]:
        """Check some documents of one project together. No word in `names` is ever fixed.

        The settings can also turn on `doubtful` and `strict`.
        """
        judge = self._judge
        judge = judge._replace(strict=strict or judge.strict, doubtful=doubtful or judge.doubtful)
        verdicts = self.verdicts(documents, project, language)
        return [
            self._judged(document, verdict, project, judge, names)
            for document, verdict in zip(documents, verdicts, strict=True)
        ]

    def verdicts(
        self, documents: Sequence[Document], project: Project | None, language: str | None = None
    ) -> list[Verdict]:
        """Take each verdict from the cache, or else search its document."""
        if any(len(document.text) > MAX_LENGTH for document in documents):
            raise RescorerError(f"The text has over {MAX_LENGTH:,} characters. Split it.")
        prior, verdicts = self.search.prior(project), self._verdicts.get(documents)
        for n, kept in enumerate(verdicts):
            if kept and kept.domain.chosen != self.search.is_in_domain(*kept.domain[:2], prior):
                verdicts[n] = None
        new = [each for each, kept in zip(documents, verdicts, strict=True) if not kept]
        found = self.search.verdicts(new, prior, language)
        self.search.add_unknown_words(new, found)
        self._verdicts.put(new, found)
        fresh = iter(found)
        return [kept or next(fresh) for kept in verdicts]

    def _judged(
        self,
        document: Document,
        verdict: Verdict,
        project: Project | None,
        judge: Judge,
        names: Set[str],
    ) -> Review:
        if not (verdict.suspects or verdict.unknown or self._spellings):
            return Review([], verdict.checked_share)
        uses = uses_for(document, project)

        def is_name(word: str) -> bool:
            return word in names or uses(word).names > 0

        weighed = self.weigher(document, project).weigh(document, verdict)
        if self._spellings:
            weighed += other_spellings(document, verdict, self._spellings)
        findings = [
            finding
            for each in weighed
            if each.found_in not in self.settings.unchecked
            and (suspect := vetted(each.suspect, is_name, self._wishes))
            and (finding := judge.finding(each._replace(suspect=suspect)))
        ]
        kept = self._wishes.unwaived(document, without_overlaps(findings))
        return Review(kept, verdict.checked_share)

    def weigher(self, document: Document, project: Project | None) -> Weigher:
        """The files that a project has counted share one, which remembers each word's weight."""
        uses = uses_for(document, project)
        if (latest := self._weigher) and latest[0] is uses:
            return latest[1]
        own = (
            project.vocabulary
            if project
            else Vocabulary(prose_of(document.text, document.markup).usage)
        )
        words = ProjectWords(uses, self.search.main.stems, own)
        self._weigher = latest = uses, Weigher(words, self.settings.threshold, bool(project))
        return latest[1]

    def _identity(self) -> str:
        """Hash all of the user's settings that can change the suspects of a text."""
        models = [(model.name, model.language, model.identity) for model in self.search.given]
        return cache_key(models, self.languages, self.settings.threshold, self.search.spec)


def _threshold(
    chosen: float | None, corrector: "Corrector", least_confident: float, kind: str
) -> float:
    """A check is more cautious than `correct`, since most of what it reads is right."""
    if chosen is not None:
        return chosen
    of_kind = corrector.kind_thresholds.get(kind, 0)
    of_kind = of_kind if kind == AMBIGUOUS else min(of_kind, _NEARLY_CERTAIN)
    return max(corrector.weights[corrector.threshold_name], least_confident, of_kind)


def _served(only: str | None, codes: Sequence[str]) -> list[Language]:
    """List the languages to check. The first one gets the sentences that no other claims.

    That is the default language, unless the user's models, whose languages are `codes`, include one
    for another language in the same script. A language is left out if it cannot be told from the
    first, or if there is no model for it.
    """
    if only:
        return [find_language(only)]
    default = find_language(DEFAULT_LANGUAGE)
    modelled = [*map(find_language, codes)]
    first = next((each for each in modelled if each.script == default.script), default)
    return [first] + [
        other
        for other in installed_languages()
        if other.code != first.code and can_be_told_apart(first, other)
        if has_default_model(other.code) or any(each.code == other.code for each in modelled)
    ]


def checker_for(settings: CheckSettings) -> Checker:
    """Return a checker, which is reused for equal settings until one of their files changes."""
    settings = replace(with_personal_words(settings), project=None)
    files = *settings.dictionaries, *filter(None, (settings.weights, settings.confusions))
    borrowed = (path for each in settings.borrowed for path in each.word_files)
    return _checker(settings, versioned([*settings.models, *files, *borrowed]))


@remembered
def _checker(settings: CheckSettings, versions: Hashable) -> Checker:
    return Checker(settings)
