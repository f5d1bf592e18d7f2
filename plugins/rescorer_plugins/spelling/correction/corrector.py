"""Corrects text by searching an application's proposals, with an optional second pass."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rescorer.decoding.search import arc_posteriors
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.languages import find_language, primary_language
from rescorer.ranking.weights import weighted_sum
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress
from rescorer_plugins.spelling.correction import second_pass
from rescorer_plugins.spelling.correction.choices import Choices
from rescorer_plugins.spelling.correction.contracts import (
    TEXT_BREAK,
    Alternative,
    ContextModel,
    Correction,
    CorrectionApplication,
    Edit,
    Proposals,
    moved,
)
from rescorer_plugins.spelling.correction.excerpts import batches
from rescorer_plugins.spelling.correction.weights import (
    CONTEXT,
    EDIT,
    KIND_THRESHOLD,
    SECOND,
    THRESHOLD,
)
from rescorer_plugins.spelling.splicing import spliced

LEAST_SUGGESTED = 0.1
_LEAST_ALTERNATIVE = 1e-3
_LEAST_POSTERIOR = 1e-4
_MAX_ALTERNATIVES = 8
_SEPARATOR = f"\n\n{TEXT_BREAK}\n\n"


class Analysis(NamedTuple):
    """The likeliest edits of a text with their features, before any threshold is applied."""

    proposals: Proposals
    choices: Choices
    columns: dict[str, Array]
    """The features of the choices, whose weighted sum is their log odds."""


class Corrector:
    """Corrects text in one language. Threads may share a corrector.

    The n-gram `model` searches the lattice of proposals. Any `others` are models that make a second
    pass over the places where that search is unsure, except that a context network among them takes
    the place of the language's own.
    """

    def __init__(
        self,
        application: CorrectionApplication,
        model: NgramModel,
        others: Sequence[Scorer] = (),
        weights: Mapping[str, float] | None = None,
        words: Sequence[str] = (),
        confusions: Sequence[Sequence[str]] = (),
        language: str | None = None,
    ) -> None:
        weights = weights or {}
        with_network = weights.get(CONTEXT) != 0
        self.language = primary_language(language or model.language)
        application = application.for_language(self.language)
        if networks := [other for other in others if isinstance(other, ContextModel)]:
            application = application.with_context(_only_network(networks, self.language))
            if not with_network:
                raise RescorerError(
                    f"The weights turn context networks off. Tune them with {networks[0].name}."
                )
        self.application, self.model = application, model
        self.others = [other for other in others if other not in networks]
        self.weights = application.default_weights()
        domain = find_language(self.language).domain()
        self.domain = domain if domain and domain.weights().keys() <= self.weights.keys() else None
        """The language's second kind of text, if it has one that this application can correct."""
        if self.domain and self.domain.model == model.name:
            self.weights |= self.domain.weights()
        self.weights |= application.weights_for(model, with_network)
        for name in weights.keys() - self.weights.keys():
            if not name.startswith(EDIT):
                raise RescorerError(
                    f"There is no weight {name} here. Use those of `rescorer tune`."
                )
        self.weights |= weights
        if not self.weights.get("lm", 0) > 0:
            raise RescorerError("The weight lm must be above 0. Correct it, or tune again.")
        self.proposer = application.proposer(model, self.weights, words, confusions)

    @property
    def threshold_name(self) -> str:
        return SECOND + THRESHOLD if self.others else THRESHOLD

    @cached_property
    def kind_thresholds(self) -> dict[str, float]:
        """The kinds of edit that have a threshold of their own, each with that threshold."""
        names = (name for name in self.weights if name.startswith(KIND_THRESHOLD))
        return {name.removeprefix(KIND_THRESHOLD): self.weights[name] for name in names}

    def correct(self, text: str, threshold: float | None = None) -> Correction:
        """Apply the edits whose confidence is at least the threshold, and suggest the rest."""
        return self.correct_all([text], threshold)[0]

    def correct_all(self, texts: Sequence[str], threshold: float | None = None) -> list[Correction]:
        """Correct each text as `correct` would. Short texts share a search, which is quicker."""
        by_kind = self.kind_thresholds if threshold is None else {}
        threshold = self.weights[self.threshold_name] if threshold is None else threshold
        found: list[list[Edit]] = [[] for _ in texts]
        foreign = np.zeros(len(texts), np.int64)
        with progress("Correcting", sum(map(len, texts))) as advance:
            for blocks in batches(texts, self.proposer.block_length):
                joined = _SEPARATOR.join(block.text for block in blocks)
                starts = [0, *accumulate(len(block.text) + len(_SEPARATOR) for block in blocks)]
                analysis = self.analyse(joined)
                edits = self._edits(joined, analysis, min(threshold, LEAST_SUGGESTED))
                for edit in filter(None, (_within_a_line(each, joined) for each in edits)):
                    n = bisect_right(starts, edit.start) - 1
                    found[blocks[n].owner].append(moved(edit, blocks[n].start - starts[n]))
                owners = [block.owner for block in blocks]
                np.add.at(foreign, owners, _foreign_lengths(analysis.proposals, starts))
                advance(sum(len(block.text) for block in blocks))
        if foreign.any():
            log.warning(
                "Some sentences are not in the language of the model %s, and are left alone. "
                "For them, choose another language or model.",
                self.model.name,
            )
        return [
            replace(applied(text, edits, threshold, by_kind), foreign=count)
            for text, edits, count in zip(texts, found, foreign.tolist(), strict=True)
        ]

    def analyse(
        self, text: str, least: float = _LEAST_POSTERIOR, n: int = _MAX_ALTERNATIVES
    ) -> Analysis:
        """Find the `n` best edits at each place, of those with a posterior of at least `least`."""
        analysis = self.first_pass(text, least, n)
        return self._second_pass(text, analysis) if self.others else analysis

    def first_pass(self, text: str, least: float, n: int) -> Analysis:
        weights = self.weights
        proposals = self.proposer.propose(text, weights)
        posteriors = arc_posteriors(self.model, proposals.lattice, weight=weights["lm"])
        choices = Choices.of(proposals, posteriors, least, n)
        columns = dict(proposals.features(choices.edits))
        # The language model accounts for whatever part of the log odds the features do not.
        columns["lm"] = (choices.odds - _weighted(columns, weights)) / weights["lm"]
        return Analysis(proposals, choices, columns)

    def _second_pass(self, text: str, analysis: Analysis) -> Analysis:
        """Rescore the unsure choices with the other models, and rank all the choices again."""
        proposals, choices, first_columns = analysis
        asked = second_pass.unsure(proposals, choices, self.others)
        answers = second_pass.features(text, proposals, choices, asked, self.others)
        # Each choice is scored by the weights of one pass, so its features in the other pass are 0.
        columns = {name: column * ~asked for name, column in first_columns.items()}
        for name, column in (first_columns | answers).items():
            columns[SECOND + name] = column * asked
        odds = _weighted(columns, self.weights)
        order = np.lexsort((-odds, choices.nodes))
        # Scores of the two passes are not comparable, so a rescored node drops its other edits.
        competes = asked | ~np.isin(choices.nodes, choices.nodes[asked])
        order = order[competes[order]]
        choices = choices._replace(odds=odds).select(order)
        return Analysis(proposals, choices, {name: c[order] for name, c in columns.items()})

    def _edits(self, text: str, analysis: Analysis, least: float) -> Iterator[Edit]:
        """Yield each node's best edit if its confidence reaches `least`, and every unknown word."""
        proposals, choices, columns = analysis
        spans, targets = proposals.spans, proposals.targets
        confidences = choices.confidences

        # The choices of one node are consecutive, from the best at `first` up to `last`.
        bounds = np.append(np.flatnonzero(choices.is_best), len(confidences))
        firsts, lasts = bounds[:-1], bounds[1:]
        shown = (confidences[firsts] >= least) | proposals.unknown[choices.nodes[firsts]]
        firsts, lasts = firsts[shown], lasts[shown]

        names = list(columns)
        weighted = [columns[name][firsts] * self.weights.get(name, 0.0) for name in names]
        parts = np.array(weighted).T.round(4)
        nodes, edits = choices.nodes.tolist(), choices.edits.tolist()
        rounded = confidences.round(4).tolist()
        for first, last, row in zip(firsts.tolist(), lasts.tolist(), parts.tolist(), strict=True):
            node, target = nodes[first], targets[edits[first]]
            start, end = int(spans[node, 0]), int(spans[target - 1, 1])
            replacement, kind = proposals.describe(edits[first])
            if replacement == text[start:end]:  # Case or script can make the two equal.
                continue
            # An alternative must replace the same tokens as the best edit.
            runners_up = [
                Alternative(proposals.describe(edits[i])[0], rounded[i])
                for i in range(first + 1, last)
                if rounded[i] >= _LEAST_ALTERNATIVE and targets[edits[i]] == target
            ]
            yield Edit(
                start=start,
                end=end,
                original=text[start:end],
                replacement=replacement,
                kind=kind,
                confidence=rounded[first],
                alternatives=[Alternative(replacement, rounded[first]), *runners_up],
                features={name: part for name, part in zip(names, row, strict=True) if part},
                unknown=bool(proposals.unknown[node:target].any()),
            )
        for node in np.setdiff1d(np.flatnonzero(proposals.unknown), choices.nodes).tolist():
            start, end = spans[node].tolist()
            word = text[start:end]
            yield Edit(start, end, word, word, "unknown", 0.0, [], {}, unknown=True)


