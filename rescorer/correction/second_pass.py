"""Asks further models about the places where the n-gram model is unsure."""

import re
from collections.abc import Sequence

import numpy as np

from rescorer.correction.choices import Choices
from rescorer.correction.contracts import Proposals
from rescorer.plugins.contracts import Scorer
from rescorer.runtime.arrays import Array

# A place is asked about if its best change has a confidence between these.
UNSURE = 0.002, 0.98
_SPACE = re.compile(r"\s+")
_MOST_ALTERNATIVES = 4
# The tokens of context before and after. A masked model looks both ways.
_CONTEXT, _MASKED_CONTEXT = (60, 6), (20, 20)


def unsure(choices: Choices) -> Array:
    """Which of the choices to ask about."""
    confidences, best = choices.confidences, np.searchsorted(choices.nodes, choices.nodes)
    ranks = np.arange(len(best)) - best
    return (
        (confidences >= UNSURE[0]) & (confidences[best] < UNSURE[1]) & (ranks < _MOST_ALTERNATIVES)
    )


def features(
    text: str, proposals: Proposals, choices: Choices, asked: Array, models: Sequence[Scorer]
) -> dict[str, Array]:
    """Each asked choice's mean `gain` in log probability, with the other likely edits made.

    Masked models also give its `fit`, which is the log probability of the replacement alone.
    """
    lattice, spans, targets = proposals.lattice, proposals.spans, proposals.targets
    likely = choices.select(choices.confidences > 0.5)
    made = dict(zip(likely.nodes.tolist(), likely.edits.tolist(), strict=True))

    def written(first: int, last: int) -> str:
        """The text of these nodes."""
        parts, done, node = [], spans[first, 0], first
        while node < last:
            edit = made.get(node)
            if edit is not None and targets[edit] <= last:
                parts += [text[done : spans[node, 0]], proposals.describe(edit)[0]]
                node = int(targets[edit]) - 1
                done = spans[node, 1]
            node += 1
        return "".join(parts) + text[done : spans[last - 1, 1]]

    texts, places, masked = [], [], all(model.masked for model in models)
    nodes_before, nodes_after = _MASKED_CONTEXT if masked else _CONTEXT
    for node, edit in zip(
        choices.nodes[asked].tolist(), choices.edits[asked].tolist(), strict=True
    ):
        sentence, target = np.searchsorted(lattice.sentences, node, "right"), targets[edit]
        first = max(lattice.sentences[sentence - 1], node - nodes_before)
        last = min(lattice.sentences[sentence], target + nodes_after)
        start, end = spans[node, 0], spans[target - 1, 1]
        before = written(first, node) + text[spans[node - 1, 1] : start] if first < node else ""
        after = text[end : spans[target, 0]] + written(target, last) if target < last else ""
        middles = text[start:end], proposals.describe(edit)[0]
        before, after = _SPACE.sub(" ", before), _SPACE.sub(" ", after)
        texts += [before + middle + after for middle in middles]
        places += [(len(before), len(before) + len(middle)) for middle in middles]
    totals = np.zeros((len(asked), 2))
    for model in models if texts else ():
        totals[asked] += model.score_spans(texts, places).reshape(-1, 2) / len(models)
    return {"gain": totals[:, 1] - totals[:, 0], "fit": totals[:, 1] * masked}
