"""Searches utterances on all cores, ranks what is found, and tunes the weights of both."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import groupby, tee
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Application
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.ranking.ranker import Ranker
from rescorer.ranking.tuning import TuningSet
from rescorer.ranking.weights import untuned_weights, with_unknown_shares
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import thread_map
from rescorer.text.spacing import joined
from rescorer_plugins.speech.calibration import Calibration
from rescorer_plugins.speech.contracts import (
    ACOUSTIC,
    BOOST,
    SearchRequest,
    SearchResult,
    TimedWord,
    Utterance,
    UtteranceSearcher,
    Weights,
    without_language,
)
from rescorer_plugins.speech.listed_words import ListedSpellings

# Tuning and a second model choose among at least this many candidates.
_MIN_CANDIDATES = 20
_MAX_ROUNDS = 8
_CONVERGED = 1e-3
_FAMILIES = "lm", "oov"


class Speech(Application):
    """The ranker's application for what a search finds. The search supplies the default weights."""

    features = ("scores", "length")


class Settings(NamedTuple):
    """All that tuning fits. Any weight that is not given has each utterance's own default."""

    weights: dict[str, float]
    calibration: Calibration = Calibration()


class SearchedUtterance(NamedTuple):
    utterance: Utterance
    found: SearchResult
    weights: dict[str, float]
    """The complete weights of the search, by which its candidates are then ranked."""


class DecodedUtterance(NamedTuple):
    utterance: Utterance
    ranked: CandidateList
    found: SearchResult
    calibration: Calibration
    spellings: ListedSpellings

    def candidate(self, found: Candidate, timed: Sequence[TimedWord]) -> Candidate:
        """Give a candidate its words, and the user's spelling of any listed phrase."""
        respelled = self.spellings.respelled(timed)
        text = found.text if respelled == timed else joined([word.word for word in respelled])
        confidence = self.calibration.confidence
        words = [
            {"word": word, "start": start, "end": end, "confidence": confidence(log_odds)}
            for word, start, end, log_odds in respelled
        ]
        return replace(found, text=text, fields={"text": text, **found.fields, "words": words})

    def best(self, count: int) -> list[Candidate]:
        """Return the best candidates, with the fields that a file of lists holds for them."""
        chosen: dict[str, Candidate] = {}
        for found in self.ranked.candidates[:count]:
            scores = found.scores | {"first_pass": found.total}
            scored = replace(found, scores=scores, fields={"scores": scores})
            candidate = self.candidate(scored, self.found.words(found.text))
            chosen.setdefault(candidate.text, candidate)
        return [*chosen.values()]


