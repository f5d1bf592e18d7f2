"""Finds the files to check, with git's patterns."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from rescorer.checking.settings import CheckSettings
from rescorer.errors import RescorerError
from rescorer.io.streams import is_standard, reading
from rescorer.runtime.notes import log

_SKIPPED_FOLDERS = {".git", ".hg", ".svn", "node_modules"}
Rules = list[tuple[Path, GitIgnoreSpec]]


class Walker:
    """Finds the files to check, each with the settings that `settings_of` gives its folder."""

    def __init__(self, settings_of: Callable[[Path], CheckSettings]) -> None:
        self._settings_of = cache(settings_of)
        self.left_out = 0
        """The number of files that `include` does not cover."""

    def files(
        self, names: Iterable[str], only_included: bool
    ) -> Iterator[tuple[str, CheckSettings]]:
        """Yield each file at or under these paths once, with its settings.

        A file that is named directly is checked even if git ignores it. Such a file must match
        `include` only if `only_included` is true.
        """
        seen = set()
        for name in names:
            if is_standard(name):
                yield name, self._settings_of(Path())
                continue
            if not os.path.exists(name):  # noqa: PTH110
                raise RescorerError(f"{name}: no such file or folder. Check the path.")
            path = Path(name)
            for file in self._walk(path, _rules_above(path.resolve())) if path.is_dir() else [path]:
                settings = self._settings_of(file.parent)
                must_be_included = only_included or file != path
                if must_be_included and not _matches(settings.include, settings, file):
                    self.left_out += 1
                elif file.resolve() not in seen and not is_excluded(file, settings):
                    seen.add(file.resolve())
                    yield str(file), settings

    def _walk(self, folder: Path, rules: Rules) -> Iterator[Path]:
        real, settings = folder.resolve(), self._settings_of(folder)
        rules = rules + _rules_of(real)
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            raise RescorerError(f"{folder}: {error.strerror}. Add it to `exclude`.") from error
        for path in paths:
            if _is_ignored(real / path.name, rules):
                continue
            if path.is_file():
                yield path
            elif _is_own_folder(path) and not is_excluded(path, settings):
                yield from self._walk(path, rules)


def is_excluded(path: Path, settings: CheckSettings) -> bool:
    return bool(settings.exclude) and _matches(settings.exclude, settings, path)


def _is_own_folder(path: Path) -> bool:
    """Say whether to enter a path: links, dependencies and version control are skipped."""
    if path.is_symlink() or not path.is_dir() or path.name in _SKIPPED_FOLDERS:
        return False
    return not os.path.exists(path / "pyvenv.cfg")  # noqa: PTH110


def _relative(path: Path, folder: Path) -> str:
    """Write a path as git's patterns expect it: relative, and with a slash after a folder."""
    return path.relative_to(folder).as_posix() + "/" * path.is_dir()


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    """Compile patterns. Like git, skip any pattern that is not valid."""

    def is_valid(pattern: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([pattern])
        except ValueError:
            log.warning("The pattern %r is not valid, and matches nothing.", pattern)
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, patterns))


def _matches(patterns: tuple[str, ...], settings: CheckSettings, path: Path) -> bool:
    """Say whether a path matches patterns of the settings, ignoring letter case."""
    path, root = path.parent.resolve() / path.name, settings.root or Path.cwd()
    name = _relative(path, root if path.is_relative_to(root) else path.parent)
    return _spec(tuple(map(str.lower, patterns))).match_file(name.lower())


def _rules_of(folder: Path) -> Rules:
    """Read the ignore files that are in one folder."""
    rules = []
    for path in filter(os.path.isfile, (folder / ".git/info/exclude", folder / ".gitignore")):
        with reading(path) as stream:
            lines = stream.read().decode("utf-8-sig", "surrogateescape").splitlines()
        rules.append((folder, _spec(tuple(lines))))
    return rules


def _rules_above(folder: Path) -> Rules:
    """Collect the ignore rules of a folder's ancestors, from the top of its repository down.

    Outside a repository, the working folder counts as the top.
    """
    above = [folder, *folder.parents]
    top = next((each for each in above if (each / ".git").exists()), Path.cwd())
    inside = [each for each in reversed(above[1:]) if each.is_relative_to(top)]
    rules = [rule for each in inside for rule in _rules_of(each)]
    # A folder that is named is wanted, even if git ignores it.
    return [] if _is_ignored(folder, rules) else rules


def _is_ignored(path: Path, rules: Rules) -> bool:
    """Say whether git ignores a path. The deepest ignore file with a matching pattern decides."""
    verdicts = (spec.check_file(_relative(path, folder)).include for folder, spec in rules[::-1])
    return next((verdict for verdict in verdicts if verdict is not None), False)
