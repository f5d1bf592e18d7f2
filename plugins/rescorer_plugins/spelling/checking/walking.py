"""Finds the files to check."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from rescorer.errors import RescorerError
from rescorer.io.streams import is_standard
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.documents import PassedOver
from rescorer_plugins.spelling.checking.git import (
    is_repository,
    listed_by_git,
    listed_without_git,
    repository_of,
)
from rescorer_plugins.spelling.checking.passing_over import reason_by_path
from rescorer_plugins.spelling.checking.patterns import git_patterns
from rescorer_plugins.spelling.checking.settings import CheckSettings

_SKIPPED_FOLDERS = {".git", ".hg", ".svn", ".ipynb_checkpoints", "node_modules"}


class FoundFile(NamedTuple):
    path: str
    real_path: str | None
    """The absolute path with no links in it, or None for standard input."""
    settings: CheckSettings
    is_named: bool = True
    """Whether the user named the file itself, and not a folder or a hook's list that it is in."""


class Walker:
    """Finds the files to check, each with the settings that `settings_of` gives its folder."""

    def __init__(
        self, settings_of: Callable[[Path], CheckSettings], skipping_unreadable: bool = False
    ) -> None:
        self._settings_of = cache(lambda folder: settings_of(Path(folder)))
        self._skipping_unreadable = skipping_unreadable
        self._real_folder = cache(os.path.realpath)
        self.passed_over: list[PassedOver] = []

    def files(self, names: Iterable[str], only_included: bool = False) -> Iterator[FoundFile]:
        """Yield each file at or under these paths once.

        A file that is named directly is checked even if git ignores it. Such a file must match
        `include` only if `only_included` is true.
        """
        seen = set()
        for name in names:
            if is_standard(name):
                yield FoundFile(name, None, self._settings_of(""))
                continue
            if not os.path.exists(name):
                raise RescorerError(f"{name}: no such file or folder. Check the path.")
            name, is_folder = str(Path(name)), os.path.isdir(name)
            if not is_folder and ".git" in Path(name).parts:
                # Git gives a hook its message there. No pattern of the project is meant for that.
                yield FoundFile(name, os.path.realpath(name), self._settings_of(""))
                continue
            for path in self._walk(name) if is_folder else [name]:
                folder, own_name = os.path.split(path)
                settings = self._settings_of(folder)
                place = os.path.join(self._real_folder(folder), own_name)
                real_path = os.path.realpath(place) if os.path.islink(place) else place
                is_named = not (only_included or is_folder)
                if real_path in seen:
                    continue
                if self._is_excluded(place, real_path, settings):
                    self.passed_over.append(PassedOver(path, "excluded"))
                elif not is_named and (reason := _reason_to_pass_over(place, settings)):
                    self.passed_over.append(PassedOver(path, reason))
                else:
                    seen.add(real_path)
                    yield FoundFile(path, real_path, settings, is_named)

    def _is_excluded(self, place: str, real_path: str, settings: CheckSettings) -> bool:
        """Say whether a file is excluded, under its own name or the one that it links to."""
        if is_excluded(place, settings):
            return True
        return place != real_path and is_excluded(
            real_path, self._settings_of(os.path.dirname(real_path))
        )

    def _walk(self, named: str) -> Iterator[str]:
        """Yield the files that git lists in a folder."""
        real = self._real_folder(named)
        start = "" if named == os.curdir else os.path.join(named, "")

        @cache
        def enters(folder: str) -> bool:
            above, place = os.path.dirname(folder), os.path.join(real, folder)
            if above and not enters(above):
                return False
            settings = self._settings_of(start + above)
            return _is_own_folder(place) and not is_excluded(place + os.sep, settings)

        def unreadable(folder: str, error: OSError) -> None:
            if not self._skipping_unreadable:
                name = start + folder or named
                raise RescorerError(f"{name}: {error.strerror}. Add it to `exclude`.") from error

        # Git lists nothing in a folder that it ignores, but one that is named is wanted.
        for name in listed_by_git(Path(real)) or listed_without_git(Path(real), enters, unreadable):
            path, folder = start + name, os.path.dirname(name)
            if folder and not enters(folder):
                continue
            if os.path.isfile(path):
                yield os.path.join(os.curdir, path) if is_standard(path) else path
            elif is_repository(path) and enters(name):
                if not repository_of(Path(real)):
                    yield from self._walk(path)
                elif not self._skipping_unreadable:
                    log.warning("%s is another repository. Name it to have it checked.", path)


def _reason_to_pass_over(place: str, settings: CheckSettings) -> str | None:
    if place in _word_lists(settings):
        return "a list of words"
    if settings.include is None:
        return reason_by_path(_relative(place, settings.project), settings.project)
    is_included = git_patterns(settings.include, any_case=True).includes
    return None if is_included(_relative(place, settings.root)) else "not covered by `include`"


@lru_cache(16)
def _word_lists(settings: CheckSettings) -> set[str]:
    borrowed = (path for each in settings.borrowed for path in each.word_files)
    own = *settings.dictionaries, settings.confusions
    return {os.path.realpath(path) for path in (*own, *borrowed) if path}


def is_excluded(place: str, settings: CheckSettings) -> bool:
    """Say whether the settings exclude an absolute path, which ends in a slash for a folder."""
    own = settings.exclude and git_patterns(settings.exclude, any_case=True)
    if own and own.excludes(_relative(place, settings.root)):
        return True
    if (given := settings.also_excluded) and git_patterns(given, any_case=True).excludes(
        _relative(place, None)
    ):
        return True
    return any(each.skips(place) for each in settings.borrowed)


def _is_own_folder(place: str) -> bool:
    """Say whether to enter a folder: links, dependencies and version control are skipped."""
    if os.path.basename(place) in _SKIPPED_FOLDERS or os.path.islink(place):
        return False
    return not os.path.exists(os.path.join(place, "pyvenv.cfg"))


def _relative(place: str, root: Path | None) -> str:
    """Write a path as git's patterns expect it. One outside the root has only its own name."""
    if not place.startswith(prefix := os.path.join(root or os.getcwd(), "")):
        prefix = os.path.join(os.path.dirname(place.rstrip(os.sep)), "")
    return place.removeprefix(prefix).replace(os.sep, "/")
