"""Fits a corrector's weights and threshold to pairs of what was typed and what was meant."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from string import punctuation
from typing import NamedTuple

import numpy as np

from rescorer.defaults import FALSE_ALARMS, REGULARISATION
from rescorer.io.pairs import Pair
from rescorer.ranking.logistic_regression import logistic_regression
from rescorer.runtime.arrays import Array
from rescorer.text.spacing import WORD
from rescorer_plugins.spelling.correction import metrics
from rescorer_plugins.spelling.correction.alignment import word_edits
from rescorer_plugins.spelling.correction.contracts import Alternative, Edit
from rescorer_plugins.spelling.correction.corrector import Analysis, Corrector, applied
from rescorer_plugins.spelling.correction.domains import normal_form
from rescorer_plugins.spelling.correction.weights import SECOND

_PRIOR_STRENGTH = 10  # The precision of the Gaussian prior, for each unit of regularisation.
_SEPARATOR = "\n\n"
_LEAST_POSTERIOR = 1e-5
_THRESHOLDS = np.arange(0.2, 1, 0.02).round(2).tolist()


def tune(
    build: Callable[[Mapping[str, float]], Corrector],
    pairs: Sequence[Pair],
    regularisation: float = REGULARISATION,
    limit: float = FALSE_ALARMS,
) -> tuple[dict[str, float], dict[str, metrics.Figures]]:
    """Return the tuned weights, and the figures before and after tuning.

    Every pair teaches the error model. Only sentences, which are pairs of three words or more, fit
    the feature weights and the threshold, so without any there are no figures. The target of each
    faulty sentence also serves as an example of correct text.
    """
    corrector, respelled = build({}), []
    for source, target in pairs:
        words = WORD.findall(source)
        for first, end, replacement in word_edits(source, target):
            respelled.append(
                (" ".join(words[first:end]).strip(punctuation), replacement.strip(punctuation))
            )
    weights = corrector.weights | corrector.application.learn(respelled, corrector.weights)
    sentences = [pair for pair in pairs if min(len(WORD.findall(text)) for text in pair) > 2]
    if not sentences:
        return weights, {}
    sentences += [(target, target) for source, target in sentences if source != target]
    before = _statistics(sentences, corrector.correct(_joined(sentences)).text)
    weights |= fit_weights(build(weights), sentences, max(_PRIOR_STRENGTH * regularisation, 0.1))
    results = sweep(build(weights), sentences)
    threshold = best_threshold(results, limit, weights[corrector.threshold_name])
    weights[corrector.threshold_name] = threshold
    after = results[threshold]
    return weights, {"before": metrics.figures(before), "after": metrics.figures(after)}


def oracle(corrector: Corrector, pairs: Sequence[Pair]) -> list[str]:
    """Return each source with all the wanted edits that the corrector proposes, and no other."""
    analysis = corrector.first_pass(text := _joined(pairs), least=0, n=sys.maxsize)
    proposals, found = analysis.proposals, []
    for edit in analysis.choices.edits[_labels(text, pairs, analysis)].tolist():
        start = int(proposals.spans[proposals.nodes[edit], 0])
        end = int(proposals.spans[proposals.targets[edit] - 1, 1])
        new, kind = proposals.describe(edit)
        found.append(Edit(start, end, text[start:end], new, kind, 1, [Alternative(new, 1)], {}))
    return applied(text, found, 1).text.split(_SEPARATOR)


def _joined(pairs: Sequence[Pair]) -> str:
    return _SEPARATOR.join(source for source, _ in pairs)


def _statistics(pairs: Sequence[Pair], text: str) -> Array:
    outputs = zip(pairs, text.split(_SEPARATOR), strict=True)
    return np.array([metrics.edit_counts(*pair, output) for pair, output in outputs])


class Examples(NamedTuple):
    """The choices of a corrector in some pairs, with an element for each choice."""

    columns: dict[str, Array]
    right: Array
    places: Array
    """A number for the choice's place. The choices of one place are consecutive."""
    counts: Array
    """The sample weight of the choice's place."""

    def fit(self, prior: Mapping[str, float], strength: float | Array) -> dict[str, float]:
        """Fit a softmax over each place's choices and the choice of keeping the text."""
        features = np.array([*self.columns.values()], float).T
        used = features.any(axis=1)  # The choices of the other pass have none of these features.
        means = np.array([prior.get(name, 0.0) for name in self.columns])
        weights = logistic_regression(
            features[used], self.right[used], means, strength, self.places[used], self.counts[used]
        )
        return dict(zip(self.columns, weights.round(3).tolist(), strict=True))


