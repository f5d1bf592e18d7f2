"""Converts texts by searching an application's lattice, with an optional second pass."""

from collections.abc import Iterator, Sequence

from rescorer.decoding.models import search_models
from rescorer.decoding.search import lazy_best_paths
from rescorer.decoding.state_graph import Beam
from rescorer.errors import TextError, check_count, quote
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.plugins.loading import Versioned, shared_models
from rescorer.plugins.registry import registry
from rescorer.ranking.ranker import Ranker
from rescorer.runtime.keys import remembered
from rescorer.runtime.notes import log
from rescorer.runtime.threads import slices
from rescorer_plugins.pinyin.contracts import ConversionApplication

MAX_TOP, MAX_LENGTH = 1_000, 10_000
SEARCH = "search"
# For a second pass, the search is asked for at least this many conversions of each text.
_RESCORED = 10
# A conversion beyond the top ones is rescored only if it is within this log score of the best.
_RESCORED_MARGIN = 7.0
# Paths that split a text into different words can spell the same text, so more paths are needed.
_PATHS_PER_TEXT = 3
# If that gives too few texts, the search is repeated until paths times characters reaches this.
_MOST_WORK = 2_000_000
_BATCH_PATHS = 500


class Transliterator:
    """Converts texts. `model` drives the search, and any `others` rescore its best results."""

    def __init__(
        self, application: ConversionApplication, model: NgramModel, others: Sequence[Scorer] = ()
    ) -> None:
        self._model, self._converter = model, application.converter(model)
        self._ranker = Ranker(application, others) if others else None
        self._warned = False

    def convert(self, texts: Sequence[str], top: int = 1) -> Iterator[list[Candidate]]:
        """Yield the `top` best conversions of each text, best first."""
        check_count("--top", top, MAX_TOP)
        for text in texts:
            if len(text) > MAX_LENGTH:
                raise TextError(
                    f"the line has over {MAX_LENGTH:,} characters. Give a sentence a line.", text
                )
        n = max(top, _RESCORED) if self._ranker else top
        for part in slices(len(texts), _BATCH_PATHS // n):
            lists = self._search(texts[part], n)
            if self._ranker:
                lists = self._second_pass(self._ranker, lists, top)
            yield from (candidates[:top] for candidates in lists)

    def _search(
        self, texts: Sequence[str], n: int, paths_per_text: int = _PATHS_PER_TEXT
    ) -> list[list[Candidate]]:
        """Return up to `n` distinct conversions of each text, scored by their best paths."""
        lattice, text_of, unread = self._converter.options(texts)
        if unread and not self._warned:
            log.warning("%s cannot be converted. It and any like it are kept.", quote(unread[0]))
            self._warned = True
        k, beam = (1, Beam()) if n == 1 else (paths_per_text * n, _wide_beam(n))
        lists = []
        found = lazy_best_paths(self._model, lattice, k, 1.0, beam)
        for typed, paths in zip(texts, found, strict=True):
            scores: dict[str, float] = {}
            tried = 0
            for path in paths:
                tried += 1
                scores.setdefault(text_of(path.arcs), path.score)
                if len(scores) == n:
                    break
            if len(scores) < n and tried == k and k * len(typed) < _MOST_WORK:
                lists += self._search([typed], n, _PATHS_PER_TEXT * paths_per_text)
                continue
            lists.append([_candidate(text, score) for text, score in scores.items()])
        return lists

    @staticmethod
    def _second_pass(
        ranker: Ranker, lists: list[list[Candidate]], top: int
    ) -> list[list[Candidate]]:
        """Rerank each list's first `top` candidates, and any others that are close to its best."""
        close = [
            [c for n, c in enumerate(each) if n < top or c.total > each[0].total - _RESCORED_MARGIN]
            for each in lists
        ]
        for _ in ranker.rank(CandidateList(each) for each in close if len(each) > 1):
            pass  # The ranker sorts each list in place.
        return close


def _candidate(text: str, score: float) -> Candidate:
    return Candidate(text, {SEARCH: score}, features={f"score:{SEARCH}": score}, total=score)


def _wide_beam(n: int) -> Beam:
    """Return a beam that is wider than the default, for finding several conversions."""
    return Beam(min(max(2 * n, Beam().width), 64), Beam().margin + 4)


@remembered
def load_transliterator(models: Versioned, fuzzy: bool) -> Transliterator:
    application = registry().create("application", "pinyin:fuzzy=true" if fuzzy else "pinyin")
    return Transliterator(application, *search_models(shared_models(models), application.language))
