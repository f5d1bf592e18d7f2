"""Chooses the words of each stretch in which the transcripts of a recording differ."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Language, Scorer
from rescorer.plugins.normaliser import Normaliser
from rescorer.ranking.logistic_regression import logistic_regression
from rescorer.ranking.weights import untuned_weights
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress
from rescorer.transcripts.words import Edit, Word
from rescorer_plugins.speech.calibration import Calibration
from rescorer_plugins.speech.revising.passages import Passage, batches
from rescorer_plugins.speech.revising.restyling import Conventions, restyled
from rescorer_plugins.speech.revising.risk import Choices, minimum_risk
from rescorer_plugins.speech.revising.stretches import plurality
from rescorer_plugins.speech.revising.tiling import Tiling
from rescorer_plugins.speech.revising.units import Speller
from rescorer_plugins.speech.revising.utterances import Utterance

DEFAULTS_FILE = Path(__file__).with_name("voting_weights.json")
"""benchmarks/fit_voting.py fits these."""

# Two transcripts of the same speech share a larger part of their pairs of words than this.
_LEAST_SHARED, _FEW_WORDS = 0.08, 40
_CALIBRATION_STRENGTH = 100.0


class Settings(NamedTuple):
    weights: Mapping[str, float]
    calibration: Calibration
    """Turns a winner's lead over the first transcript into the probability that it is better."""

    @classmethod
    def default(cls, features: Sequence[str]) -> Self:
        has_model = any(name.startswith("lm:") for name in features)
        fitted = json.loads(DEFAULTS_FILE.read_bytes())["with" if has_model else "without"]
        return cls(
            untuned_weights(fitted["weights"], features), Calibration(*fitted["calibration"])
        )

    def fitted(self, choices: Choices, strength: float) -> Self:
        """Fit to some choices with their errors, and stay near these settings."""
        if not len(choices.sizes):
            return self
        weights = minimum_risk(choices, self.weights, strength)
        winners, leads = _winners(choices, weights)
        changes = winners != choices.firsts
        is_better = choices.errors[winners] < choices.errors[choices.firsts]
        features = np.column_stack([leads, np.ones(len(leads))])
        prior = np.array(self.calibration)
        fitted = logistic_regression(
            features[changes], is_better[changes], prior, np.array([_CALIBRATION_STRENGTH, 4.0])
        )
        rounded = {name: round(weight, 3) for name, weight in weights.items()}
        return type(self)(rounded, Calibration(*fitted.round(3).tolist()))


def _winners(choices: Choices, weights: Mapping[str, float]) -> tuple[Array, Array]:
    """Return each stretch's best path, and the log of one plus its lead over the first path."""
    scores = choices.scores(weights)
    winners = choices.winners(scores)
    return winners, np.log1p(scores[winners] - scores[choices.firsts])


class Decision(NamedTuple):
    """The changes to one utterance. Each edit counts words from the utterance's start."""

    edits: list[Edit]
    changes: list[tuple[Edit, float]]
    """The edits without those that only mend a neighbour, with their confidences."""


