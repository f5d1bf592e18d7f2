"""Checks documents. Each paragraph is judged alone, so its findings can be kept."""

import re
import threading
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, groupby

import regex
from cachetools import LRUCache

from rescorer.checking.batching import Batcher
from rescorer.checking.findings import Finding
from rescorer.checking.markdown import markdown_passages
from rescorer.checking.passages import cleaned, plain_passages
from rescorer.checking.positions import Positions
from rescorer.checking.settings import CheckSettings, personal_dictionary
from rescorer.correction.contracts import Correction
from rescorer.correction.corrector import Corrector
from rescorer.correction.loading import load_corrector
from rescorer.defaults import DEFAULT_MODEL
from rescorer.errors import MissingExtra, RescorerError
from rescorer.io.streams import version_of
from rescorer.io.word_lists import read_dictionary
from rescorer.ngram.loading import versioned
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.loading import default_model, open_model, primary_language
from rescorer.runtime.notes import log
from rescorer.text.sentences import sentence_spans
from rescorer_plugins.languages.en.terms import is_computing_term

MAX_LENGTH = 20_000_000
# Documents have far fewer errors than the texts that the English thresholds were fitted to.
LEAST_CONFIDENT = 0.7
_KEPT_LENGTH = 4_000_000  # Of the paragraphs whose findings are kept.
_SHORT = 2_000  # More text than this would hold up the others in a batch.
_CHINESE = "zh"
_HAN, _KANA, _WORD = map(regex.compile, (r"\p{Han}", r"[\p{Hira}\p{Kana}]", r"\p{Latin}{2,}"))
_WAIVER = re.compile(r"rescorer: ?ignore(-next-line)?(?!\w|-\w)", re.IGNORECASE)
_QUOTED_WAIVER = re.compile(
    rf"`[^\w`\n]{{0,9}}{_WAIVER.pattern}(?=[^\w`\n]{{0,9}}`)", re.IGNORECASE
)


class Checker:
    """Threads may share one."""

    def __init__(self, settings: CheckSettings, words: Sequence[str]) -> None:
        self.settings, self._words = settings, words
        self._given = [
            m if isinstance(m, Scorer) else _model(m, v) for m, v in versioned(settings.models)
        ]
        spoken = (primary_language(model.language) for model in self._given)
        other = next((code for code in spoken if code != _CHINESE), DEFAULT_MODEL)
        only = settings.language and primary_language(settings.language)
        self.languages = [only] if only else [other, _CHINESE]
        self._languages = {code: _Language(self, code) for code in self.languages}

    def language_of(self, text: str) -> str:
        chinese = not text.isascii() and len(_HAN.findall(text)) > len(_WORD.findall(text))
        return self.languages[-1 if chinese and not _KANA.search(text) else 0]

    def models(self, language: str) -> list[Scorer]:
        """Those that were given for one of its languages, or else the default."""
        own = [
            model
            for model in self._given
            if self.settings.language
            or (primary_language(model.language) == _CHINESE) == (language == _CHINESE)
        ]
        return own or [_model(default_model(language), None)]

    def corrector(self, language: str) -> Corrector:
        settings = self.settings
        return load_corrector(
            self.models(language),
            weights=settings.weights if language == self.main_language else None,
            words=self._words,
            confusions=settings.confusions or (),
            language=language,
        )

    @property
    def main_language(self) -> str:
        """That of the first model, which the weights are for."""
        chinese = self._given and primary_language(self._given[0].language) == _CHINESE
        return self.languages[-1 if chinese else 0]

    def prepare(self) -> None:
        """Load and compile now what the first check would, and raise any error in the settings."""
        self._languages[self.main_language].findings(["Is their a zorvk? 今天天汽很好"])

    def check(
        self,
        document: str,
        *,
        markdown: bool = False,
        language: str | None = None,
        doubtful: bool = False,
    ) -> list[Finding]:
        """The findings in order. Doubtful ones are left out, unless they are wanted."""
        doubtful = doubtful or self.settings.doubtful
        if len(document) > MAX_LENGTH:
            raise RescorerError(f"The text has over {MAX_LENGTH:,} characters. Split it.")
        passages = [*(markdown_passages if markdown else plain_passages)(cleaned(document))]
        runs = {p.text: [*self._runs(p.text, language)] for p in passages}
        texts: dict[str, dict[str, None]] = {}
        for code, _, text in chain.from_iterable(runs.values()):
            texts.setdefault(code, {})[text] = None
        found = {code: self._languages[code].findings([*each]) for code, each in texts.items()}
        findings = [
            finding
            for passage in passages
            for code, start, text in runs[passage.text]
            if found[code][text]
            for finding in passage.in_document(found[code][text], document, start)
            if doubtful or finding.level != "doubtful"
        ]
        return [*_unwaived(document, findings)]

    def _runs(self, text: str, language: str | None) -> Iterator[tuple[str, int, str]]:
        """The language, start and text of each run of sentences in one language."""
        if language or text.isascii() or not _HAN.search(text):
            yield language or self.languages[0], 0, text
            return
        spans = sentence_spans(text)
        for code, run in groupby(spans, lambda span: self.language_of(text[span[0] : span[1]])):
            starts, ends = zip(*run, strict=True)
            yield code, starts[0], text[starts[0] : ends[-1]]


