"""A project's settings, from rescorer.toml or the [tool.rescorer] table of pyproject.toml."""

import os
import re
import tomllib
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError, at, near_match
from rescorer.io.lines import DEFAULT_ENCODING, read_small
from rescorer.io.privacy import close_to_others
from rescorer.io.streams import FilePath, paths_among, version_of
from rescorer.plugins.loading import named_model
from rescorer.runtime.overwriting import announce_input
from rescorer_plugins.spelling.checking.findings import TextKind
from rescorer_plugins.spelling.checking.git import repository_of
from rescorer_plugins.spelling.checking.other_checkers.borrowed import Borrowed
from rescorer_plugins.spelling.checking.other_checkers.loading import borrowed_in
from rescorer_plugins.spelling.correction.domains import normal_form

_REMEDY = "See docs/checking.md"
_EXAMPLES = {
    "models": '["my.rlm"]',
    "language": f'"{DEFAULT_LANGUAGE}"',
    "threshold": "0.8",
    "weights": '"weights.yaml"',
    "confusions": '"confusions.txt"',
    "words": '["Zorvik"], or "words.txt"',
    "doubtful": "true",
    "strict": "true",
    "reject": '["there -> their"]',
    "include": '["*.md"]',
    "exclude": '["vendor/"]',
    "unchecked": '["string", "identifier", "code", "file-name", "comment", "document"]',
    "encoding": '"cp1252"',
}
Strings = tuple[str, ...]


class CheckSettings(Struct, frozen=True):
    models: Strings = ()
    language: str | None = None
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    weights: str | None = None
    confusions: str | None = None
    words: Strings = ()
    doubtful: bool = False
    strict: bool = False
    reject: Strings = ()
    include: Strings | None = None
    exclude: Strings = ()
    unchecked: tuple[TextKind, ...] = ()
    encoding: str = DEFAULT_ENCODING
    dictionaries: Strings = ()
    """Files of words, of which the first is the project's.

    This and the fields below are not keys of a settings file. There, `words = "FILE"` sets this.
    """
    also_excluded: Strings = ()
    """The patterns of --exclude, which are relative to the working folder."""
    file: Path | None = None
    root: Path | None = None
    """The folder that patterns are relative to."""
    project: Path | None = None
    """The folder whose files are evidence: the nearest with settings, or the repository."""
    borrowed: tuple[Borrowed, ...] = ()

    def updated(self, **given: Any) -> "CheckSettings":
        """Return a copy with the given settings in place of these.

        `words` and `dictionaries` are extended, and not replaced. None and [] change nothing.
        """
        changes = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in given.items()
            if value is not None and value != []
        }
        for key in changes.keys() & {"words", "dictionaries"}:
            changes[key] = getattr(self, key) + changes[key]
        return replace(self, **changes)


def find_settings(folder: FilePath = ".", config: FilePath | None = None) -> CheckSettings:
    """Find a folder's settings: those in `config`, or else in the nearest file at or above it.

    Nothing above the top of a repository applies, so that every clone gets the same findings.
    """
    folder = Path(folder).resolve()
    above = [folder, *folder.parents]
    if repository := repository_of(folder):
        del above[above.index(repository) + 1 :]
    settings = read_settings(config) if config else next(_files_in(above), CheckSettings())
    project = next((each for each in above if each in (settings.root, repository)), None)
    borrowed = borrowed_in(above)
    # The files that settings name may be read only after others have been fixed.
    lists = [path for section in borrowed for path in section.word_files + section.line_files]
    own = settings.dictionaries, settings.confusions, settings.weights, settings.models
    for path in paths_among(*own, lists):
        announce_input(path)
    return replace(settings, project=project, borrowed=borrowed)


def read_settings(config: FilePath) -> CheckSettings:
    if (settings := _read(path := Path(config).absolute(), version_of(path))) is None:
        raise RescorerError(f"{config}: there is no table [tool.rescorer]. Add it.")
    return settings


