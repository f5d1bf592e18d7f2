"""The features of the paths through each stretch. See docs/revising.md."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from rescorer.plugins.contracts import Scorer
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR, UNKNOWN_WORD
from rescorer.runtime.arrays import Array, starts_of
from rescorer_plugins.speech.revising.stretches import ABSENT, plurality, stretches
from rescorer_plugins.speech.revising.units import BREAK, EMPTY, Speller, ngram_codes

_CONTEXT = 2
_PSEUDO_WORDS = 2_000  # The cache model is smoothed with this many words of the unigram model.
_ONE_LETTER = -4.0
# These are in nats: the cost of a word, and a transcript's lead over the others in one stretch.
_USUAL_COST, _USUAL_LEAD, _MAX_LEAD = 5.0, 0.5, 2.0
_FEW_STRETCHES = 20


class Paths:
    """The paths through all the stretches of a network."""

    def __init__(self, ballots: Array, speller: Speller) -> None:
        self.ballots, self.speller = ballots, speller
        self.stretches = [*stretches(ballots)]
        self.paths = [path for stretch in self.stretches for path in stretch.paths]
        self.starts = starts_of([len(stretch.paths) for stretch in self.stretches])
        """The number of each stretch's first path."""
        self.groups = np.repeat(np.arange(len(self.stretches)), np.diff(self.starts))
        """The stretch of each path."""
        # The next arrays have an entry for each slot of each path.
        lengths = np.array([*map(len, self.paths)], np.int64)
        self.owners = np.repeat(np.arange(len(self.paths)), lengths)
        self.ids = np.fromiter(chain.from_iterable(self.paths), np.int64)
        first_slots = np.array([each.start for each in self.stretches], np.int64)[self.groups]
        self.slots = np.arange(len(self.ids)) + (first_slots - starts_of(lengths)[:-1])[self.owners]
        self.agreement = ballots[:, self.slots] == self.ids
        """Whether each transcript has the same."""

    def sums(self, values: Array) -> Array:
        """Given a value for each slot of each path, return the sum for each path."""
        return np.bincount(self.owners, values, len(self.paths))

    @cached_property
    def contexts(self) -> list[tuple[list[int], list[int]]]:
        """The units before and after each stretch, by a plain vote, within their utterance."""
        winners = plurality(self.ballots)[0]
        slots = np.flatnonzero(winners)
        units, contexts = winners[slots].tolist(), []
        for start, stop in slots.searchsorted([each[:2] for each in self.stretches]).tolist():
            before = units[max(start - _CONTEXT, 0) : start][::-1]
            contexts.append(
                (_up_to_break(before)[::-1], _up_to_break(units[stop : stop + _CONTEXT]))
            )
        return contexts

    @cached_property
    def in_context(self) -> list[list[int]]:
        """The units of each path, between those of its context."""
        return [
            [*before, *filter(None, path), *after]
            for stretch, (before, after) in zip(self.stretches, self.contexts, strict=True)
            for path in stretch.paths
        ]

    @cached_property
    def distances(self) -> Array:
        """The root of the letters' edit distance from each transcript to each path.

        Spaces do not count, so `tall grass` supports `Tallgrass`. One misheard stretch is one
        event, however long it is, and that is why the root is taken.
        """
        texts = self.speller.texts
        letters = np.array(["".join([texts[id] for id in path]) for path in self.paths], object)
        rows = []
        for row in self.ballots.tolist():
            own = [row[each.start : each.stop] for each in self.stretches]
            spelled = np.array(["".join([texts[id] for id in ids]) for ids in own], object)
            has_vote = np.array([ABSENT not in ids for ids in own])[self.groups]
            edits = cpdist(letters, spelled[self.groups], scorer=Levenshtein.distance)
            rows.append(np.sqrt(edits, dtype=float) * has_vote)
        return np.array(rows)


def _up_to_break(units: list[int]) -> list[int]:
    return units[: units.index(BREAK)] if BREAK in units else units


def vote_features(paths: Paths, confidences: Array) -> Iterator[tuple[str, Array]]:
    """`confidences` is shaped like the ballots, and has 0 where a word has an ordinary one."""
    votes, is_word = paths.agreement.sum(axis=0), paths.ids != EMPTY
    letters = paths.sums(_lengths(paths))
    yield "votes", paths.sums(votes * is_word)
    yield "empty_votes", paths.sums(votes * ~is_word)
    yield "lone_words", paths.sums((votes == 1) & is_word)
    yield "distance", paths.distances.sum(axis=0)
    yield "confidence", paths.sums((confidences[:, paths.slots] * paths.agreement).sum(axis=0))
    yield "words", paths.sums(is_word)
    yield "letters", letters
    yield "root_letters", np.sqrt(letters)