class _Language:
    """One language's corrector, which is loaded on first use, and its latest findings."""

    def __init__(self, checker: Checker, code: str) -> None:
        self._load = lru_cache(partial(_loaded, checker, code))
        self._threshold = checker.settings.threshold
        own_weights = checker.settings.weights and code == checker.main_language
        self._floor = 0.0 if own_weights or code == _CHINESE else LEAST_CONFIDENT
        self._kept = LRUCache[str, tuple[int, list[Finding]]](_KEPT_LENGTH, lambda item: item[0])
        self._keeping, self._loading = threading.Lock(), threading.Lock()
        self._together = Batcher(self._find)

    def findings(self, texts: Sequence[str]) -> dict[str, list[Finding]]:
        with self._keeping:
            found = {text: self._kept[text][1] for text in texts if text in self._kept}
        if new := [text for text in texts if text not in found]:
            find = self._together if sum(map(len, new)) <= _SHORT else self._find
            found |= zip(new, find(new), strict=True)
            with self._keeping:
                sizes = ((text, len(text) + 100 * (1 + len(found[text]))) for text in new)
                self._kept.update((t, (n, found[t])) for t, n in sizes if n <= _KEPT_LENGTH)
        return found

    def _find(self, texts: Sequence[str]) -> list[list[Finding]]:
        with self._loading:
            corrector = self._load()
        if not corrector:
            return [[] for _ in texts]
        if (threshold := self._threshold) is None:
            threshold = max(self._floor, corrector.weights[corrector.threshold_name])
        return [*map(_findings, corrector.correct_all(texts, threshold))]


def _findings(correction: Correction) -> list[Finding]:
    found = [Finding.of(edit, confident=True) for edit in correction.edits]
    found += [Finding.of(edit, confident=False) for edit in correction.suggestions]
    return sorted((f for f in found if not is_computing_term(f.original)), key=lambda f: f.start)


def _loaded(checker: Checker, language: str) -> Corrector | None:
    try:
        return checker.corrector(language)
    except MissingExtra as error:
        if language == checker.main_language:
            raise
        log.warning("Chinese text is not checked. %s", error)
        return None


def _unwaived(document: str, findings: list[Finding]) -> Iterator[Finding]:
    waivers = [*_WAIVER.finditer(document)]
    if not waivers:
        return iter(findings)
    position = Positions(document).position
    code = {found.end() for found in _QUOTED_WAIVER.finditer(document)}
    waived = {position(w.start())[0] + bool(w[1]) for w in waivers if w.end() not in code}
    own = {waiver.start() for waiver in waivers}  # Its first word is in no dictionary.
    return (f for f in findings if f.start not in own and position(f.start)[0] not in waived)


def checker_for(settings: CheckSettings) -> Checker:
    """The same one for the same settings, until a file of theirs changes."""
    personal = [str(path)] if version_of(path := personal_dictionary()) else []
    settings = settings.updated(dictionaries=personal)
    files = *settings.dictionaries, *filter(None, (settings.weights, settings.confusions))
    return _checker(settings, versioned([*settings.models, *files]))


@lru_cache(4)
def _checker(settings: CheckSettings, versions: Hashable) -> Checker:
    listed = (word for file in settings.dictionaries for word in read_dictionary(file))
    return Checker(settings, [*settings.words, *listed])


@lru_cache(8)
def _model(name: str, version: Hashable) -> Scorer:
    return open_model(name)
