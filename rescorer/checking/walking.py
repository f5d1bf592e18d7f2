"""Finds the files to check, with git's patterns."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rescorer.checking.documents import is_usually_checked
from rescorer.checking.settings import CheckSettings
from rescorer.errors import RescorerError
from rescorer.io.streams import is_standard, reading
from rescorer.runtime.notes import log

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_SKIPPED_FOLDERS = {".git", ".hg", ".svn", ".ipynb_checkpoints", "node_modules"}
Rules = list[tuple[str, "GitIgnoreSpec"]]


class FoundFile(NamedTuple):
    path: str
    real_path: str | None
    """The absolute path with no links in it, or None for standard input."""
    settings: CheckSettings


class Walker:
    """Finds the files to check, each with the settings that `settings_of` gives its folder."""

    def __init__(
        self, settings_of: Callable[[Path], CheckSettings], skipping_unreadable: bool = False
    ) -> None:
        self._settings_of = cache(lambda folder: settings_of(Path(folder)))
        self._skipping_unreadable = skipping_unreadable
        self._real_folder = cache(os.path.realpath)
        self.left_out = 0
        """The number of files that `include` does not cover."""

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
            files = self._walk(name, _rules_above(Path(name).resolve())) if is_folder else [name]
            for path in files:
                folder, own_name = os.path.split(path)
                settings = self._settings_of(folder)
                place = os.path.join(self._real_folder(folder), own_name)
                real_path = os.path.realpath(place) if os.path.islink(place) else place
                if (only_included or is_folder) and not is_included(place, settings):
                    self.left_out += 1
                elif real_path not in seen and not is_excluded(place, settings):
                    seen.add(real_path)
                    yield FoundFile(path, real_path, settings)

    def _walk(self, folder: str, rules: Rules) -> Iterator[str]:
        real = self._real_folder(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            rules = rules + _rules_of(real)
        except OSError as error:
            if self._skipping_unreadable:
                return
            raise RescorerError(f"{folder}: {error.strerror}. Add it to `exclude`.") from error
        for entry in entries:
            path = entry.name if folder == os.curdir else entry.path
            if os.path.isfile(path) if entry.is_symlink() else entry.is_file():
                if not (rules and _is_ignored(os.path.join(real, entry.name), rules)):
                    yield path
            elif _is_own_folder(entry):
                place = os.path.join(real, entry.name, "")
                if not (_is_ignored(place, rules) or is_excluded(place, self._settings_of(folder))):
                    yield from self._walk(path, rules)


def is_included(place: str, settings: CheckSettings) -> bool:
    if settings.include is None:
        return is_usually_checked(place)
    return _matches(settings.include, settings.root, place)


def is_excluded(place: str, settings: CheckSettings) -> bool:
    """Say whether the settings exclude an absolute path, which ends in a slash for a folder."""
    if settings.exclude and _matches(settings.exclude, settings.root, place):
        return True
    return any(_matches(each.skipped, each.folder, place) for each in settings.borrowed)


def _is_own_folder(entry: os.DirEntry[str]) -> bool:
    """Say whether to enter a path: links, dependencies and version control are skipped."""
    if not entry.is_dir(follow_symlinks=False) or entry.name in _SKIPPED_FOLDERS:
        return False
    return not os.path.exists(os.path.join(entry.path, "pyvenv.cfg"))


def _relative(place: str, folder: str) -> str:
    """Write a path as git's patterns expect it. One outside the folder has only its own name."""
    if not place.startswith(prefix := os.path.join(folder, "")):
        prefix = os.path.join(os.path.dirname(place.rstrip(os.sep)), "")
    return place.removeprefix(prefix).replace(os.sep, "/")


@cache
def _spec(patterns: tuple[str, ...], any_case: bool = False) -> "GitIgnoreSpec":
    """Compile patterns. Like git, skip any pattern that is not valid."""
    from pathspec import GitIgnoreSpec

    def is_valid(pattern: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([pattern])
        except ValueError:
            log.warning("The pattern %r is not valid, and matches nothing.", pattern)
            return False
        return True

    return GitIgnoreSpec.from_lines(p.lower() if any_case else p for p in patterns if is_valid(p))


def _matches(patterns: tuple[str, ...], root: Path | None, place: str) -> bool:
    """Say whether a path matches patterns of some settings, ignoring letter case."""
    name = _relative(place, str(root or os.getcwd())).lower()
    return bool(patterns) and _spec(patterns, any_case=True).match_file(name)


def _rules_of(folder: str) -> Rules:
    """Read the ignore files that are in one folder."""
    rules = []
    for name in (".git/info/exclude", ".gitignore"):
        if os.path.isfile(path := os.path.join(folder, name)):
            with reading(path) as stream:
                lines = stream.read().decode("utf-8-sig", "surrogateescape").splitlines()
            if patterns := tuple(line for line in lines if line and line[0] != "#"):
                rules.append((folder, _spec(patterns)))
    return rules


def _rules_above(folder: Path) -> Rules:
    """Collect the ignore rules of a folder's ancestors, from the top of its repository down.

    Outside a repository, the working folder counts as the top.
    """
    above = [folder, *folder.parents]
    top = next((each for each in above if (each / ".git").exists()), Path.cwd())
    inside = [each for each in reversed(above[1:]) if each.is_relative_to(top)]
    rules = [rule for each in inside for rule in _rules_of(str(each))]
    # A folder that is named is wanted, even if git ignores it.
    return [] if _is_ignored(os.path.join(folder, ""), rules) else rules


def _is_ignored(place: str, rules: Rules) -> bool:
    """Say whether git ignores a path. The deepest ignore file with a matching pattern decides."""
    verdicts = (spec.check_file(_relative(place, folder)).include for folder, spec in rules[::-1])
    return next((verdict for verdict in verdicts if verdict is not None), False)
