"""Pseudo-log-likelihood (Salazar et al. 2020): each token is masked in turn."""

from collections.abc import Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch

from rescorer.plugin_api import Array
from rescorer_plugins.models.neural.network import Network, picked


class Masked(Network):
    def __init__(self, tokenizer: Any, model: Any) -> None:
        super().__init__(tokenizer, model)
        framed = tokenizer(tokenizer.mask_token)["input_ids"]
        place = framed.index(tokenizer.mask_token_id)
        self._before, self._after = framed[:place], framed[place + 1 :]
        self.window -= len(framed) - 1

    def log_probabilities(self, sequences: Sequence[list[int]]) -> list[Array]:
        """In a sequence that is longer than the window, that is centred on each token."""
        results = [np.empty(len(sequence), np.float32) for sequence in sequences]
        by_length = sorted(range(len(sequences)), key=lambda number: len(sequences[number]))
        for size, numbers in groupby(by_length, lambda n: min(len(sequences[n]), self.window)):
            places = ((n, place) for n in numbers for place in range(len(sequences[n])))
            while batch := list(islice(places, max(2 * self.batch_tokens // (size + 2), 1))):
                rows, columns = [], []
                for number, place in batch:
                    start = min(max(place - size // 2, 0), len(sequences[number]) - size)
                    rows.append(
                        [*self._before, *sequences[number][start : start + size], *self._after]
                    )
                    columns.append(len(self._before) + place - start)
                for (number, place), value in zip(batch, self._forward(rows, columns), strict=True):
                    results[number][place] = value
        return results

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def _forward(self, rows: list[list[int]], columns: list[int]) -> Array:
        tokens, every = self.tensor(rows), self.tensor(range(len(rows)))
        masked = every, self.tensor(columns)
        targets = tokens[masked]
        tokens[masked] = self.tokenizer.mask_token_id
        # The output layer is needed at the masked places only.
        output_layer = self.model.get_output_embeddings()
        with output_layer.register_forward_pre_hook(lambda _, given: (given[0][masked],)):
            logits = self.model(input_ids=tokens, attention_mask=torch.ones_like(tokens)).logits
        return picked(logits if logits.ndim == 2 else logits[masked], every, targets)
