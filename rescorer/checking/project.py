"""What the files of a project say about words. It is kept in the cache, and updated by file."""

import hashlib
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rescorer.checking.documents import Document, is_usually_checked, read_document
from rescorer.checking.names import is_code, names_in
from rescorer.checking.prose import Usage, prose_of
from rescorer.checking.settings import CheckSettings, find_settings
from rescorer.checking.walking import Walker
from rescorer.checking.word_counts import WordCounts, add_change, no_usage
from rescorer.errors import RescorerError
from rescorer.io.cache import cache_folder, remove_if_unused
from rescorer.io.streams import FileVersion, version_of
from rescorer.plugins.installation import installation_key
from rescorer.runtime import understudy
from rescorer.runtime.overwriting import unguarded
from rescorer.runtime.progress import progress

# A larger file is most often generated. Of a larger project, only the first files are read.
_LARGEST_FILE, _MOST_BYTES = 1 << 20, 100 << 20
_NOTHING = no_usage()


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
            if not self._path.parent.exists():  # The other caches are most likely empty too.
                understudy.call()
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
        """Yield the path and version of each file to learn from, whatever `include` says."""
        every_kind, room = replace(settings, include=("*",)), _MOST_BYTES
        for file in Walker(lambda _: every_kind, skipping_unreadable=True).files([str(self._root)]):
            is_read = is_usually_checked(file.path) or is_code(file.path)
            version = version_of(file.path) if is_read else None
            if file.real_path and version and version.size <= min(_LARGEST_FILE, room):
                room -= version.size
                yield file.real_path, version

    def _update(self, encoding: str) -> None:
        known = self._counts.versions()
        changed = [p for p in known | self._versions if known.get(p) != self._versions.get(p)]
        with progress("Reading the project", len(changed)) as advance:
            for path in changed:
                try:
                    usage = self._read(path, encoding)
                except (KeyboardInterrupt, SystemExit):  # The next run goes on from here.
                    self._counts.save(self._path)
                    raise
                self._counts.replace(path, self._versions.get(path), usage)
                advance(1)
        if changed:
            self._counts.save(self._path)

    def _read(self, path: str, encoding: str) -> Usage:
        """Count a file's words. One that cannot be read has none; checking it gives the error."""
        try:
            with unguarded():  # The user may name any other file of the project as an output.
                document = read_document(path, path, encoding) if path in self._versions else None
            return _usage(document) if document else _NOTHING
        except RescorerError:
            return _NOTHING

    def _look_up(self, word: str) -> Uses:
        counts = zip(self._counts.totals, self._unsaved, strict=True)
        return Uses(*(total.get(word, 0) + change.get(word, 0) for total, change in counts))


def _usage(document: Document) -> Usage:
    """Count a file's words. Of a program that no markup reads, only the names can be told."""
    if document.markup or is_usually_checked(document.real_path or ""):
        return prose_of(document.text, document.markup).usage
    return Usage({}, {}, names_in(document.text))