class SpeechDecoder:
    """A search, and a ranker whose first model is the one that drives the search."""

    def __init__(
        self, searcher: UtteranceSearcher, ranker: Ranker, first: Utterance, listed: ListedSpellings
    ) -> None:
        self.searcher, self.ranker, self._defaults = searcher, ranker, searcher.defaults(first)
        self._spellings, self._has_abstained = listed, False

    def weights(self, given: Weights, utterance: Utterance | None = None) -> dict[str, float]:
        """Complete some weights with the defaults. `lm` and `oov` stand for all the models.

        The defaults are scaled to the given acoustic weight, and that of `oov` to a given `lm`.
        """
        defaults = self.searcher.defaults(utterance) if utterance else self._defaults
        given = {name: w for name, w in given.items() if name != BOOST or BOOST in defaults}
        scale = given.get(ACOUSTIC, defaults[ACOUSTIC]) / defaults[ACOUSTIC]
        families = {name: given.pop(name) for name in _FAMILIES if name in given}
        scaled = {name: weight * scale for name, weight in defaults.items()} | families
        if "lm" in families and "oov" not in families and scaled["oov"]:
            scaled["oov"] *= families["lm"] / (scale * defaults["lm"])
        names = [name for name in scaled if name not in _FAMILIES]
        names += ["rank", *(f"{f}:{label}" for label in self.ranker.models for f in _FAMILIES)]
        weights = untuned_weights(with_unknown_shares(scaled, self.ranker.models), names) | given
        if not (np.isfinite([*weights.values()]).all() and self.searcher.can_use(summed(weights))):
            raise RescorerError(
                f"The search needs finite weights, with a fair share for {ACOUSTIC} and none "
                "below 0 for the models. Give those that `rescorer decode --save-weights` writes."
            )
        return weights

    def request(self, settings: Settings, n_best: int, first_pass: bool = False) -> SearchRequest:
        if len(self.ranker.models) > 1:
            n_best = max(n_best, _MIN_CANDIDATES)
        return SearchRequest(n_best, first_pass, is_untuned=not settings.weights)

    def decode(
        self, utterances: Iterable[Utterance], settings: Settings, n_best: int, first_pass: bool
    ) -> Iterator[DecodedUtterance]:
        request = self.request(settings, n_best, first_pass)

        def search(utterance: Utterance) -> SearchedUtterance:
            if not isinstance(utterance.content, self.searcher.content):
                raise RescorerError(
                    f"{utterance.where}: there is both CTC output and a lattice. Decode them apart."
                )
            weights = self.weights(settings.weights, utterance)
            found = self.searcher.search(utterance, summed(weights), request)
            return SearchedUtterance(utterance, found, weights)

        return self.rank(thread_map(search, utterances), settings.calibration)

    def rank(
        self, results: Iterable[SearchedUtterance], calibration: Calibration
    ) -> Iterator[DecodedUtterance]:
        """Rank what was found. Consecutive utterances with the same weights make one batch."""
        for weights, group in groupby(results, self._ranking_weights):
            run, ahead = tee(group)
            lists = (
                CandidateList(found.candidates, [*each.references], {"id": each.id}, each.where)
                for each, found, _ in ahead
            )
            ranker = copy(self.ranker)
            ranker.weights = weights
            for (utterance, found, _), ranked in zip(run, ranker.rank(lists), strict=True):
                yield DecodedUtterance(utterance, ranked, found, calibration, self._spellings)

    def _ranking_weights(self, searched: SearchedUtterance) -> dict[str, float]:
        if not searched.found.is_foreign:
            return searched.weights
        if not self._has_abstained:
            self._has_abstained = True
            log.warning(
                "%s: the model %s does not know this language or these words, so it has no say "
                "in such utterances. Give another with -m, or tune.",
                *(searched.utterance.where, next(iter(self.ranker.models))),
            )
        return without_language(searched.weights)

    def tune(self, utterances: Sequence[Utterance], seed: int, regularisation: float) -> Settings:
        """Decode, add the new candidates to those found so far, and fit weights to them all.

        This goes on until the weights settle (Och 2003). The result is the weights whose own
        search did best.
        """
        pools: list[dict[str, Candidate]] = [{} for _ in utterances]
        weights = start = self.weights({})
        rounds: list[tuple[float, dict[str, float], list[DecodedUtterance]]] = []
        with progress("Tuning the search", None) as advance:
            while len(rounds) < _MAX_ROUNDS:
                decoded = [*self.decode(utterances, Settings(weights), _MIN_CANDIDATES, True)]
                sizes = [*map(len, pools)]
                for pool, each in zip(pools, decoded, strict=True):
                    as_found = sorted(each.ranked.candidates, key=lambda c: c.position)
                    pool |= {candidate.text: candidate for candidate in as_found}
                lists = self._tuning_set(pools, decoded)
                rounds.append((self._loss(decoded), weights, decoded))
                advance(1)
                if sizes == [*map(len, pools)]:
                    break
                fitted = lists.fit(self._as_defaults(start), seed, regularisation) | {"rank": 0.0}
                if not self.searcher.can_use(summed(fitted)):
                    break
                if any(_angle(fitted, tried) < _CONVERGED for _, tried, _ in rounds):
                    break
                weights = fitted
        _, weights, decoded = min(rounds, key=lambda each: each[0])
        winners = (
            (d.found.words(d.ranked.candidates[0].text), d.ranked.references[0]) for d in decoded
        )
        return Settings(weights, Calibration.fitted(winners))

    def _as_defaults(self, weights: Weights) -> dict[str, float]:
        """Multiply the models' weights by their number, since tuning divides defaults by that."""
        count = len(self.ranker.models)
        return {
            n: w * (count if n.partition(":")[0] in _FAMILIES else 1) for n, w in weights.items()
        }

    def _tuning_set(
        self, pools: Sequence[Mapping[str, Candidate]], decoded: list[DecodedUtterance]
    ) -> TuningSet:
        lists = (
            CandidateList([*pool.values()], each.ranked.references, where=each.ranked.where)
            for pool, each in zip(pools, decoded, strict=True)
        )
        pooled = TuningSet.of(self.ranker.extractor().batches(lists), self.ranker.metric)
        pooled.objective.values[pooled.names.index("rank")] = 0  # A search cannot use it.
        return pooled

    def _loss(self, decoded: Sequence[DecodedUtterance]) -> float:
        winners = [CandidateList(d.ranked.candidates[:1], d.ranked.references) for d in decoded]
        metric = self.ranker.metric
        return float(metric.loss(metric.batch_statistics(winners).sum(axis=0)))


def summed(weights: Weights) -> dict[str, float]:
    """Add the keys `lm` and `oov`, as sums over the models, since the search has only one."""
    sums = {f: sum(w for n, w in weights.items() if n.startswith(f"{f}:")) for f in _FAMILIES}
    return {name: float(weight) for name, weight in (dict(weights) | sums).items()}


def _angle(first: Weights, second: Weights) -> float:
    """Return the distance between the directions of two sets of weights."""
    vectors = np.array([[weights.get(name, 0) for name in first] for weights in (first, second)])
    return float(np.linalg.norm(np.subtract(*vectors / np.linalg.norm(vectors, axis=1)[:, None])))
