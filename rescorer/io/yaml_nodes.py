"""Reads YAML as nodes, which know their line numbers and construct no Python objects."""

import yaml

from rescorer.errors import RescorerError, at
from rescorer.io.lines import read_small
from rescorer.io.streams import FilePath, name_of


def read_nodes(path: FilePath, remedy: str) -> yaml.Node | None:
    """Return a file's root node, or None if it is empty. `remedy` ends any error message."""
    name, text = name_of(path), read_small(path, remedy)
    try:
        root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        where = at(name, error.problem_mark.line + 1) if error.problem_mark else name
        raise RescorerError(f"{where}: not valid YAML ({error.problem}). {remedy}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise RescorerError(f"{name}: not valid YAML. {remedy}.") from error
    return root
