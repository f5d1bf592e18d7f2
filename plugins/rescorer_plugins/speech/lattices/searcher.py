"""The search of word lattices, as a source of candidates."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from rescorer.decoding.graph_passes import forward_backward
from rescorer.decoding.lattice import NO_WORD, Lattice
from rescorer.decoding.models import has_words
from rescorer.decoding.state_graph import Beam, StateGraph, state_graph
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.ngram.words.vocabulary import EOS, UNK
from rescorer.plugins.contracts.candidates import Candidate
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.text.spacing import words_or_characters
from rescorer_plugins.speech.contracts import (
    ACOUSTIC,
    BOOST,
    MAX_WEIGHT_RATIO,
    Options,
    SearchRequest,
    SearchResult,
    Slot,
    TimedWord,
    Utterance,
    UtteranceSearcher,
    Weights,
)
from rescorer_plugins.speech.ctc.beam_search.phrases import size_of
from rescorer_plugins.speech.lattices import confusion_network
from rescorer_plugins.speech.lattices.confusion_network import LikelyEdges, Network
from rescorer_plugins.speech.lattices.distinct_paths import distinct_paths
from rescorer_plugins.speech.lattices.oracle import oracle_path
from rescorer_plugins.speech.lattices.word_lattice import WordLattice
from rescorer_plugins.speech.listed_words import PhraseCounter

GRAPH = "score:graph"

_DEFAULT_WIDTH, _MARGIN = 32, 30.0
_DEFAULT_BOOST = 0.7
_MAX_CELLS = 10**8  # This bounds the nodes times the words, in an alignment to a whole lattice.
_MIN_SHOWN = 0.005
_MAX_POSTERIOR = 1 - 1e-4


class LatticeSearcher(UtteranceSearcher):
    content = WordLattice

    def __init__(
        self, model: NgramModel, user_named_model: bool, options: Options, phrases: Sequence[str]
    ) -> None:
        super().__init__(model, user_named_model, options)
        self._phrases, self._count_phrases = phrases, PhraseCounter(phrases)
        self._beam = Beam(options.beam or _DEFAULT_WIDTH, _MARGIN)

    def defaults(self, utterance: Utterance) -> dict[str, float]:
        """Use the model only if the user named it, or if the lattice has no language scores."""
        lattice: WordLattice = utterance.content
        weights = self._own_weights(lattice)
        if has_words(self.model) and not lattice.graph.any():
            weights |= {"lm": 1.0, GRAPH: 0.0}
        elif has_words(self.model) and self.user_named_model:
            # Equal parts are Kaldi's custom. The graph score also holds that of the lexicon.
            weights |= {"lm": 0.5, GRAPH: 0.5}
        return weights | ({BOOST: _DEFAULT_BOOST} if self._phrases else {})

    def _own_weights(self, lattice: WordLattice) -> dict[str, float]:
        scale, bonus = self.options.acoustic_scale or lattice.acoustic_scale, lattice.word_bonus
        return {ACOUSTIC: scale, GRAPH: 1.0, "length": bonus, "lm": 0.0, "oov": 0.0}

    def can_use(self, weights: Weights) -> bool:
        heaviest = max(map(abs, weights.values()))
        is_in_scale = _language_weight(weights) > heaviest / MAX_WEIGHT_RATIO
        return min(weights.get(ACOUSTIC, 0), weights["lm"]) >= 0 and is_in_scale

    def search(
        self, utterance: Utterance, weights: Weights, request: SearchRequest
    ) -> SearchResult:
        lattice: WordLattice = utterance.content
        may_abstain = request.is_untuned and weights["lm"] > 0
        paths = {}
        if request.first_pass or may_abstain:
            expanded = self._as_recognised(utterance)
            [own_path] = expanded.paths(1)
            paths = {lattice.text(own_path): own_path}
        is_foreign = may_abstain and self._is_foreign(*paths)
        if not is_foreign:
            expanded = self._expanded(utterance, weights)
            paths = paths if request.first_pass else {}
            paths |= {lattice.text(arcs): arcs for arcs in expanded.paths(request.n_best)}
        candidates = [self._candidate(text, lattice, arcs) for text, arcs in paths.items()]
        seconds = None if lattice.times is None else float(lattice.times[-1])
        return SearchResult(
            candidates, lambda t: expanded.words(paths[t]), seconds, expanded.consensus, is_foreign
        )

    def _is_foreign(self, text: str) -> bool:
        if self.foreign_text.has_new_letters([text])[0] or self.foreign_text.lacks_words([text]):
            return True
        return self.is_too_unlikely(text)

    def _as_recognised(self, utterance: Utterance) -> "_ExpandedLattice":
        """Weigh the paths as the recogniser did. Its posteriors stand in for absent scores."""
        lattice: WordLattice = utterance.content
        weights = self._own_weights(lattice)
        if not lattice.graph.any() and (lattice.posteriors != 1).any():
            posteriors = np.maximum(lattice.posteriors, 1e-30)
            steps = np.log(posteriors / np.bincount(lattice.sources, posteriors)[lattice.sources])
            utterance = utterance._replace(content=lattice._replace(graph=steps))
            weights |= {ACOUSTIC: 0, "length": 0}
        return self._expanded(utterance, weights)

    def oracle(self, utterance: Utterance, reference: str) -> str | None:
        lattice: WordLattice = utterance.content
        numbers: dict[str, int] = {}

        def numbered(text: str) -> list[int]:
            units = words_or_characters(text.lower())
            return [numbers.setdefault(unit, len(numbers) + 1) for unit in units]

        spellings, wanted = [*map(numbered, lattice.vocabulary)], numbered(reference)
        units = [spellings[word] or [0] for word in lattice.words.tolist()]
        nodes = int(lattice.targets.max()) + sum(map(len, units)) - len(units)
        if nodes * len(wanted) > _MAX_CELLS:
            log.warning("%s: the lattice is too long to find its oracle.", utterance.where)
            return None
        return lattice.text(oracle_path(lattice.sources, lattice.targets, units, wanted))

    def _candidate(self, text: str, lattice: WordLattice, arcs: Array) -> Candidate:
        scores = {"acoustic": lattice.acoustic[arcs].sum(), "graph": lattice.graph[arcs].sum()}
        if self._phrases:
            scores["boost"] = self._boost(text)
        return Candidate(text, {name: float(score) for name, score in scores.items()})

    def _boost(self, text: str) -> int:
        return sum(size_of(phrase) * count for phrase, count in self._count_phrases(text).items())

    def _expanded(self, utterance: Utterance, weights: Weights) -> "_ExpandedLattice":
        """Expand a lattice by the model's states, with scores in units of the language scores."""
        lattice: WordLattice = utterance.content
        if weights["lm"] or weights["oov"]:
            rows = self._token_rows(lattice.vocabulary)
        else:  # Without tokens all paths have one state, so the lattice does not grow.
            rows = self._token_rows([""]).repeat(len(lattice.vocabulary), axis=0)
        by_word = weights["oov"] * (rows == UNK).sum(axis=1) + [
            weights.get("length", 0) * len(words_or_characters(word))
            + weights.get(BOOST, 0) * self._boost(word)
            for word in lattice.vocabulary
        ]
        scores = by_word[lattice.words] + weights.get(GRAPH, 0) * lattice.graph
        scores += weights.get(ACOUSTIC, 0) * lattice.acoustic
        # One more arc, after the last node, ends the sentence.
        last, ending = int(lattice.targets.max()), np.full((1, rows.shape[1]), NO_WORD, np.int32)
        ending[0, 0] = EOS
        unit = _language_weight(weights)
        searched = Lattice(
            np.array([0, last + 1]),
            np.append(lattice.sources.searchsorted(np.arange(last + 1)), [len(scores) + 1]),
            np.append(lattice.targets, last + 1),
            np.vstack([rows[lattice.words], ending]),
            np.append(scores / unit, 0).astype(np.float32),
        )
        lm = weights["lm"] / unit
        graph = state_graph(self.model.tables, searched, slice(0, 1), lm, self._beam)
        return _ExpandedLattice(lattice, graph, utterance.where)

    def _token_rows(self, words: Sequence[str]) -> Array:
        """Return the model's ids for each word, in a row that is padded with `NO_WORD`."""
        tokens = [text.split() for text in self.model.tokenizer.spaced(words)]
        counts = np.array([*map(len, tokens)])
        rows = np.full((len(words), max(counts.max(), 1)), NO_WORD, np.int32)
        ids = self.model.word_ids([token for each in tokens for token in each])
        rows[np.arange(rows.shape[1]) < counts[:, None]] = ids
        return rows