class Vote:
    """The aligned transcripts of all the utterances, and the features of their differences."""

    def __init__(
        self,
        utterances: Sequence[Utterance],
        names: Sequence[str],
        language: Language,
        models: Mapping[str, Scorer],
    ) -> None:
        self._utterances, self._language = utterances, language
        speller = Speller(Normaliser("spoken", language))
        self._batches = [*batches(utterances)] if len(names) > 1 else []
        self._passages: list[Passage] = []
        self.choices: list[Choices] = []
        """The paths of each passage."""
        with progress("Aligning", len(self._batches)) as advance:
            for numbers in self._batches:
                self._passages.append(passage := Passage([utterances[n] for n in numbers], speller))
                if len(able := passage.models_that_can_judge(models)) < len(models):
                    label = min(models.keys() - able.keys())
                    log.warning("The model %s has no say where it finds the text foreign.", label)
                sizes = np.diff(passage.paths.starts)
                self.choices.append(Choices(passage.columns(able), sizes, np.empty(0)))
                advance(1)
        self._check_agreement(names)
        self.features = [*{name: 0 for each in self.choices for name in each.columns}]

    def _check_agreement(self, names: Sequence[str]) -> None:
        shared, lengths = Counter[int](), Counter[int]()
        for passage in self._passages:
            for source, pairs, length in passage.shared_pairs():
                shared[source] += pairs
                lengths[source] += length
        for source, length in lengths.items():
            if length >= _FEW_WORDS and shared[source] < _LEAST_SHARED * length:
                raise RescorerError(
                    f"{names[source]} has almost no phrase in common with {names[0]}. Give "
                    "transcripts of the same recording, with the same ids."
                )

    def labelled(self, normalise: Callable[[str], str]) -> tuple[Choices, Array]:
        """Return all the choices with their errors, and the number of each one's utterance."""
        parts, owners = [], []
        with progress("Comparing with the references", len(self._passages)) as advance:
            for passage, choices, numbers in self._each():
                parts.append(choices._replace(errors=passage.errors(normalise)))
                owners.append(np.array(numbers)[passage.utterance_of_stretches()])
                advance(1)
        return Choices.concatenate(parts, self.features), np.concatenate(owners)

    def _each(self) -> Iterator[tuple[Passage, Choices, list[int]]]:
        return zip(self._passages, self.choices, self._batches, strict=True)

    def decisions(self, settings: Sequence[Settings | None]) -> list[Decision]:
        """Decide each utterance by its own settings, where None stands for the defaults."""
        decisions = [Decision([], []) for _ in self._utterances]
        if not self._passages:
            return decisions
        conventions = Conventions(_whole_transcripts(self._utterances), self._language)
        for passage, choices, numbers in self._each():
            default = Settings.default([*choices.columns])
            own = [settings[n] or default for n in numbers]
            chosen, confidences = _chosen(passage, choices, own)
            tiled = [*Tiling(passage, chosen, conventions).edits()]
            starts = starts_of([len(self._utterances[n].versions[0] or ()) + 1 for n in numbers])
            words = passage.units[0].words
            edits, written = restyled(words, [edit for edit, _ in tiled], conventions)
            for edit in edits:
                place, edit = _in_utterance(edit, starts)
                decisions[numbers[place]].edits.append(edit)
            for edit, (_, slots) in zip(written, tiled, strict=True):
                place, edit = _in_utterance(edit, starts)
                confidence = float(confidences[slots].min(initial=1))
                decisions[numbers[place]].changes.append((edit, confidence))
        return decisions


def _whole_transcripts(utterances: Sequence[Utterance]) -> list[list[Word]]:
    columns = zip(*(each.versions for each in utterances), strict=True)
    return [[word for words in column for word in (Word(""), *(words or ()))] for column in columns]


def _chosen(passage: Passage, choices: Choices, own: Sequence[Settings]) -> tuple[Array, Array]:
    """Return the id for each slot, and the confidence of any change there."""
    paths, first = passage.paths, passage.network.ids[0]
    chosen, confidences = plurality(paths.ballots)[0], np.ones(len(first))
    outcomes = {
        id(each): _winners(choices, each.weights) for each in {id(s): s for s in own}.values()
    }
    for n, utterance in enumerate(passage.utterance_of_stretches().tolist()):
        winners, leads = outcomes[id(own[utterance])]
        start, stop, _ = paths.stretches[n]
        chosen[start:stop] = paths.paths[winners[n]]
        if winners[n] != paths.starts[n]:
            confidences[start:stop] = own[utterance].calibration.confidence(leads[n])
    return chosen, confidences


def _in_utterance(edit: Edit, starts: Array) -> tuple[int, Edit]:
    place = int(starts.searchsorted(edit.start, "right")) - 1
    return place, edit.moved(-int(starts[place]))
