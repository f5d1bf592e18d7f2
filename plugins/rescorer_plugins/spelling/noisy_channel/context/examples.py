"""Turns correct text into examples: each word is the right answer for its own place."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from rescorer.runtime.arrays import Array, starts_of
from rescorer_plugins.spelling.noisy_channel.context.pieces import EDGE, RESERVED, pieces_of
from rescorer_plugins.spelling.noisy_channel.orthography import Orthography
from rescorer_plugins.spelling.noisy_channel.pairs import packed, unpacked
from rescorer_plugins.spelling.noisy_channel.tokens import folded, is_word, tokenize

_LEAST_COUNT, _MOST_PIECES = 5, 40_000
_MOST_RIVALS = 10


class PlacesInText(NamedTuple):
    """A corpus as numbers, and its places. A place is a word, or a pair such as `every day`."""

    texts: list[str]
    """The text of each type: the distinct tokens, then `EDGE`, and then the distinct answers."""
    edge: int
    types: Array
    sentences: Array
    """The first token of each sentence, and then the number of tokens."""
    starts: Array
    ends: Array
    answers: Array
    """The type of the words at each place, in lower case."""


def places_in(texts: Iterable[str]) -> PlacesInText:
    numbers: dict[str, int] = {}
    parts, lengths = [np.empty(0, np.int32)], [np.empty(0, np.int64)]
    for tokens in map(tokenize, texts):
        own = [numbers.setdefault(text, len(numbers)) for text in tokens.texts]
        parts.append(np.array(own, np.int32)[tokens.types])
        lengths.append(np.diff(tokens.sentences))
    types, sentences = np.concatenate(parts), starts_of(np.concatenate(lengths))

    answers: dict[str, int] = {}
    keys = [answers.setdefault(folded(t), len(answers)) if is_word(t) else -1 for t in numbers]
    words = np.array(keys, np.int32)[types]
    singles = np.flatnonzero(words >= 0).astype(np.int32)
    pairs, phrases = _joinable_pairs(words, sentences, answers)
    return PlacesInText(
        [*numbers, EDGE, *answers],
        len(numbers),
        types,
        sentences,
        np.append(singles, pairs),
        np.append(singles + 1, pairs + 2),
        np.append(words[singles], phrases) + len(numbers) + 1,
    )


def _joinable_pairs(words: Array, sentences: Array, answers: dict[str, int]) -> tuple[Array, Array]:
    """Find the common pairs such as `every day`, which also make a word, and add them as answers.

    Return the first token of each, and its number among the answers.
    """
    has_next = np.append((words[:-1] >= 0) & (words[1:] >= 0), False)[: len(words)]
    has_next[sentences[1:] - 1] = False
    starts, texts = np.flatnonzero(has_next).astype(np.int32), [*answers]
    keys = packed(words[starts].astype(np.int64), words[starts + 1])
    distinct, counts = np.unique(keys, return_counts=True)
    phrases = np.full(len(distinct), -1, np.int32)
    for n in np.flatnonzero(counts >= _LEAST_COUNT).tolist():
        first, second = (texts[part] for part in unpacked(distinct[n]))
        if first + second in answers:
            phrases[n] = answers[f"{first} {second}"] = len(answers)
    found = phrases[distinct.searchsorted(keys)]
    return starts[found >= 0], found[found >= 0]


def common_pieces(places: PlacesInText) -> list[str]:
    counts = np.bincount(places.types, minlength=len(places.texts))
    counts += np.bincount(places.answers[places.ends > places.starts + 1], minlength=len(counts))
    totals = Counter({EDGE: len(places.types) + _LEAST_COUNT})
    for text, count in zip(places.texts, counts.tolist(), strict=True):
        for piece in pieces_of(text) if count else ():
            totals[piece] += count
    common = totals.most_common(_MOST_PIECES)
    return [*RESERVED, *(piece for piece, count in common if count >= _LEAST_COUNT)]


def rivals_of(
    places: PlacesInText, orthography: Orthography, confusions: Iterable[Sequence[str]]
) -> Array:
    """Return a row for each type, with the answers that it is mistaken for, and then -1.

    The relation is symmetric, so that a word's rivals do not reveal it. Sets of confused words are
    paired first, and then the commonest of the words that sound, look or inflect alike.
    """
    counts = np.bincount(places.answers, minlength=len(places.texts))
    numbers = {places.texts[n]: n for n in np.flatnonzero(counts >= _LEAST_COUNT).tolist()}

    def pairs_in(sets: Iterable[Iterable[str]]) -> list[tuple[int, int]]:
        known = (sorted({numbers[word] for word in each if word in numbers}) for each in sets)
        pairs = {pair for each in known for pair in combinations(each, 2)}
        return sorted(pairs, key=lambda pair: (-min(counts[pair[0]], counts[pair[1]]), pair))

    shortened, inflected, respaced = (defaultdict[str, list[str]](list) for _ in range(3))
    for word in numbers:
        respaced[word.replace("'", "").replace(" ", "")].append(word)
        for key in {word, *_deletions(word)}:
            shortened[key].append(word)
        for key in {word, *orthography.stems(word)}:
            inflected[key].append(word)
    near = (pair for each in shortened.values() for pair in combinations(each, 2))
    one_edit = (pair for pair in near if OSA.distance(*pair) == 1)
    own = ([*map(folded, each)] for each in confusions)
    confused = pairs_in([*own, *orthography.confusions, *respaced.values()])
    similar = pairs_in([*one_edit, *inflected.values(), *orthography.homophones()])
    rivals: dict[int, list[int]] = defaultdict(list)
    for first, second in dict.fromkeys([*confused, *similar]):
        if max(len(rivals[first]), len(rivals[second])) < _MOST_RIVALS:
            rivals[first].append(second)
            rivals[second].append(first)
    table = np.full((len(places.texts), _MOST_RIVALS), -1, np.int32)
    for number, others in rivals.items():
        table[number, : len(others)] = others
    return table


def _deletions(word: str) -> Iterator[str]:
    return (word[:n] + word[n + 1 :] for n in range(len(word)) if 2 < len(word) < 20)
