"""The YAML file that keeps weights. See docs/formats.md."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import BinaryIO, NamedTuple

import yaml

from rescorer.errors import RescorerError, at, quote
from rescorer.io.lines import MAX_SETTINGS_LENGTH
from rescorer.io.streams import FilePath, name_of
from rescorer.io.yaml_nodes import read_nodes
from rescorer.plugins.registry import registry
from rescorer.ranking.weights import MAX_WEIGHT

# Version 2 adds `thresholds` and `edits`, and version 3 adds `model`. A file is written in the
# lowest version that can hold it.
VERSION = 3
_REMEDY = "Give a file like those that `rescorer tune` writes"
_NOTHING: Mapping[str, float] = MappingProxyType({})


class WeightsFile(NamedTuple):
    """A file's content. Only a corrector has a `language`, `edits` and a `model`."""

    weights: Mapping[str, float] | None = None
    app: str | None = None
    tuned_on: str | None = None
    language: str | None = None
    thresholds: Mapping[str, float] = _NOTHING
    edits: Mapping[str, float] = _NOTHING
    model: str | None = None
    """The name of the n-gram model that the weights were tuned with."""
    version: int = 1


def write_weights(file: WeightsFile, stream: BinaryIO) -> None:
    numbers = [*(file.weights or {}).items(), *file.thresholds.items(), *file.edits.items()]
    if not numbers:
        raise RescorerError("There are no weights to write. Tune them first.")
    for name, number in numbers:
        if not abs(number) <= MAX_WEIGHT:
            raise RescorerError(f"The weight of {quote(name)} is {number}. Give a finite number.")
    content = {
        "version": max(file.version, _lowest_version(file)),
        "app": file.app,
        "language": file.language,
        "model": file.model,
        "tuned_on": file.tuned_on,
        "thresholds": _floats(file.thresholds),
        "weights": _floats(file.weights or {}),
        "edits": _floats(file.edits),
    }
    given = {key: value for key, value in content.items() if value}
    text = yaml.safe_dump(given, sort_keys=False, allow_unicode=True)
    if "\x85" in text:  # PyYAML would read it back as a space, unless it is escaped.
        text = yaml.safe_dump(given, sort_keys=False)
    if len(text) > MAX_SETTINGS_LENGTH:
        raise RescorerError(f"The weights take over {MAX_SETTINGS_LENGTH:,} characters. Use fewer.")
    stream.write(text.encode())


def _lowest_version(file: WeightsFile) -> int:
    if file.model:
        return 3
    return 2 if file.thresholds or file.edits else 1


def _floats(numbers: Mapping[str, float]) -> dict[str, float]:
    """Convert numpy's numbers, which YAML cannot write."""
    return {name: float(number) for name, number in numbers.items()}


def read_weights(path: FilePath) -> WeightsFile:
    """Read the file as YAML nodes, which know their lines and construct no objects."""
    name = name_of(path)
    nodes = _mapping(read_nodes(path, _REMEDY), name)
    version = _number(nodes["version"], name) if "version" in nodes else 1
    if version not in range(1, VERSION + 1):
        problem = f"this rescorer reads versions up to {VERSION}. Upgrade it"
        raise _error(nodes["version"], name, problem)
    for key, node in nodes.items():
        if key not in WeightsFile._fields:
            raise _error(
                node, name, f"the key {quote(key)} is neither version nor weights. {_REMEDY}"
            )
    sections = [key for key in ("weights", "thresholds", "edits") if key in nodes] or ["weights"]
    numbers = {key: _numbers(nodes.get(key), name) for key in sections}
    app, tuned_on, language, model = (
        _text(nodes.get(key)) for key in ("app", "tuned_on", "language", "model")
    )
    if app:
        try:
            registry().choose("application", app)
        except RescorerError as error:
            raise _error(nodes["app"], name, str(error).rstrip(".")) from None
    return WeightsFile(
        app=app, tuned_on=tuned_on, language=language, model=model, version=int(version), **numbers
    )


def _text(node: yaml.Node | None) -> str | None:
    return node.value if isinstance(node, yaml.ScalarNode) else None


def _numbers(section: yaml.Node | None, name: str) -> dict[str, float]:
    return {key: _number(node, name) for key, node in _mapping(section, name).items()}


def _mapping(node: yaml.Node | None, name: str) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode) or not node.value:
        raise _error(node, name, f"no weights, as lines of `name: number`. {_REMEDY}")
    entries: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or key.value in entries:
            raise _error(key, name, "the key is repeated or is not a name. Remove the line")
        entries[key.value] = value
    return entries


def _number(node: yaml.Node, name: str) -> float:
    try:
        if abs(number := float(node.value)) <= MAX_WEIGHT:
            return number
    except (TypeError, ValueError):
        pass
    raise _error(node, name, "the value is not a finite number. Write it like 0.25 or -1e-3")


def _error(node: yaml.Node | None, name: str, message: str) -> RescorerError:
    return RescorerError(f"{at(name, node.start_mark.line + 1) if node else name}: {message}.")
