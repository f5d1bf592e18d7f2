"""Fits the weights of a ranker to candidate lists, or has an application's tuner fit its own."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, BinaryIO, cast

from rescorer.defaults import FALSE_ALARMS, REGULARISATION
from rescorer.errors import RescorerError
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import FilePath
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.plugins.contracts.fitted import Fitted
from rescorer.plugins.loading import (
    Models,
)
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, default_options
from rescorer.ranking.inputs.lists import Lists, read_lists
from rescorer.ranking.models import ranking_models
from rescorer.ranking.overlap import Overlap
from rescorer.ranking.ranker import Ranker
from rescorer.ranking.summary import Summary
from rescorer.ranking.summary_text import summary_text
from rescorer.runtime.overwriting import guarded

Pairs = Iterable[tuple[str, str]]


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
    """Return just the weights of `fit`, to pass to a function as its `weights`."""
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
    options = {name: value for name, value in locals().items() if name not in ("lists", "models")}
    with guarded():
        if app and (tuner := _tuner_of(app)):
            return tuner(lists, models, **_options_for(tuner, options))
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


def _tuner_of(app: str) -> Callable[..., Fitted] | None:
    _, application, _ = registry().choose("application", app)
    tuner = registry().entries("tuner").get(application.task)
    return tuner.load() if tuner else None


def _options_for(tuner: Callable[..., Fitted], options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that a tuner takes, and refuse any other that the user has set."""
    taken, defaults = default_options(tuner), default_options(fit)
    for name, value in options.items():
        if name not in taken and value not in (defaults[name], []):
            flag = "--reference" if name == "references" else f"--{name.replace('_', '-')}"
            raise RescorerError(f"{flag} is not for --app {options['app']}. Leave it out.")
    return {name: value for name, value in options.items() if name in taken}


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

    describe = partial(summary_text, metric=ranker.metric.label)
    return Fitted(weights, summary, describe, write, app, overlap.tuned_on)
