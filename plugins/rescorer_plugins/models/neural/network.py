"""The code that causal and masked networks share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

from rescorer.plugin_api import Array

# The window is capped even where a model takes more, since the memory for the logits grows with it.
_MAX_WINDOW = 2048


class Network(ABC):
    def __init__(self, tokenizer: Any, model: Any) -> None:
        self.tokenizer, self.model, self.device = tokenizer, model, model.device
        limits = getattr(model.config, "max_position_embeddings", None), tokenizer.model_max_length
        self.window = min(limit for limit in (*limits, _MAX_WINDOW) if limit and limit > 0)
        self.batch_tokens = 512 if self.device.type == "cpu" else 4096
        if self.device.type == "cpu" and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
            _use_onednn(model)

    @abstractmethod
    def log_probabilities(self, sequences: Sequence[list[int]]) -> list[Array]:
        """Return the log probability of each token of each sequence.

        The sequences have no start marker.
        """

    def tensor(self, values: Any) -> Any:
        return torch.as_tensor(values, device=self.device)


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


def picked(logits: Any, rows: Any, targets: Any) -> Array:
    """Return the log softmax of some rows at their targets.

    The logits are overwritten, because they are too large to copy cheaply.
    """
    chosen, most = logits[rows, targets], logits.amax(dim=1, keepdim=True)
    totals = logits.sub_(most).exp_().sum(dim=1).log_() + most[:, 0]
    return (chosen - totals[rows]).cpu().numpy()
