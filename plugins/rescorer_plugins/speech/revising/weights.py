"""The weights of `revise`, as users give and keep them."""

import os
from collections.abc import Mapping, Sequence
from numbers import Real

from rescorer.errors import RescorerError, check_type, quote
from rescorer.io.streams import FilePath
from rescorer.ranking.weights_file import WeightsFile, read_weights
from rescorer_plugins.speech.calibration import CALIBRATION_KEYS, Calibration
from rescorer_plugins.speech.revising import names
from rescorer_plugins.speech.revising.reviser import Weights
from rescorer_plugins.speech.revising.voting import Settings


def read(given: Mapping[str, float] | FilePath, features: Sequence[str]) -> Weights:
    """Lay some weights over the defaults. `features` are those of the vote, if there is one."""
    if isinstance(given, str | os.PathLike):
        where, file = str(given), read_weights(given)
    else:
        check_type("weights", given, Mapping, "a dict, or the path of a weights file")
        where, file = "weights", WeightsFile(given)
    default, own = Settings.default(features), dict(file.weights or {})
    for_names = {name: own.pop(name, weight) for name, weight in names.WEIGHTS.items()}
    for name, weight in own.items():
        check_type("weights", weight, Real, "a number for each name")
        if name not in features and (features or "votes" not in own):
            raise RescorerError(
                f"{where}: there is a weight for {quote(name)}, which is no feature here. Give "
                "weights from `rescorer revise`, with the models and as many transcripts as then."
            )
    tuned_for, here = ([n for n in each if n.startswith("transcript:")] for each in (own, features))
    if file.thresholds and len(tuned_for) < len(here):
        raise RescorerError(
            f"{where} is for {len(tuned_for)} transcripts, and there are {len(here)}. Tune again."
        )
    calibration = map(file.thresholds.get, CALIBRATION_KEYS, default.calibration)
    return Weights(Settings({**default.weights, **own}, Calibration(*calibration)), for_names)


def in_use(weights: Weights, features: Sequence[str], has_names: bool) -> WeightsFile:
    """Return the weights that have a say, with the defaults for any that were not given."""
    for_names = (weights.names or names.WEIGHTS) if has_names else {}
    if not features:
        return WeightsFile(for_names)
    voting = weights.voting or Settings.default(features)
    calibration = dict(zip(CALIBRATION_KEYS, voting.calibration, strict=True))
    return WeightsFile({**voting.weights, **for_names}, thresholds=calibration)