def _lengths(paths: Paths) -> Array:
    texts = paths.speller.texts
    return np.array([len(texts[id].encode(errors="replace")) for id in paths.ids.tolist()])


def cache_features(paths: Paths, model: Scorer | None) -> Iterator[tuple[str, Array]]:
    """Yield what the rest of the recording says about each path's words (Kuhn and De Mori 1990)."""
    is_word, count = paths.ids != EMPTY, len(paths.ballots)
    said = [row[row > EMPTY] for row in paths.ballots]
    uses = np.array([_counts(row, paths.ids) for row in said])
    elsewhere = (uses - paths.agreement).mean(axis=0) * is_word
    expected = np.exp(_unigrams(paths, model))
    total = sum(map(len, said)) / count
    ratios = (elsewhere / expected + _PSEUDO_WORDS) / (total + _PSEUDO_WORDS)
    yield "cache", paths.sums(np.log(ratios) * is_word)
    # A word that one recogniser writes far more often than another is its habit, and no evidence.
    yield "habit", paths.sums(np.log((uses.max(axis=0) + 1) / (uses.min(axis=0) + 1)) * is_word)

    # An empty id stands between two paths, so that no n-gram that spans both is ever counted.
    units = np.array([id for each in paths.in_context for id in (*each, EMPTY)], np.int64)
    owners = np.repeat(np.arange(len(paths.paths)), [len(each) + 1 for each in paths.in_context])

    def sums(values: Array) -> Array:
        return np.bincount(owners[: len(values)], values, len(paths.paths))

    pairs = np.concatenate([ngram_codes(row, 2) for row in said])
    yield "pairs", sums(_counts(pairs, ngram_codes(units, 2)) > count)
    first = paths.ballots[0]
    agreed = np.where((paths.ballots == first).all(axis=0), first, BREAK)
    agreed_trigrams = ngram_codes(agreed[agreed != EMPTY], 3)
    yield "triples", sums(_counts(agreed_trigrams, ngram_codes(units, 3)) > 0)
    # Recognisers drop a speaker's repeated word more often than they invent one.
    repeats = (units[1:] == units[:-1]) & (units[1:] != EMPTY)
    yield "repeat", np.minimum(sums(repeats), 1)


def _unigrams(paths: Paths, model: Scorer | None) -> Array:
    """Return the log probability of each slot's unit. Without a model, longer ones are rarer."""
    if model is None:
        return np.maximum(_ONE_LETTER - _lengths(paths), UNKNOWN_WORD)
    ids, places = np.unique(paths.ids, return_inverse=True)
    texts = [paths.speller.texts[id] for id in ids.tolist()]
    scores = model.score_tokens(texts, bos=False, eos=False)
    logs = scores.sums(np.where(scores.unknown, UNKNOWN_WORD, scores.log_probabilities))
    return np.maximum(logs, UNKNOWN_WORD)[places]


def _counts(population: Array, values: Array) -> Array:
    population = np.sort(population)
    return population.searchsorted(values, "right") - population.searchsorted(values)


def model_scores(paths: Paths, model: Scorer) -> tuple[Array, Array]:
    """Return the log probability of each path's known words in context, and its unknown words."""
    scores = model.score_tokens([*map(paths.speller.text, paths.in_context)], bos=False, eos=False)
    known = np.maximum(scores.log_probabilities, LOG_PROBABILITY_FLOOR) * ~scores.unknown
    return scores.sums(known), scores.sums(scores.unknown.astype(float))


def trust(paths: Paths, scores: Array, unknown: Array, words: Array) -> Array:
    """Return each path's nearness to the transcripts that a model finds by far the most fluent.

    This tells a recogniser that has failed. It is 0 among good ones, since they differ less.
    """
    fluency = scores + UNKNOWN_WORD * unknown + _USUAL_COST * words
    own = np.where(paths.distances == 0, fluency, -np.inf)
    by_stretch = np.maximum.reduceat(own, paths.starts[:-1], axis=1)
    leads = np.clip(by_stretch - by_stretch.mean(axis=0), -_MAX_LEAD, _MAX_LEAD)
    means = leads.sum(axis=1) / (len(paths.stretches) + _FEW_STRETCHES)
    excess = means - means.clip(-_USUAL_LEAD, _USUAL_LEAD)
    return -excess.clip(-_USUAL_LEAD, None) @ paths.distances
