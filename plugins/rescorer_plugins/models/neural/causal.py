"""Left-to-right models. Sentences are packed into prefix trees, so a shared start is run once.

A tree is one row of the batch. Each node has the position of its depth, and attends to its
ancestors alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from rescorer import RescorerError
from rescorer.plugin_api import Array, log
from rescorer_plugins.models.neural.network import Network, picked

# The size of a tree is a trade-off: attention costs its square, but each new tree repeats a prefix.
# This size also fits within the window of the models that have local attention.
_TREE_NODES = 256


@dataclass
class _Tree:
    """A prefix tree of token sequences, with the token and the depth of each node."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)
    """For the number of a sequence, the node of each of its tokens but the last."""


def _trees(sequences: Sequence[list[int]], size: int) -> Iterator[_Tree]:
    """Pack the sequences into prefix trees of at most `size` nodes, or of one longer sequence.

    They are taken in sorted order, in which each shares its longest prefix with the one before it.
    """
    tree, path = _Tree(), list[int]()
    for number in sorted(range(len(sequences)), key=sequences.__getitem__):
        inputs, shared = sequences[number][:-1], 0
        while shared < min(len(path), len(inputs)) and tree.tokens[path[shared]] == inputs[shared]:
            shared += 1
        if tree.tokens and len(tree.tokens) + len(inputs) - shared > size:
            yield tree
            tree, shared = _Tree(), 0
        first = len(tree.tokens)
        tree.tokens += inputs[shared:]
        tree.depths += range(shared, len(inputs))
        tree.paths[number] = path = [*path[:shared], *range(first, len(tree.tokens))]
    if tree.tokens:
        yield tree


class Causal(Network):
    def __init__(self, tokenizer: Any, model: Any) -> None:
        super().__init__(tokenizer, model)
        end = tokenizer.eos_token_id
        self._start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if end is None:
            raise RescorerError(f"{model.name_or_path} has no end token. Use another model.")
        self._tree_nodes = min(_TREE_NODES, self.window) if self._takes_trees() else 0

    def _takes_trees(self) -> bool:
        """Test whether the model scores a tree as it scores the same sequences apart.

        Not every architecture follows a given attention mask and given positions.
        """
        probe = [[self._start, 11, 12, 13, 14], [self._start, 11, 15, 16, 17]]
        plain = self._run(probe, 0)
        try:
            if np.allclose(self._run(probe, len(probe[0]) * 2), plain, atol=1e-3, rtol=0):
                return True
        except (RuntimeError, TypeError, ValueError, IndexError):
            pass
        log.warning("This model cannot share the prefixes of sentences, and so is slower.")
        return False

    def log_probabilities(self, sequences: Sequence[list[int]]) -> list[Array]:
        """Return the log probability of each token of each sequence.

        A sequence that is longer than the window is scored in windows that overlap by half, so that
        each later token has at least half a window of context.
        """
        pieces, owners = [], []
        for number, sequence in enumerate(sequences):
            tokens, done = [self._start, *sequence], 0
            while done < len(sequence):
                start = max(done - self.window // 2, 0)
                pieces.append(tokens[start : start + self.window + 1])
                owners.append((number, done - start))
                done = start + self.window
        parts: list[list[Array]] = [[np.empty(0, np.float32)] for _ in sequences]
        for (number, seen), values in zip(owners, self._run(pieces, self._tree_nodes), strict=True):
            parts[number].append(values[seen:])
        return [np.concatenate(each) for each in parts]

    def _run(self, sequences: Sequence[list[int]], tree_nodes: int) -> list[Array]:
        trees = sorted(_trees(sequences, tree_nodes), key=lambda tree: -len(tree.tokens))
        results: dict[int, Array] = {}
        while trees:
            count = max(self.batch_tokens // len(trees[0].tokens), 1)
            results |= self._forward(trees[:count], sequences)
            del trees[:count]
        return [results[number] for number in range(len(sequences))]

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def _forward(self, trees: list[_Tree], sequences: Sequence[list[int]]) -> dict[int, Array]:
        width = len(trees[0].tokens)
        tokens, depths = np.zeros((2, len(trees), width), np.int64)
        nodes, targets, lengths = [], [], {}
        for row, tree in enumerate(trees):
            tokens[row, : len(tree.tokens)] = tree.tokens
            depths[row, : len(tree.depths)] = tree.depths
            for number, path in tree.paths.items():
                nodes += [row * width + node for node in path]
                targets += sequences[number][1:]
                lengths[number] = len(path)
        inputs = {"input_ids": self.tensor(tokens), "use_cache": False}
        if any(tree.depths[-1] + 1 < len(tree.depths) for tree in trees):
            inputs |= {"position_ids": self.tensor(depths), "attention_mask": self._mask(trees)}
        else:  # No tree branches, and padding comes last, so the usual causal mask is enough.
            inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        logits = self.model(**inputs).logits.flatten(0, 1)
        values = picked(logits, self.tensor(nodes), self.tensor(targets))
        return dict(zip(lengths, np.split(values, np.cumsum([*lengths.values()])), strict=False))

    def _mask(self, trees: list[_Tree]) -> Any:
        """Return the additive attention mask in which each node sees itself and its ancestors."""
        width = len(trees[0].tokens)
        visible = np.tile(np.eye(width, dtype=bool), (len(trees), 1, 1))
        for row, tree in zip(visible, trees, strict=True):
            for path in tree.paths.values():
                row[np.ix_(path, path)] = np.tri(len(path), dtype=bool)
        return torch.where(self.tensor(visible), 0.0, torch.finfo(torch.float32).min)[:, None]
