"""The three kinds of number that a corrector has: feature weights, thresholds and edit costs.

Plugins and Python callers see them as one mapping, in which the name tells the kind. A weights
file keeps each kind in a section of its own. Importing YAML is slow, so that waits for a file.
"""

from collections.abc import Mapping
from typing import BinaryIO, NamedTuple

from rescorer.io.streams import FilePath

EDIT = "edit:"
"""The prefix of the names of the error model's numbers."""
SECOND = "second:"
"""The prefix of the names of the weights and the threshold of the second pass."""
THRESHOLD = "threshold"
KIND_THRESHOLD = "threshold:"
"""The prefix of the threshold of one kind of edit. Above 1, that kind is only ever suggested."""
AMBIGUOUS = "ambiguous"
"""The kind of an edit that the text does not decide, however likely the models find it."""

# The name of each threshold in a file, and in the mapping.
_THRESHOLDS = {"first_pass": THRESHOLD, "second_pass": SECOND + THRESHOLD}


class CorrectorWeights(NamedTuple):
    numbers: Mapping[str, float]
    app: str | None
    language: str | None
    """The language that the numbers were tuned for, unless that is the default one."""


def read_corrector_weights(path: FilePath) -> CorrectorWeights:
    from rescorer.ranking.weights_file import read_weights

    file = read_weights(path)
    thresholds = {
        _THRESHOLDS.get(name, f"thresholds:{name}"): t for name, t in file.thresholds.items()
    }
    edits = {EDIT + edit: cost for edit, cost in file.edits.items()}
    return CorrectorWeights(
        {**(file.weights or {}), **thresholds, **edits}, file.app, file.language
    )


def write_corrector_weights(tuned: CorrectorWeights, stream: BinaryIO) -> None:
    from rescorer.ranking.weights_file import WeightsFile, write_weights

    numbers, app, language = tuned
    thresholds = {key: numbers[name] for key, name in _THRESHOLDS.items() if name in numbers}
    edits = {name.removeprefix(EDIT): n for name, n in numbers.items() if name.startswith(EDIT)}
    weights = {n: w for n, w in without_edits(numbers).items() if n not in _THRESHOLDS.values()}
    write_weights(
        WeightsFile(weights, app, language=language, thresholds=thresholds, edits=edits), stream
    )


def without_edits(numbers: Mapping[str, float]) -> dict[str, float]:
    return {name: number for name, number in numbers.items() if not name.startswith(EDIT)}
