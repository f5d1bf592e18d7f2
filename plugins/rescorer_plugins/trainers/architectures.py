"""The options of the built-in architectures. networks.py has their layers."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from rescorer.plugin_api import Trainer

Size = Annotated[int, Meta(ge=1, le=8192)]
Count = Annotated[int, Meta(ge=1, le=100)]
Fraction = Annotated[float, Meta(ge=0, lt=1)]
Rate = Annotated[float, Meta(gt=0, le=1)]


class FeedForward(Trainer):
    """A feed-forward network over a fixed window of tokens (Bengio et al. 2003)."""

    steps, shuffled = 1, True

    def __init__(
        self,
        window: Count = 4,
        size: Size = 200,
        dropout: Fraction = 0.2,
        batch: Size = 700,
        learning_rate: Rate = 0.003,
    ) -> None:
        self.window, self.batch, self.learning_rate = window, batch, learning_rate
        self._size, self._dropout = size, dropout

    def network(self, words: int) -> Any:
        from rescorer_plugins.trainers.networks import FeedForwardNetwork

        return FeedForwardNetwork(words, self.window, self._size, self._dropout)


class Lstm(Trainer):
    """A recurrent network of long short-term memory (Sundermeyer et al. 2012)."""

    def __init__(
        self,
        size: Size = 200,
        layers: Count = 1,
        dropout: Fraction = 0.2,
        batching: Literal["sequential", "random"] = "sequential",
        batch: Size = 20,
        steps: Size = 35,
        learning_rate: Rate = 0.003,
    ) -> None:
        self.batch, self.steps, self.learning_rate = batch, steps, learning_rate
        self.shuffled = batching == "random"
        self._size, self._layers, self._dropout = size, layers, dropout

    def network(self, words: int) -> Any:
        from rescorer_plugins.trainers.networks import LstmNetwork

        return LstmNetwork(words, self._size, self._layers, self._dropout)
