"""Left-to-right models. The score of a sequence is that of a plain forward pass over it alone.

Sequences that start alike are packed into prefix trees, but only into trees of a size that the
model has been seen to score correctly. Any other sequence is run as it is, without padding.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rescorer.plugin_api import Array, log
from rescorer_plugins.models.neural.network import Network
from rescorer_plugins.models.neural.trees import Tree, prefix_trees

# The size of a tree is a trade-off: attention costs its square, but each new tree repeats a prefix.
_TREE_SIZES = (16, 32, 64, 128, 256)
# Testing a size costs two passes over that many tokens, so it waits for this many times the work.
_WORK_PER_TEST = 8


class Causal(Network):
    def __init__(self, tokenizer: Any, model: Any) -> None:
        super().__init__(tokenizer, model)
        self.end = _first(tokenizer.eos_token_id, tokenizer.sep_token_id)
        if self.end is None:
            raise ValueError("it has no end token")
        # The start that a model was trained with need not be its `bos_token`: XGLM's is `</s>`.
        self.start = self.before or [_first(tokenizer.bos_token_id, self.end)]
        if self._looks_ahead():
            raise ValueError("it sees the tokens that it should predict, so it is not causal")
        self._untested = [size for size in _TREE_SIZES if size <= self.window]
        self._tree_size = self._work = 0

    def _looks_ahead(self) -> bool:
        """Test whether the scores of the first tokens change with the tokens after them."""
        length = min(self.window, 16)
        one, other = self.sample(2, length + 1)
        other[: length // 2 + 1] = one[: length // 2 + 1]
        [first], [second] = self._run([one], 0), self._run([other], 0)
        return not _agree(first[: length // 2], second[: length // 2], first.std())

    def _takes_trees(self, size: int) -> bool:
        """Test whether the model scores a tree of this size as it scores the sequences apart.

        Recurrent layers and ALiBi ignore a given mask or given positions. Local attention follows
        them only within its window, so the test has a path as deep as a tree can be, and then a
        branch that lies farther from the root than any node can.
        """
        deep, branch = sorted(self.sample(2, size + 1), key=lambda each: each[2:])
        probe = [deep, [*deep[:2], *branch[2:8]]]
        plain = np.concatenate(self._run(probe, 0))
        try:
            return _agree(np.concatenate(self._run(probe, 2 * size)), plain, plain.std())
        except Exception:  # A model that takes no such mask may raise any kind.
            return False

    def _grow_trees(self, tokens: int) -> None:
        """Count more work, and move on to each larger size of tree that passes its test."""
        self._work += tokens
        while self._untested and self._untested[0] * _WORK_PER_TEST <= self._work:
            if self._takes_trees(self._untested[0]):
                self._tree_size = self._untested.pop(0)
            else:
                self._untested.clear()
                if not self._tree_size:
                    log.warning(
                        "This model cannot share the prefixes of sentences, and so is slower."
                    )

    def log_probabilities(
        self, sequences: Sequence[list[int]], unscored: Sequence[int] = ()
    ) -> list[Array]:
        """Return the log probability of each token of each sequence, after its first `unscored`.

        A sequence that is longer than the window is scored in windows that overlap by half, so that
        each later token has at least half a window of context.
        """
        pieces, owners = [], []
        for number, sequence in enumerate(sequences):
            tokens = [*self.start, *sequence]
            done = len(self.start) - 1 + (unscored[number] if unscored else 0)
            while done < len(tokens) - 1:
                start = max(done - self.window // 2, 0) if len(tokens) > self.window + 1 else 0
                pieces.append(tokens[start : start + self.window + 1])
                owners.append((number, done - start))
                done = start + self.window
        self._grow_trees(sum(map(len, pieces)))
        parts: list[list[Array]] = [[np.empty(0, np.float32)] for _ in sequences]
        results = self._run(pieces, self._tree_size, [seen for _, seen in owners])
        for (number, _), values in zip(owners, results, strict=True):
            parts[number].append(values)
        return [np.concatenate(each) for each in parts]

    def _run(
        self, sequences: Sequence[list[int]], tree_size: int, seen: Sequence[int] = ()
    ) -> list[Array]:
        """Return the log probabilities of each sequence, except its first `1 + seen` tokens."""
        targets = [each[1 + (seen[n] if seen else 0) :] for n, each in enumerate(sequences)]
        trees = sorted(prefix_trees(sequences, tree_size), key=lambda tree: -len(tree.tokens))
        shared = [tree for tree in trees if len(tree.paths) > 1]
        lone = [tree for tree in trees if len(tree.paths) == 1]
        results: dict[int, Array] = {}
        for batch in self.batches(lone, lambda tree: len(tree.tokens)):
            results |= self._forward(batch, targets)
        for batch in self.batches(shared, lambda _: len(shared[0].tokens)):
            results |= self._forward(batch, targets)
        return [results[number] for number in range(len(sequences))]

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def _forward(self, trees: list[Tree], wanted: Sequence[list[int]]) -> dict[int, Array]:
        """Score the `wanted` ends of the sequences in some trees. The first must be the largest."""
        width = len(trees[0].tokens)
        tokens, depths = np.zeros((2, len(trees), width), np.int64)
        nodes, targets, lengths = [], [], {}
        for row, tree in enumerate(trees):
            tokens[row, : len(tree.tokens)] = tree.tokens
            depths[row, : len(tree.depths)] = tree.depths
            for number, path in tree.paths.items():
                lengths[number] = len(wanted[number])
                nodes += [row * width + node for node in path[len(path) - lengths[number] :]]
                targets += wanted[number]
        inputs = {"input_ids": self.tensor(tokens), "use_cache": False}
        if len(trees[0].paths) > 1:
            visible = self.tensor(np.stack([tree.visible(width) for tree in trees]))
            mask = torch.where(visible, 0.0, torch.finfo(torch.float32).min)[:, None]
            inputs |= {"position_ids": self.tensor(depths), "attention_mask": mask}
        else:
            inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        values = self.scores_at(inputs, np.array(nodes), np.array(targets))
        return dict(zip(lengths, np.split(values, np.cumsum([*lengths.values()])), strict=False))


def _first(*tokens: Any) -> Any:
    """Return the first of these tokens that the tokenizer has, or None."""
    return next((token for token in tokens if token is not None), None)


def _agree(scores: Array, others: Array, spread: float) -> bool:
    """Tell whether scores differ by rounding alone, given how much scores of this model vary."""
    return np.allclose(scores, others, atol=3e-4 * spread, rtol=1e-6)
