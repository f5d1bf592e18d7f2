"""Lists the files of a folder that git does not ignore."""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from rescorer.io.streams import reading
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.patterns import GitPatterns, git_patterns

# A repository's own configuration may name a program to run: a monitor of the file system, or
# a transport that fetches what a partial clone lacks.
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_LITERAL_PATHSPECS": "1"}
_LIST = "ls-files -z --cached --others --exclude-standard --"
Rules = list[tuple[str, GitPatterns]]


def repository_of(folder: Path) -> Path | None:
    """Return the top of the working tree that an absolute path is in."""
    return next((each for each in (folder, *folder.parents) if is_repository(each)), None)


def is_repository(folder: Path | str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def run_git(top: Path, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
    """Run a command in a repository. If git cannot be run, that is a failure like any other."""
    # A hook's variables, such as GIT_DIR and GIT_INDEX_FILE, may be about another repository.
    kept = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k.startswith("GIT_CONFIG")}
    environment = kept | _ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(top.parent)}
    command = ["git", "-C", str(top), "-c", "core.fsmonitor=", "--work-tree=.", *arguments]
    try:
        return subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, b"", f"It cannot be run: {error}".encode())


def listed_by_git(folder: Path) -> list[str]:
    """Ask git for a folder's paths, relative to it. There are none if git cannot be asked.

    A path may also be that of a file that was deleted, or of another repository.
    """
    if not (top := repository_of(folder)):
        return []
    inside = folder.relative_to(top).as_posix()
    run = run_git(top, *_LIST.split(), inside)
    said = " ".join(os.fsdecode(run.stderr).split())
    if run.returncode:
        log.warning("%s: git lists no files, so .gitignore alone decides. %s", top, said)
        return []
    if said:
        log.warning("%s: git says: %s", top, said)
    paths = {path.rstrip("/") for path in os.fsdecode(run.stdout).split("\0") if path}
    names = sorted(path.split("/")[len(folder.parts) - len(top.parts) :] for path in paths)
    return [os.path.join(*each) for each in names if each]


def listed_without_git(
    folder: Path, enters: Callable[[str], bool], unreadable: Callable[[str, OSError], None]
) -> Iterator[str]:
    """Yield the paths that no ignore file matches, from the subfolders that `enters` accepts."""
    start, waiting = os.path.join(folder, ""), [("", True, _rules_above(folder))]
    while waiting:
        path, is_folder, rules = waiting.pop()
        if not is_folder or (path and is_repository(start + path)):
            yield path
        elif not path or enters(path):
            try:
                with os.scandir(start + path) as entries:
                    found = [(each.name, each.is_dir(follow_symlinks=False)) for each in entries]
            except OSError as error:
                unreadable(path, error)
                continue
            rules = rules + _rules_of(start + path)
            for name, is_folder in sorted(found, reverse=True):
                inner = os.path.join(path, name)
                if not _is_ignored(start + inner + (os.sep if is_folder else ""), rules):
                    waiting.append((inner, is_folder, rules))


def _rules_of(folder: Path | str) -> Rules:
    """Read the ignore files that are in one folder."""
    rules = []
    for name in (".git/info/exclude", ".gitignore"):
        if os.path.isfile(path := os.path.join(folder, name)):
            with reading(path) as stream:
                text = stream.read().decode("utf-8-sig", "surrogateescape")
            lines = tuple(text.replace("\r\n", "\n").split("\n"))
            rules.append((os.path.join(folder, ""), git_patterns(lines)))
    return rules


def _rules_above(folder: Path) -> Rules:
    """Collect the ignore rules of a folder's ancestors, from the top of its repository down.

    Outside a repository, the working folder counts as the top.
    """
    top, rules = repository_of(folder) or Path.cwd(), Rules()
    for each in reversed([folder, *folder.parents]):
        if _is_ignored(os.path.join(each, ""), rules):
            rules = []  # A folder that is named is wanted, even if git ignores it.
        if each != folder and each.is_relative_to(top):
            rules += _rules_of(each)
    return rules


def _is_ignored(place: str, rules: Rules) -> bool:
    """Say whether git ignores a path. The deepest ignore file with a matching pattern decides."""
    for folder, patterns in reversed(rules):
        if (verdict := patterns.verdict(place[len(folder) :].replace(os.sep, "/"))) is not None:
            return verdict
    return False
