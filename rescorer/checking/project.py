"""What the files of a project say about words. It is kept in the cache, and updated by file."""

import hashlib
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from rescorer.checking.documents import Document, read_document
from rescorer.checking.prose import Usage, prose_of
from rescorer.checking.settings import CheckSettings, find_settings
from rescorer.checking.walking import Walker
from rescorer.errors import RescorerError
from rescorer.io.cache import cache_folder, remove_if_unused
from rescorer.io.streams import version_of
from rescorer.plugins.installation import installation_key
from rescorer.runtime import understudy
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

# A larger file is most often generated. Of a larger project, only the first files are read.
_LARGEST_FILE, _MOST_BYTES = 1 << 20, 100 << 20
_COMMONEST, _FILES_AT_ONCE = 1000, 500
_TABLES = """
    CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, version, usage);
    CREATE TABLE IF NOT EXISTS words (word PRIMARY KEY, prose, code) WITHOUT ROWID;
"""
_ADD_USES = """
    INSERT INTO words VALUES (?, ?, ?)
    ON CONFLICT (word) DO UPDATE SET prose = prose + excluded.prose, code = code + excluded.code
"""
_NOTHING = Usage({}, {})


class Uses(NamedTuple):
    """How often a word occurs."""

    prose: int = 0
    code: int = 0


def uses_in(document: Document) -> Callable[[str], Uses]:
    """Count the words of a document that belongs to no project."""
    prose, code = prose_of(document.text, document.markup).usage
    return lambda word: Uses(prose.get(word, 0), code.get(word, 0))


class Project:
    """The counts of the words in a folder's files. One thread at a time may use it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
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

    def uses_for(self, document: Document) -> Callable[[str], Uses]:
        """Count the project's words, with a document's text in the place of its saved file."""
        path = document.real_path or ""
        if document.version and self._versions.get(path) == _stamp(document.version):
            return self.uses
        own, saved = uses_in(document), self._saved(path)

        def uses(word: str) -> Uses:
            total, added = self.uses(word), own(word)
            prose = total.prose + added.prose - saved.prose.get(word, 0)
            return Uses(prose, total.code + added.code - saved.code.get(word, 0))

        return uses

    def close(self) -> None:
        self._database.close()

    def _files(self, settings: CheckSettings) -> Iterator[tuple[str, str]]:
        """Yield the path and version of each file to learn from, whatever `include` says."""
        every_kind, room = replace(settings, include=None), _MOST_BYTES
        for file in Walker(lambda _: every_kind, skipping_unreadable=True).files([str(self._root)]):
            version = version_of(file.path)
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
            document = read_document(path, path, encoding) if path in self._versions else None
            return prose_of(document.text, document.markup).usage if document else _NOTHING
        except RescorerError:
            return _NOTHING

    def _replace(self, usages: dict[str, Usage]) -> None:
        """Store the new counts of some files, in a transaction that other processes wait for."""
        prose, code = Counter[str](), Counter[str]()
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")
            for path, usage in usages.items():
                for total, old, new in zip((prose, code), self._saved(path), usage, strict=True):
                    total.subtract(old)
                    total.update(new)
                database.execute("DELETE FROM files WHERE path = ?", [os.fsencode(path)])
                if path in self._versions:
                    row = os.fsencode(path), self._versions[path], msgpack.encode(usage)
                    database.execute("INSERT INTO files VALUES (?, ?, ?)", row)
            words: Iterable[str] = prose.keys() | code.keys()
            database.executemany(_ADD_USES, [(word, prose[word], code[word]) for word in words])

    def _saved(self, path: str) -> Usage:
        query = "SELECT usage FROM files WHERE path = ?"
        row = self._database.execute(query, [os.fsencode(path)]).fetchone()
        return msgpack.decode(row[0], type=Usage) if row else _NOTHING

    def _look_up(self, word: str) -> Uses:
        query = "SELECT prose, code FROM words WHERE word = ?"
        return Uses(*self._database.execute(query, [word]).fetchone() or ())


def _stamp(version: object) -> str:
    """Describe a file's version. Another installation might count its words differently."""
    return f"{version} {installation_key()}"
