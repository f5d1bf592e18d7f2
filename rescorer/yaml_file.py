"""YAML as nodes, which know their lines and construct no objects."""

import yaml

from rescorer.errors import RescorerError, at
from rescorer.files import FilePath, name_of
from rescorer.text import read_chunks

MAX_LENGTH = 1 << 20


def read_nodes(path: FilePath, remedy: str) -> yaml.Node | None:
    name, text = name_of(path), ""
    for chunk in read_chunks(path, remedy=f"{remedy}, in UTF-8"):
        if len(text := text + chunk.text) > MAX_LENGTH:
            raise RescorerError(f"{name}: too large, at over {MAX_LENGTH:,} characters. {remedy}.")
    try:
        root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        where = at(name, error.problem_mark.line + 1) if error.problem_mark else name
        raise RescorerError(f"{where}: not valid YAML ({error.problem}). {remedy}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise RescorerError(f"{name}: not valid YAML. {remedy}.") from error
    return root
