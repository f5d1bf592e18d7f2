"""Finds the suspects of documents: it parses them, and gives their prose to the correctors."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from rescorer.errors import MissingExtra
from rescorer.plugins.contracts import Language, Scorer
from rescorer.plugins.languages import primary_language
from rescorer.plugins.loading import default_model, shared_models, versioned
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.plans import Part, Plan, SearcherKey, run_together
from rescorer_plugins.spelling.checking.project import Project
from rescorer_plugins.spelling.checking.prose import PART_OF_NAME, SHORTEST, prose_of
from rescorer_plugins.spelling.checking.suspects import Loaded, Searcher
from rescorer_plugins.spelling.checking.verdicts import MOSTLY, DomainChoice, Verdict
from rescorer_plugins.spelling.correction.detection import LanguageDetector
from rescorer_plugins.spelling.correction.domains import is_in_domain
from rescorer_plugins.spelling.correction.spec import CorrectorSpec

if TYPE_CHECKING:
    from rescorer_plugins.spelling.correction.corrector import Corrector

_FEW_WORDS = 20  # In a document with few words, the share of unknown ones says little.
Thresholds = Callable[["Corrector", float, str], float]
"""Gives the threshold of a kind of edit, from the corrector and its text's `least_confident`."""


class DocumentSearch:
    """Searches each sentence in its own language and domain. Threads may share an instance."""

    def __init__(
        self,
        spec: CorrectorSpec,
        languages: Sequence[Language],
        thresholds: Thresholds,
        by_paragraph: bool,
    ) -> None:
        """The first of the `languages` gets the sentences that no other claims.

        A search `by_paragraph` takes each alone, and remembers it for when the document has been
        edited. Otherwise the paragraphs inform each other, such as about which words are names.
        """
        self.spec, self._thresholds, self._by_paragraph = spec, thresholds, by_paragraph
        self.given, self._codes = shared_models(spec.models), model_languages(spec)
        self.languages = {each.code: each for each in languages}
        self.main = self.languages[self._served_as(spec.language or next(iter(self._codes), None))]
        """The language that the user's weights are for: by default, that of the first model."""
        # Weights belong to the model that they were tuned with.
        self._domain = None if spec.models or spec.weights else self.main.domain()
        self.detector = LanguageDetector(languages)
        self._detectors_for_one = {each.code: LanguageDetector([each]) for each in languages}
        self._searchers = {
            (code, in_domain): Searcher(partial(self._load, code, in_domain), by_paragraph)
            for code in self.languages
            for in_domain in (False, True)
        }

    def models(self, language: str) -> list[Scorer]:
        """Return the models that were given for one of the languages, or else its default."""
        return self._given_for(language) or shared_models(versioned([default_model(language)]))

    def prepare(self) -> None:
        """Load and compile now what the first search would, and raise any error in the settings."""
        for in_domain in {False, self._domain is not None}:
            self._searchers[self.main.code, in_domain].search([self.main.sample])

    def corrector(self, code: str, in_domain: bool = False) -> "Corrector":
        from rescorer_plugins.spelling.correction.loading import load_corrector

        models = [self._domain.model] if in_domain and self._domain else self._given_for(code)
        weights = self.spec.weights if code == self.main.code else ()
        spec = self.spec._replace(models=versioned(models), weights=weights, language=code)
        corrector = load_corrector(spec)
        # An application may have no weights for the domain.
        return self.corrector(code) if in_domain and not corrector.domain else corrector

    def prior(self, project: Project | None) -> float:
        """Return a project's evidence that its documents are of the second domain."""
        return self._domain.evidence(project.commonest) if self._domain and project else 0.0

    def is_in_domain(self, evidence: float, word_count: int, prior: float) -> bool:
        return self._domain is not None and is_in_domain(evidence, word_count, prior)

    def verdicts(
        self, documents: Sequence[Document], prior: float, language: str | None = None
    ) -> list[Verdict]:
        """Search some documents of one project together, which is quicker than one by one."""
        detector = self._detectors_for_one[language] if language else self.detector
        plans = [self._plan(document, detector, prior) for document in documents]
        wanted = defaultdict[SearcherKey, dict[str, None]](dict)
        for part in (part for plan in plans for part in plan.parts + plan.strings):
            wanted[part.searcher][part.text] = None
        found = {key: self._searchers[key].search([*texts]) for key, texts in wanted.items()}
        return [plan.verdict(found) for plan in plans]

    def _plan(self, document: Document, detector: LanguageDetector, prior: float) -> Plan:
        prose = prose_of(document.text, document.markup)
        evidence = self._domain.evidence(prose.words) if self._domain else 0.0
        word_count = prose.words.total()
        in_domain = self.is_in_domain(evidence, word_count, prior)
        runs = detector.runs([passage.text for passage in prose.passages])
        parts = [
            Part(passage, start, text, self.languages[code], in_domain and code == self.main.code)
            for passage, own_runs in zip(prose.passages, runs, strict=True)
            for code, start, text in own_runs
        ]
        parts = parts if self._by_paragraph else [*run_together(parts)]
        choice = DomainChoice(evidence, word_count, in_domain)
        strings = prose.strings if self._by_paragraph else []
        in_strings = [Part(each, 0, each.text, self.main, in_domain) for each in strings]
        return Plan(document.text, prose.passages, parts, choice, in_strings)

    def add_unknown_words(self, documents: Sequence[Document], verdicts: Sequence[Verdict]) -> None:
        """Record in each verdict its zones, and the words that no dictionary lists."""
        wanted = defaultdict[bool, list[tuple[set[str], Verdict]]](list)
        for document, verdict in zip(documents, verdicts, strict=True):
            prose = prose_of(document.text, document.markup)
            verdict.zones = prose.zones()
            if verdict.checked_share >= MOSTLY:
                in_name = map(str.lower, PART_OF_NAME.findall(document.file_name))
                words = {word for word in chain(prose.parts, in_name) if len(word) >= SHORTEST}
                wanted[verdict.domain.chosen].append((words, verdict))
        for in_domain, own in wanted.items():
            searcher = self._searchers[self.main.code, in_domain]
            found = searcher.unknown_words(set().union(*(words for words, _ in own)))
            for words, verdict in own:
                verdict.unknown = {word: found[word] for word in sorted(words & found.keys())}
                verdict.unknown_share = len(verdict.unknown) / (len(words) + _FEW_WORDS)

    def _load(self, code: str, in_domain: bool) -> Loaded | None:
        try:
            corrector = self.corrector(code, in_domain)
        except MissingExtra as error:
            if code == self.main.code:
                raise
            log.warning("%s text is not checked. %s", self.languages[code].name, error)
            return None
        kind_of_text = self._domain if in_domain and self._domain else self.languages[code]
        is_tuned = self.spec.weights and code == self.main.code
        least_confident = 0.0 if is_tuned else kind_of_text.least_confident
        return corrector, partial(self._thresholds, corrector, least_confident)

    def _given_for(self, language: str) -> list[Scorer]:
        models = zip(self.given, self._codes, strict=True)
        return [model for model, code in models if self._served_as(code) == language]

    def _served_as(self, language: str | None) -> str:
        """Return a language's own code if it is searched, and otherwise the first that is."""
        code = language and primary_language(language)
        return code if code in self.languages else next(iter(self.languages))


def model_languages(spec: CorrectorSpec) -> list[str]:
    if not spec.models:  # The import would slow a check that finds every file in its cache.
        return []
    from rescorer.decoding.models import language_of

    return [*map(language_of, shared_models(spec.models))]