def examples_of(corrector: Corrector, pairs: Sequence[Pair]) -> tuple[Examples, Analysis]:
    analysis = corrector.analyse(text := _joined(pairs), _LEAST_POSTERIOR)
    right = _labels(text, pairs, analysis)
    return Examples(analysis.columns, right, analysis.choices.nodes, np.ones(len(right))), analysis


def fit_weights(corrector: Corrector, pairs: Sequence[Pair], strength: float) -> dict[str, float]:
    """Fit the feature weights. If the corrector has a second pass, only its weights are fitted."""
    examples, _ = examples_of(corrector, pairs)
    names = [n for n in examples.columns if n.startswith(SECOND) == bool(corrector.others)]
    columns = {name: examples.columns[name] for name in names}
    return examples._replace(columns=columns).fit(corrector.weights, strength)


def _labels(text: str, pairs: Sequence[Pair], analysis: Analysis) -> Array:
    """Return whether each choice makes one of the wanted edits."""
    # This maps each offset that a wanted edit covers to the edit's start, end and replacement.
    wanted: dict[int, tuple[int, int, str]] = {}
    offsets = [0, *accumulate(len(source) + len(_SEPARATOR) for source, _ in pairs)]
    for offset, (source, target) in zip(offsets, pairs, strict=False):
        spans = [match.span() for match in WORD.finditer(source)]
        start, end, meant = -1, -1, ""
        for first, last, replacement in sorted(word_edits(source, target)):
            if first < last:
                # Edits that touch are characters of one unspaced word, and are joined into one.
                if offset + spans[first][0] != end:
                    start, meant = offset + spans[first][0], ""
                end, meant = offset + spans[last - 1][1], meant + normal_form(replacement)
                wanted |= dict.fromkeys(range(start, end), (start, end, meant))
    proposals, choices, _ = analysis
    starts = proposals.spans[choices.nodes, 0].tolist()
    ends = proposals.spans[proposals.targets[choices.edits] - 1, 1].tolist()
    labels = np.zeros(len(starts), bool)
    # A choice is right if it turns the span of a wanted edit into that edit's replacement.
    for i, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if (edit := wanted.get(start)) and end <= edit[1]:
            middle, _ = proposals.describe(choices.edits[i])
            labels[i] = normal_form(text[edit[0] : start] + middle + text[end : edit[1]]) == edit[2]
    for i in np.flatnonzero(proposals.targets[choices.edits] > choices.nodes + 1).tolist():
        if not labels[i] and any(offset in wanted for offset in range(starts[i], ends[i])):
            n = bisect_right(offsets, starts[i]) - 1
            span = starts[i] - offsets[n], ends[i] - offsets[n]
            labels[i] = _is_wanted(pairs[n], *span, proposals.describe(choices.edits[i])[0])
    return labels


def _is_wanted(pair: Pair, start: int, end: int, replacement: str) -> bool:
    """Judge an edit of several tokens by its result, since it can be aligned in several ways."""
    source, target = map(normal_form, pair)
    result = source[:start] + normal_form(replacement) + source[end:]
    return word_edits(source, result) <= word_edits(source, target)


def sweep(corrector: Corrector, pairs: Sequence[Pair]) -> dict[float, Array]:
    """Return, for each threshold that tuning tries, the edit counts of each pair."""
    found = corrector.correct(text := _joined(pairs), _THRESHOLDS[0]).edits
    by_kind = corrector.kind_thresholds
    return {t: _statistics(pairs, applied(text, found, t, by_kind).text) for t in _THRESHOLDS}


def best_threshold(results: Mapping[float, Array], limit: float, present: float) -> float:
    """Choose the threshold with the best F1 that changes at most `limit`% of correct sentences.

    If every threshold changes more, choose the one that changes fewest. A tie goes to the threshold
    that is nearest to the `present` one.
    """

    def merit(threshold: float) -> tuple[float, float, float]:
        figures = metrics.figures(results[threshold])
        excess = max((figures["correct_sentences_changed"] or 0) - limit, 0)
        return -excess, figures["f1"] or 0, -abs(threshold - present)

    return max(results, key=merit)
