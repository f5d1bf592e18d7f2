"""What `fit` and `rescorer tune` do for an application that corrects text."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError
from rescorer.io.pairs import pairs_from
from rescorer.plugins.contracts.fitted import Fitted
from rescorer.plugins.loading import Models, listed
from rescorer_plugins.spelling.correction import tuning
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.loading import load_corrector
from rescorer_plugins.spelling.correction.metrics import accuracy_text
from rescorer_plugins.spelling.correction.spec import CorrectorSpec
from rescorer_plugins.spelling.correction.weights import CorrectorWeights, write_corrector_weights


def fit_corrector(
    pairs: object,
    models: Models,
    *,
    app: str,
    language: str | None,
    regularisation: float,
    false_alarms: float,
    encoding: str,
) -> Fitted:
    if not false_alarms >= 0:
        raise RescorerError(f"--false-alarms is {false_alarms}. Give a percentage of 0 or more.")
    spec = CorrectorSpec.of(listed(models), app, language=language)

    def build(weights: Mapping[str, float]) -> Corrector:
        return load_corrector(spec._replace(weights=tuple(weights.items())))

    weights, figures = tuning.tune(build, pairs_from(pairs, encoding), regularisation, false_alarms)
    corrector = build({})
    language = None if corrector.language == DEFAULT_LANGUAGE else corrector.language
    tuned = CorrectorWeights(weights, app, language, corrector.model.name)
    return Fitted(weights, lambda: figures, _describe, partial(write_corrector_weights, tuned), app)


def _describe(figures: dict[str, Any]) -> str:
    if not figures:
        return "These are words alone, so only the error model is fitted.\n"
    return accuracy_text(figures) + "Optimistic: the weights were tuned on these same pairs.\n"
