"""What the files of a project say about words. It is kept in the cache, and updated by file."""

import hashlib
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from rescorer.checking.documents import Document, is_usually_checked, read_document
from rescorer.checking.names import is_code, names_in
from rescorer.checking.prose import Usage, prose_of
from rescorer.checking.settings import CheckSettings, find_settings
from rescorer.checking.walking import Walker
from rescorer.errors import RescorerError
from rescorer.io.cache import cache_folder, remove_if_unused
from rescorer.io.streams import version_of
from rescorer.plugins.installation import installation_key
from rescorer.runtime import understudy
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import unguarded
from rescorer.runtime.progress import progress

# A larger file is most often generated. Of a larger project, only the first files are read.
_LARGEST_FILE, _MOST_BYTES = 1 << 20, 100 << 20
_COMMONEST, _FILES_AT_ONCE = 1000, 500
_TABLES = """
    CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, version, usage);
    CREATE TABLE IF NOT EXISTS words (word PRIMARY KEY, prose, code, names) WITHOUT ROWID;
"""
_ADD_USES = """
    INSERT INTO words VALUES (?, ?, ?, ?) ON CONFLICT (word) DO UPDATE
    SET prose = prose + excluded.prose, code = code + excluded.code, names = names + excluded.names
"""
_NOTHING = Usage({}, {}, {})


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
        self._root, self._drafts, self._unsaved = root, dict[str, Usage](), _no_change()
        name = hashlib.sha256(os.fsencode(root) + _TABLES.encode()).hexdigest()[:16]
        self._path = cache_folder() / "projects" / f"{name}.sqlite"
        if not os.path.exists(self._path):  # noqa: PTH110
            if not self._path.parent.exists():  # The other caches are most likely empty too.
                understudy.call()
            for path in self._path.parent.glob("*.sqlite"):
                remove_if_unused(path)
        self.refresh()

    def refresh(self) -> None:
        """Read the files that are new or have changed, and forget those that are gone."""
        settings = find_settings(self._root)
        self._versions = dict(self._files(settings))
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._update(self._path, settings.encoding)
        except (OSError, sqlite3.Error) as error:
            log.warning(
                "%s cannot be used (%s), so the project is read on every run. Delete it, or set "
                "RESCORER_CACHE to a writable folder.",
                *(self._path, error),
            )
            self._update(":memory:", settings.encoding)
        self.uses = cache(self._look_up)
        query = "SELECT word, prose FROM words ORDER BY prose DESC, word LIMIT ?"
        self.commonest = dict(self._database.execute(query, [_COMMONEST]))
        """The counts of the commonest words of its prose."""

    def has_counted(self, document: Document) -> bool:
        counted = self._versions.get(document.real_path or "")
        return bool(document.version) and counted == _stamp(document.version)

    def usage_of(self, path: str) -> Usage:
        return self._drafts.get(path) or self._saved(path)

    def assume(self, draft: Document) -> None:
        """Count a text that is not yet saved in the place of its file, if that is counted."""
        if (path := draft.real_path or "") in self._versions:
            _add_change(self._unsaved, self.usage_of(path), usage := _usage(draft))
            self._drafts[path], self.uses = usage, cache(self._look_up)

    def close(self) -> None:
        self._database.close()

    def _files(self, settings: CheckSettings) -> Iterator[tuple[str, str]]:
        """Yield the path and version of each file to learn from, whatever `include` says."""
        every_kind, room = replace(settings, include=("*",)), _MOST_BYTES
        for file in Walker(lambda _: every_kind, skipping_unreadable=True).files([str(self._root)]):
            is_read = is_usually_checked(file.path) or is_code(file.path)
            version = version_of(file.path) if is_read else None
            if file.real_path and version and version.size <= min(_LARGEST_FILE, room):
                room -= version.size
                yield file.real_path, _stamp(version)

    def _update(self, location: Path | str, encoding: str) -> None:
        if hasattr(self, "_database"):
            self.close()
        database = self._database = sqlite3.connect(location, 60, check_same_thread=False)
        database.executescript(_TABLES)
        rows = database.execute("SELECT path, version FROM files")
        known = {os.fsdecode(path): version for path, version in rows}
        changed = [p for p in known | self._versions if known.get(p) != self._versions.get(p)]
        with progress("Reading the project", len(changed)) as advance:
            for start in range(0, len(changed), _FILES_AT_ONCE):
                paths = changed[start : start + _FILES_AT_ONCE]
                self._replace({path: self._read(path, encoding) for path in paths})
                advance(len(paths))

    def _read(self, path: str, encoding: str) -> Usage:
        """Count a file's words. One that cannot be read has none; checking it gives the error."""
        try:
            with unguarded():  # The user may name any other file of the project as an output.
                document = read_document(path, path, encoding) if path in self._versions else None
            return _usage(document) if document else _NOTHING
        except RescorerError:
            return _NOTHING

    def _replace(self, usages: dict[str, Usage]) -> None:
        """Store the new counts of some files, in a transaction that other processes wait for."""
        change = _no_change()
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")
            for path, usage in usages.items():
                _add_change(change, self._saved(path), usage)
                database.execute("DELETE FROM files WHERE path = ?", [os.fsencode(path)])
                if path in self._versions:
                    row = os.fsencode(path), self._versions[path], msgpack.encode(usage)
                    database.execute("INSERT INTO files VALUES (?, ?, ?)", row)
            rows = ((word, *(each[word] for each in change)) for word in set[str]().union(*change))
            database.executemany(_ADD_USES, rows)

    def _saved(self, path: str) -> Usage:
        query = "SELECT usage FROM files WHERE path = ?"
        row = self._database.execute(query, [os.fsencode(path)]).fetchone()
        return msgpack.decode(row[0], type=Usage) if row else _NOTHING

    def _look_up(self, word: str) -> Uses:
        query = "SELECT prose, code, names FROM words WHERE word = ?"
        stored = self._database.execute(query, [word]).fetchone() or Uses()
        return Uses(*(n + change[word] for n, change in zip(stored, self._unsaved, strict=True)))


def _usage(document: Document) -> Usage:
    """Count a file's words. Of a program that no markup reads, only the names can be told."""
    if document.markup or is_usually_checked(document.real_path or ""):
        return prose_of(document.text, document.markup).usage
    return Usage({}, {}, names_in(document.text))


def _no_change() -> list[Counter[str]]:
    return [Counter() for _ in Usage._fields]


def _add_change(change: list[Counter[str]], old: Usage, new: Usage) -> None:
    for total, before, after in zip(change, old, new, strict=True):
        total.subtract(before)
        total.update(after)


def _stamp(version: object) -> str:
    """Describe a file's version. Another installation might count its words differently."""
    return f"{version} {installation_key()}"