def _files_in(folders: Iterable[Path]) -> Iterator[CheckSettings]:
    for folder in folders:
        for path in (folder / "rescorer.toml", folder / "pyproject.toml"):
            if (version := version_of(path)) and (settings := _read(path, version)):
                yield settings


def rejected_edit(text: str) -> tuple[str, str]:
    """Split an entry of `reject` into what was typed and its replacement."""
    typed, _, meant = (normal_form(" ".join(part.split())) for part in text.partition("->"))
    if not (typed and meant):
        example = _EXAMPLES["reject"]
        raise RescorerError(f"{text!r} is not an edit. Write it like this: reject = {example}")
    return typed, meant


@lru_cache(256)
def _read(path: Path, version: Hashable) -> CheckSettings | None:
    """Read a file's settings, or return None for a pyproject.toml that has none.

    `version` is there only to make a changed file miss the cache.
    """
    text = read_small(path, _REMEDY)
    # A pyproject.toml that does not mention us is not parsed, so its errors cannot stop a check.
    if path.name == "pyproject.toml" and "rescorer" not in text:
        return None
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RescorerError(f"{path}: not valid TOML: {error}. Correct it.") from error
    tools = content.get("tool")
    table = tools.get("rescorer") if isinstance(tools, dict) else None
    if table is None and path.name == "pyproject.toml":
        return None
    table = content if table is None else table
    if not isinstance(table, dict):
        raise RescorerError(f"{path}: tool.rescorer is not a table. {_REMEDY}.")
    values: dict[str, Any] = {"file": path, "root": path.parent.resolve()}
    for key, value in table.items():
        try:
            values |= _setting(key, value, path.parent)
        except RescorerError as error:
            place = re.search(rf"^[ \t\[\"']*{re.escape(key)}\b", text, re.MULTILINE)
            where = at(str(path), text.count("\n", 0, place.start()) + 1) if place else path
            raise RescorerError(f"{where}: {key}: {error}") from None
    return CheckSettings(**values)


def _setting(key: str, value: Any, folder: Path) -> dict[str, Any]:
    """Check one key of a settings file, and return the fields of `CheckSettings` that it sets."""

    def file(name: str) -> str:
        if not version_of(path := folder / Path(name).expanduser()):
            raise RescorerError(f"there is no file {path}. Create it, or correct the path.")
        return str(path)

    if key not in _EXAMPLES:
        choices = near_match(key, _EXAMPLES) or f" Choose from {', '.join(_EXAMPLES)}."
        raise RescorerError(f"there is no such key.{choices}")
    if isinstance(value, str):
        if key == "words":
            return {"dictionaries": (file(value),)}
        if key in ("weights", "confusions"):
            return {key: file(value)}
        if key in ("models", "include", "exclude", "reject", "unchecked"):
            value = [value]
    try:
        value = getattr(msgspec.convert({key: value}, CheckSettings), key)
    except msgspec.ValidationError as error:
        problem = str(error).partition(" - at")[0]
        raise RescorerError(f"{problem}. Write it like this: {key} = {_EXAMPLES[key]}") from error
    if key == "words" and (files := [word for word in value if word.lower().endswith(".txt")]):
        raise RescorerError(f'a list holds words. For a file, write: words = "{files[0]}"')
    if key == "reject":
        value = tuple(" -> ".join(rejected_edit(edit)) for edit in value)
    if key == "models":
        value = tuple(_model(name, folder) for name in value)
    return {key: value}


def _model(name: str, folder: Path) -> str:
    """Resolve a path against the folder of the settings, and leave a plugin's name as it is."""

    def resolve(path: str) -> Path:
        return folder / Path(path).expanduser()

    if resolve(name).is_file():
        return str(resolve(name))
    return named_model(name, resolve) or (str(resolve(name)) if Path(name).suffix else name)


def personal_dictionary() -> Path:
    import platformdirs

    close_to_others(folder := platformdirs.user_config_path("rescorer"))
    return Path(os.environ.get("RESCORER_DICTIONARY") or folder / "words.txt")