def _language_weight(weights: Weights) -> float:
    """Return the weight of the language scores. Dividing by it gives paths true posteriors."""
    language = weights["lm"] + max(weights.get(GRAPH, 0), 0)
    return language or weights.get(ACOUSTIC, 0)


class _ExpandedLattice:
    """A lattice with the graph of its states. The graph has one more arc, for `</s>`."""

    def __init__(self, lattice: WordLattice, graph: StateGraph, where: str) -> None:
        self._lattice, self._graph, self._where = lattice, graph, where
        times = np.zeros(lattice.targets.max() + 1) if lattice.times is None else lattice.times
        columns = lattice.words, times[lattice.sources], times[lattice.targets]
        self._words, self._starts, self._ends = (np.append(column, 0) for column in columns)

    def paths(self, n_best: int) -> list[Array]:
        if self._graph.states * n_best > _MAX_CELLS:
            raise RescorerError(f"{self._where}: the lattice is too large for that -k. Lower it.")
        paths = distinct_paths(self._graph.edges, self._graph.states, self._words, n_best)
        return [arcs[:-1] for arcs in paths]

    def words(self, arcs: Array) -> list[TimedWord]:
        """Return a path's words, each with the posterior of its slot in a confusion network.

        A network grows with the square of the length. So in a very long lattice, a word has only
        the posterior of its own arc.
        """
        arcs = arcs[self._words[arcs] > 0]
        if self._cells(len(arcs)) > _MAX_CELLS / 10:
            shares = np.zeros(len(self._words))
            forward_backward(self._graph.edges, self._graph.states, 1, shares)
            posteriors = shares[arcs]
        else:
            network = self._network(confusion_network.align, self._words[arcs])
            posteriors = network.posteriors[1 + 2 * np.arange(len(arcs)), self._words[arcs]]
        columns = self._words[arcs], self._starts[arcs], self._ends[arcs], posteriors
        return [*map(self._timed, *columns)]

    def consensus(self) -> tuple[list[TimedWord], list[Slot]]:
        pivot = self._words[self.paths(1)[0]]
        network = self._network(confusion_network.consensus, pivot[pivot > 0])
        words, slots, done = [], [], 0.0
        for posteriors, starts, ends in zip(*network, strict=True):
            shown = sorted(np.flatnonzero(posteriors >= _MIN_SHOWN), key=lambda n: -posteriors[n])
            if any(shown):
                slots.append(
                    {self._lattice.vocabulary[n]: round(float(posteriors[n]), 4) for n in shown}
                )
            if word := int(posteriors.argmax()):
                start = max(starts[word] / posteriors[word], done)  # Mean times may overlap.
                done = max(ends[word] / posteriors[word], start)
                words.append(self._timed(word, start, done, posteriors[word]))
        return words, slots

    @cached_property
    def _likely(self) -> LikelyEdges:
        return confusion_network.likely_edges(self._graph)

    def _cells(self, words: int) -> int:
        return 2 * words * max(self._likely.states, len(self._lattice.vocabulary))

    def _network(self, build: Callable[..., Network], pivot: Array) -> Network:
        if self._cells(len(pivot)) > _MAX_CELLS:
            raise RescorerError(
                f"{self._where}: the lattice is too long to align. Cut or prune it."
            )
        return build(self._likely, self._words, self._starts, self._ends, pivot)

    def _timed(self, word: int, start: float, end: float, posterior: float) -> TimedWord:
        posterior = min(max(posterior, 1 - _MAX_POSTERIOR), _MAX_POSTERIOR)
        log_odds = float(np.log(posterior / (1 - posterior)))
        if self._lattice.times is None:
            return TimedWord(self._lattice.vocabulary[word], None, None, log_odds)
        times = round(float(start), 3), round(float(end), 3)
        return TimedWord(self._lattice.vocabulary[word], *times, log_odds)
