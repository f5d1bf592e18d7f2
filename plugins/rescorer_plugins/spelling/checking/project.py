"""What the files of a project say about words. It is kept in the cache, and updated by file."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rescorer.errors import RescorerError
from rescorer.io.cache import cache_folder, remove_if_unused
from rescorer.io.streams import FileVersion, version_of
from rescorer.plugins.installation import installation_key
from rescorer.runtime.overwriting import unguarded
from rescorer.runtime.progress import progress
from rescorer_plugins.spelling.checking.documents import (
    MAX_LENGTH,
    Document,
    markup_of,
    read_document,
)
from rescorer_plugins.spelling.checking.names import names_of
from rescorer_plugins.spelling.checking.prose import Usage, prose_of
from rescorer_plugins.spelling.checking.settings import CheckSettings, find_settings
from rescorer_plugins.spelling.checking.vocabulary import Vocabulary
from rescorer_plugins.spelling.checking.walking import Walker
from rescorer_plugins.spelling.checking.word_counts import WordCounts, add_change, no_usage

# A larger file is most often generated, so its words are no evidence.
# Of a larger project, only the first files are read.
_LARGEST_FILE, _MOST_BYTES = 1 << 20, 100 << 20
_NOTHING = no_usage()
# This goes before the path of a file of which only the names count. If the settings later take the
# file in, its key changes, and so it is read again.
_NAMES_ONLY = "names:"


class Uses(NamedTuple):
    """How often a word occurs."""

    prose: int = 0
    code: int = 0
    names: int = 0


def uses_for(document: Document, project: "Project | None") -> Callable[[str], Uses]:
    """Count the words of a project, with a document's text in the place of its saved file."""
    if project and project.has_counted(document):
        return project.uses
    own = prose_of(document.text, document.markup).usage
    saved = project.usage_of(document.real_path or "") if project else _NOTHING

    def uses(word: str) -> Uses:
        counts = zip(project.uses(word) if project else Uses(), own, saved, strict=True)
        return Uses(*(total + new.get(word, 0) - old.get(word, 0) for total, new, old in counts))

    return cache(uses)


class Project:
    """The counts of the words in a folder's files. One thread at a time may use it."""

    def __init__(self, root: Path) -> None:
        self._root, self._drafts, self._unsaved = root, dict[str, Usage](), no_usage()
        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        self._path = cache_folder() / "projects" / f"{name}.counts"
        if not os.path.exists(self._path):  # noqa: PTH110
            for path in self._path.parent.glob("*"):
                remove_if_unused(path)
        self._counts = WordCounts("")
        self.refresh()

    def refresh(self) -> None:
        """Read the files that are new or have changed, and forget those that are gone."""
        settings = find_settings(self._root)
        self._versions = dict(self._files(settings))
        # Another installation might count the words differently.
        if self._counts.recipe != (recipe := f"{installation_key()} {settings.encoding}"):
            self._counts = WordCounts.read(self._path, recipe)
        self._update(settings.encoding)
        self.uses = cache(self._look_up)
        self.vocabulary = Vocabulary(self._counts.totals)
        self.commonest = self._counts.commonest
        """The counts of the commonest words of its prose."""

    def has_counted(self, document: Document) -> bool:
        counted = self._versions.get(document.real_path or "")
        return bool(document.version) and counted == document.version

    def usage_of(self, path: str) -> Usage:
        return self._drafts.get(path) or self._counts.usage_of(path)

    def assume(self, draft: Document) -> None:
        """Count a text that is not yet saved in the place of its file, if that is counted."""
        if (path := draft.real_path or "") in self._versions:
            add_change(self._unsaved, self.usage_of(path), usage := _usage(draft))
            self._drafts[path], self.uses = usage, cache(self._look_up)

    def _files(self, settings: CheckSettings) -> Iterator[tuple[str, FileVersion]]:
        """Yield the key and version of each file to learn from, whatever `include` says.

        A file that is excluded, vendored or large gives no evidence, but its names are spared.
        """
        wanted = self._walk(replace(settings, include=None))
        found = wanted | self._walk(replace(settings, include=("*",), exclude=(), borrowed=()))
        evidence, others = list[tuple[str, FileVersion]](), list[tuple[str, FileVersion]]()
        for real_path, path in found.items():
            if not (version := version_of(path)):
                continue
            if real_path in wanted and version.size <= _LARGEST_FILE:
                evidence.append((real_path, version))
            elif version.size <= (MAX_LENGTH if markup_of([path]) else _LARGEST_FILE):
                others.append((_NAMES_ONLY + real_path, version))
        room = _MOST_BYTES
        for key, version in evidence + others:
            if version.size <= room:
                room -= version.size
                yield key, version

    def _walk(self, settings: CheckSettings) -> dict[str, str]:
        """Map the real path of each file to its path in the project."""
        files = Walker(lambda _: settings, skipping_unreadable=True).files([str(self._root)])
        return {file.real_path: file.path for file in files if file.real_path}

    def _update(self, encoding: str) -> None:
        known = self._counts.versions()
        changed = [p for p in known | self._versions if known.get(p) != self._versions.get(p)]
        with progress("Reading the project", len(changed)) as advance:
            for path in changed:
                try:
                    usage = _read(path, encoding) if path in self._versions else _NOTHING
                except (KeyboardInterrupt, SystemExit):  # The next run goes on from here.
                    self._counts.save(self._path)
                    raise
                self._counts.replace(path, self._versions.get(path), usage)
                advance(1)
        if changed:
            self._counts.save(self._path)

    def _look_up(self, word: str) -> Uses:
        counts = zip(self._counts.totals, self._unsaved, strict=True)
        return Uses(*(total.get(word, 0) + change.get(word, 0) for total, change in counts))


def _read(key: str, encoding: str) -> Usage:
    """Count a file's words. If it cannot be decoded or parsed, its names may still be told."""
    path = key.removeprefix(_NAMES_ONLY)
    # Checking the file gives any error. The user may name any file of the project as an output.
    with suppress(RescorerError, RecursionError), unguarded():
        if path == key:
            read = read_document(path, path, encoding, is_named=False, is_wanted=False)
            if isinstance(read, Document):
                return _usage(read)
            if read.reason in ("binary", "data"):
                return _NOTHING
    for codec in (encoding, "latin-1"):
        with suppress(RescorerError, RecursionError), unguarded():
            read = read_document(path, path, codec, is_named=False)
            return (
                Usage({}, {}, names_of(read.text, read.markup))
                if isinstance(read, Document)
                else _NOTHING
            )
    return _NOTHING


def _usage(document: Document) -> Usage:
    return prose_of(document.text, document.markup).usage
