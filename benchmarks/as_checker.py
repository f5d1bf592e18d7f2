"""Gives other checkers the interface of `rescorer check` that score_docs.py calls.

Usage: as_checker.py CHECKER --format json [--fix] FILE...

CHECKER is codespell, typos, or a folder with weights for each project that were fitted without it.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BIN = Path(sys.executable).parent
WITH_WEIGHTS = """
import pathlib, sys
from rescorer.__main__ import main
from rescorer_plugins.spelling.checking import judging
from rescorer_plugins.languages.en import technical
technical.WEIGHTS, judging.WEIGHTS = (pathlib.Path(sys.argv.pop(1)) for _ in range(2))
main()
"""
Findings = Iterator[dict[str, Any]]


def output(*command: object) -> str:
    return subprocess.run([*map(str, command)], stdout=subprocess.PIPE, text=True).stdout


def finding(file: str, column: int, word: str, fixes: list[str]) -> dict[str, Any]:
    """Both peers make an edit if they know just one."""
    level = "confident" if len(fixes) == 1 else "non-word"
    return {"file": file, "column": column, "end_column": column + len(word), "level": level}


def codespell(files: list[str], fixing: bool) -> Findings:
    for line in output(BIN / "codespell", *["--write-changes"] * fixing, *files).splitlines():
        if found := re.fullmatch(r"(.*):(\d+): (\S+) ==> (.*)", line):
            file, number, word, fixes = found.groups()
            text = Path(file).read_text().split("\n")[int(number) - 1]
            place = re.search(rf"\b{re.escape(word)}(?!\w)", text)
            yield finding(file, 1 + (place.start() if place else 0), word, fixes.split(","))


def typos(files: list[str], fixing: bool) -> Findings:
    lines = output(BIN / "typos", "--format", "json", *["--write-changes"] * fixing, *files)
    for typo in map(json.loads, lines.splitlines()):
        if typo["type"] == "typo" and "line_num" in typo:
            line = Path(typo["path"]).read_bytes().split(b"\n")[typo["line_num"] - 1]
            column = 1 + len(line[: typo["byte_offset"]].decode(errors="replace"))
            yield finding(typo["path"], column, typo["typo"], typo["corrections"])


def held_out(folder: Path, files: list[str], fixing: bool) -> Findings:
    by_project = defaultdict(list)
    for file in files:
        by_project[next(p.name for p in Path(file).parents if (p / ".git").exists())].append(file)
    for project, own in by_project.items():
        weights = (folder / f"{project}-{kind}.json" for kind in ("domain", "evidence"))
        options = "check", "--format", "json", *["--fix"] * fixing
        yield from json.loads(output(sys.executable, "-c", WITH_WEIGHTS, *weights, *options, *own))[
            "findings"
        ]


if __name__ == "__main__":
    checker, _, _, *rest = sys.argv[1:]
    names, fix = [name for name in rest if name != "--fix"], "--fix" in rest
    peer = {"codespell": codespell, "typos": typos}.get(checker)
    found = peer(names, fix) if peer else held_out(Path(checker), names, fix)
    print(json.dumps({"findings": [*found]}))
