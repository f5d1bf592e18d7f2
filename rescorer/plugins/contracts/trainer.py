"""The contract of the architectures that `train` can make a neural model of."""

from abc import ABC, abstractmethod
from typing import Any


class Trainer(ABC):
    """A network of PyTorch, and the way to feed it. The host trains, stores and runs it.

    The constructor's parameters are the plugin's options, which a model stores as JSON. The module
    should import torch only in `network`.
    """

    _plugin_kind = "trainer"

    window: int = 1
    """The number of tokens that the network reads for one prediction, beside its state."""
    batch: int = 20
    """The number of rows in a batch."""
    steps: int = 35
    """The number of predictions in a row. Gradients go no farther back."""
    shuffled: bool = False
    """Whether rows are drawn at random. If not, each continues a row of the batch before, and
    starts from the state in which that row ended."""
    learning_rate: float = 0.003

    @abstractmethod
    def network(self, words: int) -> Any:
        """Return a new `torch.nn.Module` for a vocabulary of this many words.

        It is called as `features, state = module(ids, state)`. `ids` has a row of `window - 1 + n`
        word ids for each text, and `features` has a vector for each of the last n, from which the
        module's linear layer `output` gives the logits of the next word. `state` is a tuple of
        tensors, which is empty at the start. The id `EOS` stands before and after each sentence.
        """
