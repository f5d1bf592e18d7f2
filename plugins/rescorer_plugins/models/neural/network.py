"""The code that causal and masked networks share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import groupby, islice
from typing import Any, TypeVar

import numpy as np
import torch
from transformers.pytorch_utils import Conv1D

from rescorer.plugin_api import Array

# The window is capped even where a model takes more, since the memory for the logits grows with it.
_MAX_WINDOW = 2048
_Row = TypeVar("_Row")


class Network(ABC):
    end: int | None = None
    """The token that stands for the end of a sentence, if the model scores one."""

    def __init__(self, tokenizer: Any, model: Any) -> None:
        self.tokenizer, self.model, self.device = tokenizer, model, model.device
        config = model.config.get_text_config()
        limits = getattr(config, "max_position_embeddings", None), tokenizer.model_max_length
        self.window = min(limit for limit in (*limits, _MAX_WINDOW) if limit and limit > 0)
        self.batch_tokens = 512 if self.device.type == "cpu" else 4096
        if self.device.type == "cpu" and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
            _use_onednn(model)
        self.before, self.after = _markers_around(
            tokenizer, tokenizer.decode(self.sample(1, 16)[0])
        )

    @abstractmethod
    def log_probabilities(self, sequences: Sequence[list[int]]) -> list[Array]:
        """Return the log probability of each token of each sequence.

        The sequences have no start marker.
        """

    def scores_at(self, inputs: Mapping[str, Any], places: Array, targets: Array) -> Array:
        """Run a batch, and return the log probability of each target at its place in all the rows.

        The output layer is as large as several others, so it is run at those places only.
        """
        distinct, which = np.unique(places, return_inverse=True)
        shape, is_cut = inputs["input_ids"].shape, []
        wanted = self.tensor(distinct // shape[1]), self.tensor(distinct % shape[1])

        def cut(_: Any, given: tuple[Any, ...]) -> tuple[Any, ...]:
            if not given or given[0].shape[:-1] != shape:
                return given
            is_cut.append(True)
            return (given[0][wanted][None], *given[1:])

        layer = self.model.get_output_embeddings()
        with layer.register_forward_pre_hook(cut) if layer is not None else nullcontext():
            logits = self.model(**inputs).logits
        logits = logits[0] if is_cut else logits[wanted]
        return _picked(logits, self.tensor(which), self.tensor(targets))

    def tensor(self, values: Any) -> Any:
        return torch.as_tensor(values, device=self.device)

    def sample(self, count: int, length: int) -> list[list[int]]:
        """Return random sequences of ordinary tokens to test the model with, the same each time."""
        ordinary = np.setdiff1d(
            np.arange(self.tokenizer.vocab_size), self.tokenizer.all_special_ids
        )
        return np.random.default_rng(0).choice(ordinary, (count, length)).tolist()

    def batches(self, rows: Iterable[_Row], width: Callable[[_Row], int]) -> Iterator[list[_Row]]:
        """Divide rows into batches, in each of which all rows have the same width.

        Such a batch needs no padding, which changes the scores of some models in spite of the
        attention mask: ConvBERT's convolutions and FNet's Fourier transforms take it in.
        """
        for tokens, alike in groupby(sorted(rows, key=width), width):
            while batch := list(islice(alike, max(self.batch_tokens // tokens, 1))):
                yield batch


def _markers_around(tokenizer: Any, text: str) -> tuple[list[int], list[int]]:
    """Return the markers that the tokenizer puts before a text, and those that it puts after."""
    framed, bare = tokenizer.encode(text), tokenizer.encode(text, add_special_tokens=False)
    start = next(n for n in range(len(framed) + 1) if framed[n : n + len(bare)] == bare)
    return framed[:start], framed[start + len(bare) :]


def _use_onednn(model: Any) -> None:
    """Run the linear layers with oneDNN.

    torch's default is MKL, which does not use AVX-512 on AMD processors.
    """

    def linear(weight: Any, bias: Any, inputs: Any) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")

    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            layer.forward = partial(linear, layer.weight, layer.bias)
        elif type(layer) is Conv1D:  # This is GPT-2's linear layer, with transposed weights.
            layer.forward = partial(linear, layer.weight.T, layer.bias)


def _picked(logits: Any, rows: Any, targets: Any) -> Array:
    """Return the log softmax of some rows at their targets.

    The logits are overwritten, because they are too large to copy cheaply.
    """
    chosen, most = logits[rows, targets], logits.amax(dim=1, keepdim=True)
    totals = logits.sub_(most).exp_().sum(dim=1).log_() + most[:, 0]
    return (chosen - totals[rows]).cpu().numpy()
