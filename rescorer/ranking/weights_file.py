"""The YAML file that keeps weights. See docs/formats.md."""

from collections.abc import Mapping
from typing import BinaryIO, NamedTuple

import yaml

from rescorer.errors import RescorerError, at, quote
from rescorer.io.streams import FilePath, name_of
from rescorer.io.yaml_nodes import read_nodes
from rescorer.plugins.registry import registry
from rescorer.ranking.weights import MAX_WEIGHT

VERSION = 1
_REMEDY = "Give a file like those that `rescorer tune` writes"


class WeightsFile(NamedTuple):
    weights: Mapping[str, float] | None = None
    app: str | None = None
    tuned_on: str | None = None


def write_weights(file: WeightsFile, stream: BinaryIO) -> None:
    given = {"app": file.app, "tuned_on": file.tuned_on, "weights": dict(file.weights or {})}
    content = {"version": VERSION} | {key: value for key, value in given.items() if value}
    stream.write(yaml.safe_dump(content, sort_keys=False, allow_unicode=True).encode())


def read_weights(path: FilePath) -> WeightsFile:
    """Read the file as YAML nodes, which know their lines and construct no objects."""
    name = name_of(path)
    sections = _mapping(read_nodes(path, _REMEDY), name)
    if (version := sections.pop("version", None)) and _number(version, name) != VERSION:
        raise _error(version, name, f"this rescorer reads version {VERSION}. Upgrade rescorer")
    weights, *notes = (sections.pop(key, None) for key in WeightsFile._fields)
    if sections:
        key, node = next(iter(sections.items()))
        raise _error(node, name, f"the key {quote(key)} is neither version nor weights. {_REMEDY}")
    numbers = {feature: _number(node, name) for feature, node in _mapping(weights, name).items()}
    app, tuned_on = (n.value if isinstance(n, yaml.ScalarNode) else None for n in notes)
    if app:
        try:
            registry().choose("application", app)
        except RescorerError as error:
            raise _error(notes[0], name, str(error).rstrip(".")) from None
    return WeightsFile(numbers, app, tuned_on)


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
