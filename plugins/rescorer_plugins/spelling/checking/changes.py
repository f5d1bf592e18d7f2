"""The lines that a branch has changed since a revision, for `--since`."""

import os
from collections import Counter
from functools import cache
from pathlib import Path

from rescorer.errors import RescorerError
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import Finding, line_of
from rescorer_plugins.spelling.checking.git import repository_of, run_git


class Changes:
    """Compares the working tree with the commit at which HEAD parted from a revision."""

    def __init__(self, revision: str) -> None:
        self._revision = revision
        self._top_of = cache(lambda folder: repository_of(Path(folder)))
        self._in_repository = cache(self._compare)

    def has_changed(self, real_path: str | None) -> bool:
        top, name = self._place(real_path)
        _, earlier_names, tracked = self._in_repository(top)
        return name in earlier_names or name not in tracked

    def new_findings(self, document: Document, findings: list[Finding]) -> list[Finding]:
        """Keep the findings in lines that the file did not have. A line may have moved."""
        top, name = self._place(document.real_path)
        base, earlier_names, _ = self._in_repository(top)
        if not (findings and (earlier := earlier_names.get(name))):
            return findings
        text = self._git(top, "cat-file", "blob", f"{base}:{earlier}")
        lines = text.decode(document.codec, "replace").removeprefix("\ufeff").split("\n")
        old = Counter(map(str.strip, lines))
        now = Counter(map(str.strip, document.text.removeprefix("\ufeff").split("\n")))

        def is_new(finding: Finding) -> bool:
            if finding.found_in == "file-name":
                return finding.original not in earlier.rpartition("/")[2]
            line = line_of(document.text, finding).strip()
            return now[line] > old[line]

        return [*filter(is_new, findings)]

    def _place(self, real_path: str | None) -> tuple[Path, str]:
        if not (real_path and (top := self._top_of(os.path.dirname(real_path)))):  # noqa: PTH120
            raise RescorerError(
                f"{real_path or 'Standard input'} is in no git repository. Leave out --since."
            )
        return top, Path(real_path).relative_to(top).as_posix()

    def _compare(self, top: Path) -> tuple[str, dict[str, str | None], set[str]]:
        """Return the base commit, each changed file's name in it if any, and the tracked files."""
        found = run_git(top, "merge-base", "--end-of-options", self._revision, "HEAD")
        if found.returncode:
            raise RescorerError(
                f"{top}: git finds no commit that HEAD shares with {self._revision}. Check the "
                "name. In a shallow clone, as CI makes, fetch the history first."
            )
        base, earlier_names = found.stdout.decode().strip(), dict[str, str | None]()
        options = "-z", "--name-status", "--find-renames", "--no-ext-diff", "--ignore-submodules"
        fields = iter(self._names(top, "diff", *options, base, "--"))
        for status in fields:
            earlier = next(fields)
            name = next(fields) if status[0] in "RC" else earlier
            earlier_names[name] = None if status == "A" else earlier
        return base, earlier_names, {*self._names(top, "ls-files", "-z")}

    def _names(self, top: Path, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(top, *arguments)).split("\0")[:-1]

    def _git(self, top: Path, *arguments: str) -> bytes:
        if (run := run_git(top, *arguments)).returncode:
            said = " ".join(os.fsdecode(run.stderr).split())
            raise RescorerError(f"{top}: git fails ({said}). Repair that, or leave out --since.")
        return run.stdout
