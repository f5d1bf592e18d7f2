"""Asks further models about the places where the n-gram model is unsure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.plugins.contracts import Scorer
from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.correction.choices import Choices
from rescorer_plugins.spelling.correction.contracts import Proposals

_SPACE = re.compile(r"\s+")


class _Limits(NamedTuple):
    """Which choices a kind of model rescores, and how many tokens it sees around them."""

    min_confidence: float
    min_homophone_confidence: float
    """This is lower, since many homophones differ only in meaning, which n-grams miss."""
    max_confidence: float
    """A place whose best choice has this confidence is not rescored."""
    alternatives: int
    before: int
    max_before: int
    """A context may start this far back, so that it shares a prefix with the previous one."""
    after: int


# A masked model scores all the choices of a place in one pass, so more of them cost it little.
_CAUSAL = _Limits(0.03, 0.007, 0.92, alternatives=3, before=12, max_before=60, after=3)
_MASKED = _Limits(0.002, 0.002, 0.98, alternatives=4, before=20, max_before=20, after=20)


def _limits(models: Sequence[Scorer]) -> _Limits:
    return _MASKED if all(model.masked for model in models) else _CAUSAL


def unsure(proposals: Proposals, choices: Choices, models: Sequence[Scorer]) -> Array:
    """Return a mask of the choices that the further models should score."""
    limits = _limits(models)
    confidences, best = choices.confidences, np.searchsorted(choices.nodes, choices.nodes)
    ranks = np.arange(len(best)) - best
    is_unsure = (confidences[best] < limits.max_confidence) & (ranks < limits.alternatives)
    asked = is_unsure & (confidences >= limits.min_homophone_confidence)
    for n in np.flatnonzero(asked & (confidences < limits.min_confidence)).tolist():
        asked[n] = proposals.describe(choices.edits[n])[1] == "homophone"
    return asked


def features(
    text: str, proposals: Proposals, choices: Choices, asked: Array, models: Sequence[Scorer]
) -> dict[str, Array]:
    """Score the asked choices in their context, and return the features `gain` and `fit`.

    `gain` is the log probability of the text with the edit less that of the text without it. `fit`
    is the log probability of the replacement alone, which only masked models give. Both are means
    over the models, and are 0 for a choice that is not asked.
    """
    limits = _limits(models)
    context = _Context(text, proposals, choices, limits)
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
    return {"gain": edited - kept, "fit": edited if limits is _MASKED else np.zeros(len(asked))}


class _Context:
    """The text around an edit, in which the other edits that are likelier than not are made."""

    def __init__(self, text: str, proposals: Proposals, choices: Choices, limits: _Limits) -> None:
        self._text, self._proposals, self._limits = text, proposals, limits
        self._previous = range(0)  # These tokens were the left context of the previous edit.
        likely = choices.select(choices.confidences > 0.5)
        self._edit_at = dict(zip(likely.nodes.tolist(), likely.edits.tolist(), strict=True))

    def around(self, node: int, target: int) -> tuple[str, str, str]:
        """Return the text before, of and after the tokens from `node` up to `target`.

        The context stays within the sentence, and each run of white space in it becomes one space.
        Calls must come in the order of their nodes.
        """
        text, spans = self._text, self._proposals.spans
        sentences = self._proposals.lattice.sentences
        next_sentence = np.searchsorted(sentences, node, "right")
        first = max(sentences[next_sentence - 1], node - self._limits.before)
        earliest = max(sentences[next_sentence - 1], node - self._limits.max_before)
        if earliest <= self._previous.start <= first <= self._previous.stop:
            first = self._previous.start
        self._previous = range(first, node)
        last = min(sentences[next_sentence], target + self._limits.after)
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
