"""Writes a user's decisions into the project's settings, with their comments and layout kept."""

from pathlib import Path

import tomlkit

from rescorer.errors import RescorerError
from rescorer.io.streams import writing
from rescorer.io.word_lists import add_words
from rescorer.runtime.overwriting import unguarded
from rescorer_plugins.spelling.checking.settings import CheckSettings, rejected_edit


def list_word(settings: CheckSettings, word: str) -> Path:
    """Add a word to the project's file of words, or else to its settings. Return that file."""
    if not settings.dictionaries:
        return _append(settings, "words", word)
    add_words(path := Path(settings.dictionaries[0]), [word])
    return path


def reject_edit(settings: CheckSettings, original: str, replacement: str) -> Path:
    """Add an edit to `reject` in the project's settings, and return their file."""
    return _append(settings, "reject", " -> ".join(rejected_edit(f"{original} -> {replacement}")))


def _append(settings: CheckSettings, key: str, item: str) -> Path:
    """A project that has no settings gets a rescorer.toml at its top."""
    path = settings.file or (settings.project or Path.cwd()) / "rescorer.toml"
    try:
        with unguarded():
            document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
            table = document.get("tool", {}).get("rescorer", document)
            if not isinstance(items := table.get(key, []), list):
                items = [items]
            if item not in items:
                items.append(item)
                table[key] = items
            with writing(path) as stream:
                stream.write(tomlkit.dumps(document).encode())
    except (OSError, ValueError) as error:
        raise RescorerError(f"{path} cannot be updated: {error}. Edit it by hand.") from error
    return path
