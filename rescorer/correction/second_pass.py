"""Asks further models about the places where the n-gram model is unsure."""

from collections.abc import Sequence

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts import Scorer
from rescorer.contracts.correction import Proposals
from rescorer.correction.choices import Choices
from rescorer.ranking.features import LOG_PROBABILITY_FLOOR

# A place is asked about if its best change has a confidence between these.
UNSURE = 0.002, 0.98
_MOST_ALTERNATIVES = 4
_NODES_BEFORE, _NODES_AFTER = 60, 6


def unsure(choices: Choices) -> Array:
    """Which of the choices to ask about."""
    confidences, best = choices.confidences, np.searchsorted(choices.nodes, choices.nodes)
    ranks = np.arange(len(best)) - best
    return (
        (confidences >= UNSURE[0]) & (confidences[best] < UNSURE[1]) & (ranks < _MOST_ALTERNATIVES)
    )


def gains(
    text: str, proposals: Proposals, choices: Choices, asked: Array, models: Sequence[Scorer]
) -> Array:
    """The mean gain in log probability of each asked choice, with the other likely edits made."""
    lattice, spans = proposals.lattice, proposals.spans
    likely = choices.select(choices.confidences > 0.5)
    made = dict(zip(likely.nodes.tolist(), likely.arcs.tolist(), strict=True))

    def written(first: int, last: int) -> str:
        """The text of these nodes."""
        parts, done, node = [], spans[first, 0], first
        while node < last:
            arc = made.get(node)
            if arc is not None and lattice.targets[arc] <= last:
                parts += [text[done : spans[node, 0]], proposals.describe(node, arc)[0]]
                node = int(lattice.targets[arc]) - 1
                done = spans[node, 1]
            node += 1
        return "".join(parts) + text[done : spans[last - 1, 1]]

    texts = []
    for node, arc in zip(choices.nodes[asked].tolist(), choices.arcs[asked].tolist(), strict=True):
        sentence, target = np.searchsorted(lattice.sentences, node, "right"), lattice.targets[arc]
        first = max(lattice.sentences[sentence - 1], node - _NODES_BEFORE)
        last = min(lattice.sentences[sentence], target + _NODES_AFTER)
        start, end = spans[node, 0], spans[target - 1, 1]
        before = written(first, node) + text[spans[node - 1, 1] : start] if first < node else ""
        after = text[end : spans[target, 0]] + written(target, last) if target < last else ""
        middles = text[start:end], proposals.describe(node, arc)[0]
        texts += [" ".join((before + middle + after).split()) for middle in middles]
    totals = np.zeros(len(texts))
    for model in models if texts else ():
        scores = model.score_tokens(texts, eos=False)
        totals += scores.sums(np.maximum(scores.log_probabilities, LOG_PROBABILITY_FLOOR))
    return (totals[1::2] - totals[::2]) / len(models)
