"""The parts that a neural model adds up: networks, and in a mixture also n-gram models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from msgspec import Struct

from rescorer.ngram.model import NgramModel
from rescorer.ngram.model_file import parse_model
from rescorer.ngram.queries.backoff_predictor import BackoffPredictor
from rescorer.plugins.registry import registry
from rescorer.runtime.arrays import Array
from rescorer.runtime.devices import torch_device

if TYPE_CHECKING:
    from rescorer.neural.network import Inference

NGRAM = "ngram"


class Origin(Struct, frozen=True):
    """What a component is, and how it was made."""

    architecture: str
    options: dict[str, Any] = {}
    epochs: int | None = None
    held_out_perplexity: float | None = None


class Reader(Protocol):
    """Goes through one text. Whatever state it has is carried from one sentence to the next."""

    def read(self, ids: Sequence[int]) -> Array:
        """Read more ids, and return the log probability of each word after them."""

    def score(self, tokens: Array, starts: Array) -> Array:
        """Read whole sentences, and return the log probability of each of their tokens."""


class Component(ABC):
    origin: Origin
    nbytes: int

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """Return the arrays from which `restored` makes this component again."""

    @abstractmethod
    def score(self, tokens: Array, starts: Array) -> Array:
        """Return the log probability of each token, with every sentence taken by itself."""

    @abstractmethod
    def reader(self) -> Reader: ...


def restored(origin: Origin, arrays: dict[str, Array], words: int, path: str) -> Component:
    if origin.architecture == NGRAM:
        return NgramComponent(NgramModel(*parse_model(arrays["rlm"].data, path)))
    return NetworkComponent(origin, arrays, words)


class NetworkComponent(Component):
    def __init__(self, origin: Origin, weights: dict[str, Array], words: int) -> None:
        self.origin, self._weights, self._words = origin, weights, words
        self.nbytes = sum(array.nbytes for array in weights.values())

    @cached_property
    def _network(self) -> "Inference":
        """This is made on first use, so that a model opens without torch and without its plugin."""
        device, name = torch_device(), self.origin.architecture
        import torch

        from rescorer.neural.network import Inference, set_weights

        trainer = registry().create("trainer", {"name": name, **self.origin.options})
        with registry().entries("trainer")[name].blamed(), torch.random.fork_rng(devices=[]):
            set_weights(module := trainer.network(self._words), self._weights)
        return Inference(module.to(device), trainer.window)

    def arrays(self) -> dict[str, Array]:
        return self._weights

    def score(self, tokens: Array, starts: Array) -> Array:
        return self._network.score(tokens, starts)

    def reader(self) -> Reader:
        return self._network.reader()


class NgramComponent(Component):
    def __init__(self, model: NgramModel) -> None:
        self.origin, self._model = Origin(NGRAM, {"order": model.order}), model
        self.nbytes = model.tables.nbytes

    def arrays(self) -> dict[str, Array]:
        self._model.write(stream := BytesIO())
        return {"rlm": np.frombuffer(stream.getbuffer(), np.uint8)}

    def score(self, tokens: Array, starts: Array) -> Array:
        return self._model.checked(self._model.tables.score(tokens, starts, True)[0])

    def reader(self) -> Reader:
        return _NgramReader(self._model)


class _NgramReader(BackoffPredictor):
    def score(self, tokens: Array, starts: Array) -> Array:
        return self.model.checked(self.model.tables.score(tokens, starts, True)[0])