def _only_network(networks: Sequence[ContextModel], language: str) -> ContextModel:
    network, *more = networks
    if more:
        raise RescorerError(f"{network.name} and {more[0].name} are context networks. Give one.")
    if primary_language(network.language) != language:
        raise RescorerError(
            f"{network.name} is a network of {network.language}, and the text is taken to be in "
            f"{language}. Leave it out, or give an n-gram model of {network.language} too."
        )
    return network


def _within_a_line(edit: Edit, text: str) -> Edit | None:
    """Keep an edit from joining two lines.

    Only the edit of a doubled word can span a line break. It is changed to delete the first word
    with the space before it, or dropped if that word starts its line.
    """
    if "\n" not in edit.original:
        return edit
    if not re.fullmatch(r"\S ", text[max(edit.start - 2, 0) : edit.start]):
        return None
    original, choices = " " + edit.original.split()[0], [Alternative("", edit.confidence)]
    start, end = edit.start - 1, edit.start - 1 + len(original)
    return replace(
        edit, start=start, end=end, original=original, replacement="", alternatives=choices
    )


def _foreign_lengths(proposals: Proposals, starts: Sequence[int]) -> Array:
    """Count the characters of the foreign tokens between each of `starts` and the next."""
    spans = proposals.spans[:0] if proposals.foreign is None else proposals.spans[proposals.foreign]
    lengths = np.append(0, np.cumsum(spans[:, 1] - spans[:, 0]))
    return np.diff(lengths[np.searchsorted(spans[:, 0], starts)])


def applied(
    text: str, found: Sequence[Edit], threshold: float, by_kind: Mapping[str, float] | None = None
) -> Correction:
    """Apply the edits that reach the threshold, or that of their kind, and suggest the rest.

    Where two edits overlap, only the more confident is kept.
    """
    kept: list[Edit] = []
    for edit in sorted(found, key=lambda edit: edit.start):
        if not kept or kept[-1].end <= edit.start:
            kept.append(edit)
        elif edit.confidence > kept[-1].confidence:
            kept[-1] = edit
    edits, suggestions = list[Edit](), list[Edit]()
    for edit in kept:
        is_confident = edit.confidence >= (by_kind or {}).get(edit.kind, threshold)
        (edits if is_confident and edit.alternatives else suggestions).append(edit)
    return corrected(text, edits, suggestions)


def corrected(
    text: str, edits: list[Edit], suggestions: list[Edit], foreign: int = 0
) -> Correction:
    """Make the edits, which must be in order."""
    replacements = ((edit.start, edit.end, edit.replacement) for edit in edits)
    return Correction(spliced(text, replacements), edits, suggestions, foreign)


def _weighted(columns: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    return weighted_sum(
        np.array([*columns.values()]), np.array([weights.get(n, 0.0) for n in columns])
    )
