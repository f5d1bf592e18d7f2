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
# How many tokens a model sees before and after an edit. A masked model uses both sides alike.
_CONTEXT, _MASKED_CONTEXT = (60, 6), (20, 20)


def unsure(choices: Choices) -> Array:
    """Return a mask of the choices that the further models should score."""
    confidences, best = choices.confidences, np.searchsorted(choices.nodes, choices.nodes)
    ranks = np.arange(len(best)) - best
    return (
        (confidences >= UNSURE[0]) & (confidences[best] < UNSURE[1]) & (ranks < _MOST_ALTERNATIVES)
    )


def features(
    text: str, proposals: Proposals, choices: Choices, asked: Array, models: Sequence[Scorer]
) -> dict[str, Array]:
    """Score the asked choices in their context, and return the features `gain` and `fit`.

    `gain` is the log probability of the text with the edit less that of the text without it. `fit`
    is the log probability of the replacement alone, which only masked models give. Both are means
    over the models, and are 0 for a choice that is not asked.
    """
    masked = all(model.masked for model in models)
    context = _Context(text, proposals, choices, _MASKED_CONTEXT if masked else _CONTEXT)
    nodes, edits = choices.nodes[asked].tolist(), choices.edits[asked].tolist()
    texts, places = [], []
    for node, edit in zip(nodes, edits, strict=True):
        before, original, after = context.around(node, proposals.targets[edit])
        replacement, _ = proposals.describe(edit)
        for middle in (original, replacement):
            texts.append(before + middle + after)
            places.append((len(before), len(before) + len(middle)))
    totals = np.zeros((len(asked), 2))
    if texts:
        for model in models:
            totals[asked] += model.score_spans(texts, places).reshape(-1, 2) / len(models)
    kept, edited = totals[:, 0], totals[:, 1]
    return {"gain": edited - kept, "fit": edited * masked}


class _Context:
    """The text around an edit, in which the other edits that are likelier than not are made."""

    def __init__(
        self, text: str, proposals: Proposals, choices: Choices, widths: tuple[int, int]
    ) -> None:
        self._text, self._proposals = text, proposals
        self._tokens_before, self._tokens_after = widths
        likely = choices.select(choices.confidences > 0.5)
        self._edit_at = dict(zip(likely.nodes.tolist(), likely.edits.tolist(), strict=True))

    def around(self, node: int, target: int) -> tuple[str, str, str]:
        """Return the text before, of and after the tokens from `node` up to `target`.

        The context stays within the sentence, and each run of white space in it becomes one space.
        """
        text, spans = self._text, self._proposals.spans
        sentences = self._proposals.lattice.sentences
        next_sentence = np.searchsorted(sentences, node, "right")
        first = max(sentences[next_sentence - 1], node - self._tokens_before)
        last = min(sentences[next_sentence], target + self._tokens_after)
        start, end = spans[node, 0], spans[target - 1, 1]
        before = after = ""
        if first < node:
            before = self._corrected(first, node) + text[spans[node - 1, 1] : start]
        if target < last:
            after = text[end : spans[target, 0]] + self._corrected(target, last)
        return _SPACE.sub(" ", before), text[start:end], _SPACE.sub(" ", after)

    def _corrected(self, first: int, last: int) -> str:
        """Return the text of the tokens from `first` up to `last`, with the likely edits made."""
        text, proposals = self._text, self._proposals
        spans, targets = proposals.spans, proposals.targets
        parts, copied_to, node = [], spans[first, 0], first
        while node < last:
            edit = self._edit_at.get(node)
            if edit is not None and targets[edit] <= last:
                parts += [text[copied_to : spans[node, 0]], proposals.describe(edit)[0]]
                node = int(targets[edit]) - 1
                copied_to = spans[node, 1]
            node += 1
        return "".join(parts) + text[copied_to : spans[last - 1, 1]]
