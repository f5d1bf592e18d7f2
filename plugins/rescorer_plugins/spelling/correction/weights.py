"""The three kinds of number that a corrector has: feature weights, thresholds and edit costs.

Plugins and Python callers see them as one mapping, in which the name tells the kind. A weights
file keeps each kind in a section of its own. YAML is slow to import, so only the functions that
read and write files import it.
"""

from collections.abc import Mapping
from typing import BinaryIO, NamedTuple

from rescorer.io.streams import FilePath

EDIT = "edit:"
"""The prefix of the names of the error model's numbers."""
SECOND = "second:"
"""The prefix of the names of the weights and the threshold of the second pass."""
CONTEXT = "context"
"""The weight of the context network. A weight of 0 turns the network off."""
THRESHOLD = "threshold"
KIND_THRESHOLD = "threshold:"
"""The prefix of the threshold of one kind of edit. Above 1, that kind is only ever suggested."""
AMBIGUOUS = "ambiguous"
"""The kind of an edit whose original may be correct too, however likely the models find it."""

# The name of each threshold in a file, and in the mapping.
_THRESHOLDS = {"first_pass": THRESHOLD, "second_pass": SECOND + THRESHOLD}
# Files of versions 1 and 2 may have been tuned before Chinese had these features.
_LATER_CHINESE_FEATURES = """
    character_repeated characters characters_single in_name in_word_of_short_text interchangeable
    misspelling own_pair pair_known pair_repeated particle_odds particle_of_attribute
    particle_typed_unusual particle_typed_usual technical to_character_in_text to_name
    to_pair_in_text traditional typed_rare zai_odds zai_typed_unusual zai_typed_usual
    """.split()


class CorrectorWeights(NamedTuple):
    numbers: Mapping[str, float]
    app: str | None
    language: str | None
    """The language that the numbers were tuned for, unless that is the default one."""
    model: str | None
    """The name of the n-gram model that they were tuned with, if that is known."""


def read_corrector_weights(path: FilePath) -> CorrectorWeights:
    from rescorer.ranking.weights_file import read_weights

    file = read_weights(path)
    thresholds = {
        _THRESHOLDS.get(name, f"thresholds:{name}"): t for name, t in file.thresholds.items()
    }
    edits = {EDIT + edit: cost for edit, cost in file.edits.items()}
    numbers = {**(file.weights or {}), **thresholds, **edits}
    saved = CorrectorWeights(numbers, file.app, file.language, file.model)
    return _migrated(saved) if file.version < 3 else saved


def _migrated(saved: CorrectorWeights) -> CorrectorWeights:
    """Add what a file of version 1 or 2 leaves unsaid, so that it corrects as it did when written.

    `tune` writes every weight, so a feature that is missing from a tuned file was not in use.
    """
    numbers = saved.numbers
    if {"lm", "word", "non_word"} <= numbers.keys():  # These are weights of the noisy channel.
        return saved._replace(numbers={CONTEXT: 0.0, **numbers})
    is_built_in = saved.app in (None, "spelling", "homophones") and saved.language in (None, "zh")
    if is_built_in and {"lm", "change"} <= numbers.keys():  # These are weights of Chinese.
        if not numbers.get(CONTEXT):  # The network and the model zh-mixed came together.
            return saved._replace(numbers={CONTEXT: 0.0, **numbers}, model="zh")
        if "characters" not in numbers:
            unused = (prefix + name for prefix in ("", SECOND) for name in _LATER_CHINESE_FEATURES)
            return saved._replace(numbers={**dict.fromkeys(unused, 0.0), **numbers})
    return saved


def write_corrector_weights(tuned: CorrectorWeights, stream: BinaryIO) -> None:
    from rescorer.ranking.weights_file import WeightsFile, write_weights

    numbers, app, language, model = tuned
    thresholds = {key: numbers[name] for key, name in _THRESHOLDS.items() if name in numbers}
    edits = {name.removeprefix(EDIT): n for name, n in numbers.items() if name.startswith(EDIT)}
    weights = {n: w for n, w in without_edits(numbers).items() if n not in _THRESHOLDS.values()}
    file = WeightsFile(weights, app, None, language, thresholds, edits, model)
    write_weights(file, stream)


def without_edits(numbers: Mapping[str, float]) -> dict[str, float]:
    return {name: number for name, number in numbers.items() if not name.startswith(EDIT)}
