# mypy: disable-error-code="untyped-decorator"
"""Runs a trainer's network on word ids. Importing this imports torch, which takes seconds."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch

from rescorer.ngram.words.vocabulary import BOS, EOS
from rescorer.runtime.arrays import Array
from rescorer.runtime.threads import slices

_BATCH_TOKENS, _MAX_STEPS, _MAX_LOGITS = 4096, 512, 1 << 22
_lock = threading.Lock()


@contextmanager
def _scoring() -> Iterator[None]:
    """Let one thread at a time score. torch uses every core for it, and some GPUs need this."""
    with _lock, torch.inference_mode():
        yield


def _tensors(module: Any) -> dict[str, Any]:
    """Unlike `state_dict`, this lists a weight that two layers share only once."""
    return dict(chain(module.named_parameters(), module.named_buffers()))


def weights_of(module: Any) -> dict[str, Array]:
    return {name: each.detach().cpu().numpy().copy() for name, each in _tensors(module).items()}


@torch.no_grad()
def set_weights(module: Any, weights: Mapping[str, Array]) -> None:
    """Copy weights into a module. If they are not those of such a module, raise `ValueError`."""
    tensors = _tensors(module)
    if {n: tuple(t.shape) for n, t in tensors.items()} != {n: w.shape for n, w in weights.items()}:
        raise ValueError("its network has other weights than the file")
    for name, tensor in tensors.items():
        tensor.copy_(torch.tensor(weights[name]))


class Inference:
    """A module that is ready to score, with the `window` of its trainer."""

    def __init__(self, module: Any, window: int) -> None:
        self.module, self.window = module.eval(), window
        self.device = module.output.weight.device

    def score(self, tokens: Array, starts: Array) -> Array:
        """Return each token's log probability, with every sentence read from an empty state.

        Equal sentences are run once, so that their scores are exactly equal.
        """
        sentences = [tokens[start:end].tobytes() for start, end in pairwise(starts.tolist())]
        scores = {b"": np.empty(0, np.float32)}
        for batch in _batches(sorted({*sentences} - {b""}, key=lambda s: (-len(s), s)), tokens):
            rows = [np.frombuffer(sentence, tokens.dtype) for sentence in batch]
            scores |= zip(batch, NetworkReader(self, len(rows)).score_rows(rows), strict=True)
        return np.concatenate([scores[sentence] for sentence in (b"", *sentences)])

    def reader(self) -> "NetworkReader":
        return NetworkReader(self, 1)

    def log_probabilities(self, features: Any) -> Any:
        logits = self.module.output(features)
        logits[..., BOS] = -torch.inf
        return logits.log_softmax(-1)


def _batches(sentences: list[bytes], tokens: Array) -> Iterator[list[bytes]]:
    """Group sentences, which come longest first, so that little of a batch is padding."""
    done = 0
    while done < len(sentences):
        rows = max(_BATCH_TOKENS * tokens.itemsize // len(sentences[done]), 1)
        yield sentences[done : done + rows]
        done += rows


class NetworkReader:
    """A network's state in some texts, which it reads side by side."""

    def __init__(self, network: Inference, rows: int) -> None:
        self._network = network
        self._state: tuple[Any, ...] = ()
        self._earlier = torch.full((rows, network.window - 1), EOS, device=network.device)

    def _features(self, ids: Array) -> Any:
        """Read a row of ids for each text, and return the features that follow each id."""
        new = torch.as_tensor(ids, dtype=torch.int64, device=self._network.device)
        window = torch.cat([self._earlier, new], dim=1)
        features, self._state = self._network.module(window, self._state)
        self._earlier = window[:, ids.shape[1] :]
        return features

    @_scoring()
    def read(self, ids: Sequence[int]) -> Array:
        """Read more of one text, and return the log probability of each word after it."""
        row = np.where(np.equal(ids, BOS), EOS, ids)
        for part in slices(len(row), _MAX_STEPS):
            features = self._features(row[None, part])
        return self._network.log_probabilities(features[0, -1]).cpu().numpy()

    def score(self, tokens: Array, starts: Array) -> Array:
        """Score whole sentences of one text, carrying the state from each to the next."""
        return self.score_rows([tokens])[0] if len(tokens) else np.empty(0, np.float32)

    @_scoring()
    def score_rows(self, rows: Sequence[Array]) -> list[Array]:
        """Score tokens that start a sentence in each text."""
        lengths = np.array([len(row) for row in rows])
        is_token = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full((len(rows), 1 + lengths.max()), EOS)
        # These views overlap, so each target is also the next input.
        inputs, targets = padded[:, :-1], padded[:, 1:]
        targets[is_token] = np.concatenate(rows)
        scores = np.zeros(targets.shape, np.float32)
        for part in slices(lengths.max(), _MAX_STEPS):
            wanted = is_token[:, part]
            features = self._features(inputs[:, part])[torch.as_tensor(wanted)]
            scores[:, part][wanted] = self._picked(features, targets[:, part][wanted])
        return [row[:length] for row, length in zip(scores, lengths, strict=True)]

    def _picked(self, features: Any, targets: Array) -> Array:
        """Return the log probability of each target, with only a block of logits at a time."""
        network, picked = self._network, []
        words = torch.as_tensor(targets, device=network.device)[:, None]
        for part in slices(len(targets), _MAX_LOGITS // network.module.output.out_features):
            picked.append(network.log_probabilities(features[part]).gather(1, words[part])[:, 0])
        return torch.cat(picked).cpu().numpy()
