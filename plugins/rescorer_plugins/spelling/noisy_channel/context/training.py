"""Trains a context network on correct text, with no library for neural networks.

The loss has two parts. A sampled softmax (Jean et al. 2015) teaches the network all words, and a
logistic loss between a word and each of its rivals spends its capacity where errors are made.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import thread_map
from rescorer_plugins.spelling.noisy_channel.context import examples
from rescorer_plugins.spelling.noisy_channel.context.network import (
    REACH,
    ContextNetwork,
    Layers,
    windows_of,
)
from rescorer_plugins.spelling.noisy_channel.context.optimisers import Adagrad, Adam
from rescorer_plugins.spelling.noisy_channel.context.pieces import PieceIndex, embedded
from rescorer_plugins.spelling.noisy_channel.orthography import Orthography

_INPUT_SIZE, _HIDDEN_SIZE, _OUTPUT_SIZE = 64, 512, 96
_SHARDS, _SHARD_SIZE, _SAMPLED = 2, 1024, 128
_DENSE_RATE, _SPARSE_RATE, _RIVAL_WEIGHT = 2e-3, 0.07, 3.0
# A word whose frequency is above this is subsampled, as in word2vec.
_COMMON_SHARE = 1e-3
_LEAST_WORDS, _LEAST_STEPS = 100, 200


class _Gradient(NamedTuple):
    """The gradient of one shard. That of a table is a list of types, with a vector for each."""

    hidden: Array
    projection: Array
    inputs: tuple[Array, Array]
    outputs: tuple[Array, Array]


def train_network(
    texts: Iterable[str],
    orthography: Orthography,
    confusions: Iterable[Sequence[str]],
    language: str,
    epochs: int,
) -> ContextNetwork:
    places = examples.places_in(texts)
    if len(places.answers) < _LEAST_WORDS:
        raise RescorerError(f"The text has under {_LEAST_WORDS} words. Give a million if you can.")
    pieces = examples.common_pieces(places)
    trainer = _Trainer(places, pieces, examples.rivals_of(places, orthography, confusions))
    trainer.run(epochs)
    return ContextNetwork.quantised(pieces, trainer.layers, language)


class _Trainer:
    def __init__(self, places: examples.PlacesInText, pieces: Sequence[str], rivals: Array) -> None:
        self._places, self._rivals, self._random = places, rivals, np.random.default_rng(0)
        self._rows = PieceIndex(pieces).rows(places.texts)
        counts = np.maximum(np.bincount(places.answers, minlength=len(places.texts)), 1)
        kept = np.minimum(np.sqrt(_COMMON_SHARE * counts.sum() / counts), 1)
        self._kept = kept.astype(np.float32)[places.answers]
        self._log_priors = np.log(counts * kept).astype(np.float32)

        def random_matrix(rows: int, columns: int, spread: float) -> Array:
            return self._random.normal(0, spread, (rows, columns)).astype(np.float32)

        width = 2 * REACH * _INPUT_SIZE
        self.layers = Layers(
            random_matrix(len(pieces), _INPUT_SIZE, 0.1),
            random_matrix(width, _HIDDEN_SIZE, width**-0.5),
            random_matrix(_HIDDEN_SIZE, _OUTPUT_SIZE, _HIDDEN_SIZE**-0.5),
            random_matrix(len(pieces), _OUTPUT_SIZE, 0.05),
        )

    def run(self, epochs: int) -> None:
        """Take the places in random order, with decaying rates. A small text is repeated."""
        size, waiting = _SHARDS * _SHARD_SIZE, np.empty(0, np.int64)
        steps = max(int(epochs * self._kept.sum(dtype=float)) // size, _LEAST_STEPS)
        hidden, projection = Adam(self.layers.hidden), Adam(self.layers.projection)
        inputs, outputs = Adagrad(self.layers.inputs), Adagrad(self.layers.outputs)
        with progress("Training", steps) as advance:
            for step in range(steps):
                while len(waiting) < size:
                    chosen = self._random.random(len(self._kept), np.float32) < self._kept
                    waiting = np.append(waiting, self._random.permutation(np.flatnonzero(chosen)))
                batch, waiting = waiting[:size], waiting[size:]
                parts = [*thread_map(self._gradient, np.split(batch, _SHARDS))]
                decay = min(2 * (1 - step / steps), 1)
                hidden.step([part.hidden for part in parts], decay * _DENSE_RATE)
                projection.step([part.projection for part in parts], decay * _DENSE_RATE)
                inputs.step([part.inputs for part in parts], decay * _SPARSE_RATE)
                outputs.step([part.outputs for part in parts], decay * _SPARSE_RATE)
                advance(1)

    def _gradient(self, batch: Array) -> _Gradient:
        text, layers = self._places, self.layers
        answers, starts, ends = text.answers[batch], text.starts[batch], text.ends[batch]
        windows = windows_of(text.types, text.sentences, starts, ends, text.edge)
        neighbours = self._rows[windows.ravel()]
        seen = embedded(layers.inputs, neighbours).reshape(len(batch), -1)
        active = np.maximum(seen @ layers.hidden, 0)
        places = active @ layers.projection

        # Column 0 of `choices` is each place's answer, and the rest are its rivals or -1.
        types = np.column_stack([answers, self._rivals[answers]])
        distinct, choices = np.unique(types, return_inverse=True)
        choices = np.where(types < 0, -1, choices.reshape(types.shape))
        words = embedded(layers.outputs, self._rows[distinct])
        d_places, d_words = np.zeros_like(places), np.zeros_like(words)
        _add_rival_loss(places, words, self._log_priors[distinct], choices, d_places, d_words)
        _add_softmax_loss(places, words, choices[:, 0], d_places, d_words)

        d_hidden = d_places @ layers.projection.T
        d_hidden *= active > 0
        d_neighbours = (d_hidden @ layers.hidden.T).reshape(len(neighbours), -1)
        return _Gradient(
            seen.T @ d_hidden,
            active.T @ d_places,
            (neighbours, d_neighbours),
            (self._rows[distinct], d_words),
        )


def _add_softmax_loss(
    places: Array, words: Array, answers: Array, d_places: Array, d_words: Array
) -> None:
    """Add the gradient of a softmax between each answer and the answers of the first few places.

    Those negative samples follow the unigram distribution, so the network learns the scores
    log P(word | place) - log P(word). `d_places` and `d_words` accumulate the gradient.
    """
    own, sampled = words[answers], words[answers[:_SAMPLED]]
    scores = np.column_stack([np.einsum("ij,ij->i", places, own), places @ sampled.T])
    scores[np.arange(_SAMPLED), 1 + np.arange(_SAMPLED)] = -np.inf
    errors = np.exp(scores - scores.max(axis=1, keepdims=True))
    errors /= errors.sum(axis=1, keepdims=True)
    errors[:, 0] -= 1
    d_places += errors[:, :1] * own + errors[:, 1:] @ sampled
    d_answers = errors[:, :1] * places
    d_answers[:_SAMPLED] += errors[:, 1:].T @ places
    _add_rows(d_words, answers, d_answers)


@kernel
def _add_rows(table: Array, rows: Array, vectors: Array) -> None:
    for n in range(len(rows)):
        target, vector = table[rows[n]], vectors[n]
        for k in range(len(vector)):
            target[k] += vector[k]


@kernel
def _add_rival_loss(
    places: Array, words: Array, log_priors: Array, choices: Array, d_places: Array, d_words: Array
) -> None:
    """Add the gradient of -log P(answer | place, the word is the answer or this rival)."""
    for n in range(len(places)):
        place, answer = places[n], choices[n, 0]
        for rival in choices[n, 1:]:
            if rival < 0:
                break
            right, wrong = words[answer], words[rival]
            log_odds = log_priors[answer] - log_priors[rival]
            for k in range(len(place)):
                log_odds += place[k] * (right[k] - wrong[k])
            error = np.float32(_RIVAL_WEIGHT / (1 + np.exp(log_odds)))
            own, to_right, to_wrong = d_places[n], d_words[answer], d_words[rival]
            for k in range(len(place)):
                own[k] -= error * (right[k] - wrong[k])
            for k in range(len(place)):
                to_right[k] -= error * place[k]
            for k in range(len(place)):
                to_wrong[k] += error * place[k]
