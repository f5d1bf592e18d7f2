"""Finds the spans of a transcript that sound like listed names."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from rescorer.runtime.arrays import Array, concatenated_ranges, starts_of
from rescorer.runtime.progress import progress
from rescorer.text.sentences import sentence_spans
from rescorer.transcripts.words import Word
from rescorer_plugins.speech.listed_words import with_edges_apart
from rescorer_plugins.speech.revising.name_list import NameList, Target
from rescorer_plugins.speech.revising.sounds import Sound, near_pairs

ENDING = re.compile(r"(?<=\w\w)['’]s$|(?<=\w\w[^\Wisu])(?<!ie)s$")
"""The ending of a possessive or a plural, which may follow a name."""

_BLOCK_WORDS = 40_000
_EXTRA_WORDS, _MOST_SYLLABLES = 2, 4
# A span is kept if its words are surprising enough to pay for its edits, at this many nats each.
_NATS_PER_EDIT, _LEAST_SURPRISAL = 1.4, 5.0


class Match(NamedTuple):
    start: int
    stop: int
    has_ending: bool
    """Whether the span matches without the ending of its last word."""
    target: Target
    distances: tuple[int, ...]
    """The edit distance at each level of `Sound`."""


class Speech:
    """The words of some recordings, end to end."""

    def __init__(self, recordings: Sequence[Sequence[Word]]) -> None:
        self.words = [*chain(*recordings)]
        self.starts = starts_of([*map(len, recordings)])
        texts, types = _numbered([word.text for word in self.words])
        opening, bare, closing = np.array([*map(with_edges_apart, texts)], object).reshape(-1, 3).T
        self.bare: list[str] = bare[types].tolist()
        """Each word without the marks around it."""
        self.vocabulary, ids = _numbered([*bare, *(ENDING.sub("", word) for word in bare)])
        self.ids, self.stem_ids = ids[types], ids[len(bare) + types]
        """The index in the vocabulary of each word, and of the word without its ending."""

        closes = np.array([*map(_closes, bare, closing)], bool)
        opens = (opening != "") | (bare == "")
        self.follows = np.zeros(len(types) + 1, bool)
        """Whether each word may be in the same name as the word before it."""
        same_speaker = np.array([a.speaker == b.speaker for a, b in pairwise(self.words)], bool)
        self.follows[1:-1] = same_speaker & ~closes[types[:-1]] & ~opens[types[1:]]
        self.follows[self.starts] = False


def _numbered(texts: Sequence[str]) -> tuple[list[str], Array]:
    """Return the distinct texts, and the index of each text among them."""
    numbers: dict[str, int] = {}
    ids = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64)
    return [*numbers], ids


def _closes(word: str, marks: str) -> bool:
    """Say whether no name can run on past a word and the marks after it."""
    if word and marks == ".":
        return len([*sentence_spans(f"{word}. a")]) > 1
    return not word or marks not in ("", ",", "'", "’", "-")


def matches(speech: Speech, names: NameList) -> Iterator[Match]:
    """Compare each distinct span with the targets, one length of span at a time."""
    targets = names.targets
    sounds = np.array([names.pronouncer.sounds(word)[0] for word in speech.vocabulary], object)
    surprisals = -names.familiarity.log_probabilities(speech.vocabulary)
    wanted = np.array([target.sound for target in targets], object)
    most_words = np.array([*map(_most_words, targets)], int)

    def in_block(starts: Array) -> Iterator[Match]:
        spans = np.zeros(len(starts), np.int64)
        heard, surprisal = np.full((1, len(Sound._fields)), "", object), np.zeros(1)
        for length in range(1, most_words.max(initial=0) + 1):
            # A span is a shorter one and one more word, which is also tried without its ending.
            ids, stems = speech.ids[starts + length - 1], speech.stem_ids[starts + length - 1]
            places = np.append(np.arange(len(starts)), np.flatnonzero(ids != stems))
            codes = spans[places] * len(sounds) + np.append(ids, stems[ids != stems])
            distinct, spans = np.unique(codes, return_inverse=True)
            shorter, last = np.divmod(distinct, len(sounds))
            heard, surprisal = heard[shorter] + sounds[last], surprisal[shorter] + surprisals[last]

            eligible = np.flatnonzero(most_words >= length)
            rows, columns, distances = _plausible(heard, surprisal, wanted[eligible])
            first, after = rows.searchsorted(spans), rows.searchsorted(spans, "right")
            found = np.arange(len(spans)).repeat(after - first)
            pairs = concatenated_ranges(first, after - first)
            yield from map(
                Match,
                starts[places[found]].tolist(),
                (starts[places[found]] + length).tolist(),
                (found >= len(starts)).tolist(),
                map(targets.__getitem__, eligible[columns[pairs]]),
                map(tuple, distances[pairs].tolist()),
            )
            goes_on = np.flatnonzero(speech.follows[starts + length])
            starts, spans = starts[goes_on], spans[goes_on]

    with progress("Finding names", total := len(speech.words)) as advance:
        for start in range(0, total, _BLOCK_WORDS):
            yield from in_block(block := np.arange(start, min(start + _BLOCK_WORDS, total)))
            advance(len(block))


def _most_words(target: Target) -> int:
    """A name may be heard as a few more words than it has, and a long word as one a syllable."""
    return max(target.words + _EXTRA_WORDS, min(len(target.sound.classes) // 3, _MOST_SYLLABLES))


def _plausible(heard: Array, surprisal: Array, wanted: Array) -> tuple[Array, Array, Array]:
    """Return the pairs of a span and a target that are worth weighing, and their distances."""
    level = Sound._fields.index("classes")
    rows, columns = near_pairs(heard[:, level], wanted[:, level])
    levels = zip(heard[rows].T.tolist(), wanted[columns].T.tolist(), strict=True)
    each = [cpdist(a, b, scorer=Levenshtein.distance, dtype=np.int32).ravel() for a, b in levels]
    distances = np.column_stack(each)
    is_affordable = surprisal[rows] - _NATS_PER_EDIT * distances.sum(axis=1) >= _LEAST_SURPRISAL
    kept = is_affordable | (distances[:, 0] == 0)
    return rows[kept], columns[kept], distances[kept]
