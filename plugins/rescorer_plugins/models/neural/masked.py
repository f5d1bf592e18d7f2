"""Pseudo-log-likelihood (Salazar et al. 2020): each token is masked in turn."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rescorer.plugin_api import Array
from rescorer.runtime.arrays import starts_of
from rescorer_plugins.models.neural.network import Network


class Masked(Network):
    def __init__(self, tokenizer: Any, model: Any) -> None:
        super().__init__(tokenizer, model)
        if tokenizer.mask_token_id is None:
            raise ValueError("it has no mask token")
        self.window -= len(self.before) + len(self.after)

    def log_probabilities(self, sequences: Sequence[list[int]]) -> list[Array]:
        """Return the log probability of each token when that token alone is masked.

        In a sequence that is longer than the window, the window is centred on each token in turn.
        """
        spans = [range(place, place + 1) for each in sequences for place in range(len(each))]
        values = self.spans([each for each in sequences for _ in each], spans)
        return np.split(values, starts_of([*map(len, sequences)])[1:-1])

    def spans(self, sequences: Sequence[list[int]], spans: Sequence[range]) -> Array:
        """Return the log probability of each span's tokens, when all of them are masked.

        Sequences that differ only within their spans share one forward pass.
        """
        groups: dict[tuple[int, ...], list[tuple[int, int, int]]] = defaultdict(list)
        for number, (sequence, span) in enumerate(zip(sequences, spans, strict=True)):
            start = max(min(span.start - self.window // 2, len(sequence) - self.window), 0)
            row = [*self.before, *sequence[start : start + self.window], *self.after]
            wanted = [(number, len(self.before) + p - start, sequence[p]) for p in span]
            for _, column, _ in (wanted := [w for w in wanted if w[1] < len(row)]):
                row[column] = self.tokenizer.mask_token_id
            groups[tuple(row)] += wanted
        totals = np.zeros(len(sequences))
        for batch in self.batches(groups, len):
            wanted_rows = [(r, *each) for r, row in enumerate(batch) for each in groups[row]]
            if wanted_rows:
                places, numbers, columns, targets = np.array(wanted_rows).T
                np.add.at(totals, numbers, self._forward(batch, places, columns, targets))
        return totals

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def _forward(
        self, rows: list[tuple[int, ...]], places: Array, columns: Array, targets: Array
    ) -> Array:
        """Return the log probability of each target at its row in `places` and its column."""
        inputs = {"input_ids": (tokens := self.tensor(rows))}
        inputs["attention_mask"] = torch.ones_like(tokens)
        return self.scores_at(inputs, places * len(rows[0]) + columns, targets)
