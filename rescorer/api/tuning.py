"""Fitting weights: those of a ranker to candidate lists, or those of a corrector to pairs."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, BinaryIO, cast

from rescorer.defaults import DEFAULT_LANGUAGE, FALSE_ALARMS, REGULARISATION
from rescorer.errors import RescorerError
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import FilePath, writing
from rescorer.plugins.contracts import Metric
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.plugins.loading import (
    Models,
    listed,
)
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec
from rescorer.ranking.inputs.lists import Lists, read_lists
from rescorer.ranking.models import ranking_models
from rescorer.ranking.overlap import Overlap
from rescorer.ranking.ranker import Ranker
from rescorer.ranking.summary import Summary
from rescorer.runtime.overwriting import current_guard, guarded
from rescorer_plugins.spelling.correction.contracts import CorrectionApplication
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.loading import load_corrector
from rescorer_plugins.spelling.correction.spec import CorrectorSpec
from rescorer_plugins.spelling.correction.user_files import pairs_from
from rescorer_plugins.spelling.correction.weights import CorrectorWeights, write_corrector_weights

Pairs = Iterable[tuple[str, str]]

_FOR_CORRECTORS = {"app", "language", "regularisation", "false_alarms", "encoding"}


class Fitted:
    """Weights, with a summary of how they do and a way to save them."""

    def __init__(
        self,
        weights: dict[str, float],
        summary: Callable[[], dict[str, Any]],
        write: Callable[[BinaryIO], None],
        metric: Metric | None = None,
        app: str | None = None,
        tuned_on: str | None = None,
    ) -> None:
        self._guard = current_guard()
        self.app, self.tuned_on = app, tuned_on
        self.weights, self.summary, self.write = weights, cache(summary), write
        self.metric = metric
        """The metric that a ranker was tuned for. A corrector's summary has several."""

    def save(self, path: FilePath) -> None:
        """Write a weights file, for the commands' --weights and the functions' `weights`."""
        with guarded(self._guard), writing(path) as stream:
            self.write(stream)


def tune(
    lists: Lists | Pairs,
    models: Models = None,
    *,
    app: str | None = None,
    consensus: bool | None = None,
    metric: Spec | None = None,
    language: str | None = None,
    seed: int = 0,
    regularisation: float = REGULARISATION,
    format: Spec | None = None,
    references: Sequence[FilePath] | FilePath = (),
    source: FilePath | None = None,
    keep_marks: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> dict[str, float]:
    """Return just the weights of `fit`, to pass to `rescore` or to `correct`."""
    return fit(**locals()).weights


def fit(
    lists: Lists | Pairs,
    models: Models = None,
    *,
    folds: int | None = None,
    seed: int = 0,
    regularisation: float = REGULARISATION,
    false_alarms: float = FALSE_ALARMS,
    app: str | None = None,
    consensus: bool | None = None,
    metric: Spec | None = None,
    ignore_case: bool = False,
    ignore_punctuation: bool = False,
    language: str | None = None,
    tokenizer: Spec | None = None,
    format: Spec | None = None,
    references: Sequence[FilePath] | FilePath = (),
    source: FilePath | None = None,
    keep_marks: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> Fitted:
    """Do what `rescorer tune` does: fit weights to lists with references.

    With an `app` that corrects text, the data is pairs of what was typed and what was meant.
    """
    arguments = dict(locals())
    with guarded():
        if app and isinstance(registry().create("application", app), CorrectionApplication):
            _refuse_options_for_lists(arguments)
            spec = CorrectorSpec.of(listed(models), app, language=language)
            return _fit_corrector(spec, lists, encoding, regularisation, false_alarms)
        given = read_lists(cast(Lists, lists), format, references, source, encoding, keep_marks)
        app, scorers = app or given.application, ranking_models(models, tokenizer, language)
        if not (language or models):
            given, language = given.with_language()
        ranker = Ranker(
            registry().create("application", app),
            scorers,
            metric=metric,
            ignore_case=ignore_case,
            ignore_punctuation=ignore_punctuation,
            language=language,
            consensus=consensus,
        )
        return _fit_ranker(ranker, app, given.lists(), folds, seed, regularisation)


def _refuse_options_for_lists(arguments: Mapping[str, Any]) -> None:
    for name, default in (fit.__kwdefaults__ or {}).items():
        if name not in _FOR_CORRECTORS and arguments[name] not in (default, []):
            option = "--reference" if name == "references" else f"--{name.replace('_', '-')}"
            raise RescorerError(f"{option} is for candidate lists, not a corrector. Leave it out.")


def _fit_ranker(
    ranker: Ranker,
    app: str,
    given: Iterable[CandidateList],
    folds: int | None,
    seed: int,
    regularisation: float,
) -> Fitted:
    overlap = Overlap()
    lists = list(overlap.tuning(given))
    if folds is None:
        ranker.tune(lists, seed, regularisation)
        ranked = ranker.rank(lists)
    else:
        ranked = ranker.cross_validate(lists, folds, seed, regularisation)
    weights = dict(ranker.weights or {})

    def summary() -> dict[str, Any]:
        summary = Summary(ranker, None if folds else overlap)
        deque(summary.observe(ranked), maxlen=0)
        return summary.as_dict("tuned", folds)

    def write(stream: BinaryIO) -> None:
        from rescorer.ranking.weights_file import WeightsFile, write_weights

        write_weights(WeightsFile(weights, app, overlap.tuned_on), stream)

    return Fitted(weights, summary, write, ranker.metric, app, overlap.tuned_on)


def _fit_corrector(
    spec: CorrectorSpec,
    given: object,
    encoding: str,
    regularisation: float,
    false_alarms: float,
) -> Fitted:
    from rescorer_plugins.spelling.correction import tuning

    if not false_alarms >= 0:
        raise RescorerError(f"--false-alarms is {false_alarms}. Give a percentage of 0 or more.")

    def build(weights: Mapping[str, float]) -> Corrector:
        return load_corrector(spec._replace(weights=tuple(weights.items())))

    weights, figures = tuning.tune(build, pairs_from(given, encoding), regularisation, false_alarms)
    language = build({}).language
    tuned = CorrectorWeights(weights, spec.app, None if language == DEFAULT_LANGUAGE else language)
    write = partial(write_corrector_weights, tuned)
    return Fitted(weights, lambda: figures, write, app=spec.app)
