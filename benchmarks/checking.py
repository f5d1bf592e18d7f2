"""`rescorer check` beside codespell and typos: on typos that people committed, and for speed."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import fit_checking
from harness import Setup, medians, run, setup, table
from rescorer.io.cache import cache_folder

ADAPTER = sys.executable, str(Path(__file__).with_name("as_checker.py"))
BIN = Path(sys.executable).parent
FIGURES = {
    "flagged": "Typos flagged, %",
    "fixed_rightly": "Fixed rightly",
    "fixed_wrongly": "Fixed wrongly",
    "clean_findings_per_10000_words": "Findings in 10,000 clean words",
    "clean_confident_per_10000_words": "Of those, confident",
}
SMALL_FILES = 2_000


def accuracy(bench: Setup) -> None:
    (folds := bench.scratch / "folds").mkdir(exist_ok=True)
    projects = [*fit_checking.corpora(bench)]
    for project in projects:
        weights = fit_checking.fitted([other for other in projects if other is not project])
        paths = (folds / f"{project.folder.name}-{kind}.json" for kind in ("domain", "evidence"))
        fit_checking.save(weights, *paths)
    checkers: dict[str, list[object]] = {
        "rescorer, each project held out": [*ADAPTER, folds],
        "rescorer, as it is shipped": [BIN / "rescorer", "check"],
        "codespell": [*ADAPTER, "codespell"],
        "typos": [*ADAPTER, "typos"],
    }
    scorer, rows = bench.data.resolve().parent / "tools/score_docs.py", []
    for name, command in checkers.items():
        figures = json.loads(run("python", scorer, bench.data / "docs", *command).output)
        rows.append([name, *(figures[key] for key in FIGURES)])
    table(["Checker", *FIGURES.values()], rows)


def repositories(bench: Setup, name: str) -> Path:
    shutil.rmtree(root := bench.scratch / name, ignore_errors=True)
    shutil.copytree(bench.data / "docs/clean", root, copy_function=shutil.copyfile)
    for folder in (root, *filter(Path.is_dir, root.rglob("*"))):
        folder.chmod(0o755)
    for project in root.iterdir():
        run("git", "init", project)
    return root


def checking(*command: object) -> Callable[[], object]:
    program, *arguments = map(str, command)
    return partial(subprocess.run, [BIN / program, *arguments], capture_output=True)


def afresh(task: Callable[[], object]) -> Callable[[], object]:
    """Make a task forget the files that it has seen, and keep the models and compiled code."""

    def forgetful() -> None:
        (cache_folder() / "checked.sqlite").unlink(missing_ok=True)
        shutil.rmtree(cache_folder() / "projects", ignore_errors=True)
        task()

    return forgetful


def timed(bench: Setup, heading: str, tasks: dict[str, Callable[[], object]]) -> None:
    """Print the time of each task, and its ratio to that of the first."""
    for task in tasks.values():
        task()
    seconds = medians(tasks, bench.runs)
    first = next(iter(seconds.values()))
    table(
        [heading, "Seconds", "Ratio"],
        [(n, f"{t:.2f}", f"{t / first:.1f}") for n, t in seconds.items()],
    )


def speed(bench: Setup) -> None:
    root = repositories(bench, "clean")
    ours, readme = checking("rescorer", "check", root), root / "cobra/README.md"

    def after_an_edit() -> None:
        readme.write_text(readme.read_text() + "\nOne more line.\n")
        ours()

    tasks = {
        "codespell": checking("codespell", root),
        "typos": checking("typos", root),
        "rescorer, files never seen": afresh(ours),
        "rescorer, one file changed": after_an_edit,
        "rescorer, no file changed": ours,
    }
    timed(bench, "The clean files", tasks)

    pairs = (bench.data / "docs/typos.tsv").read_text().splitlines()
    sentences = islice(cycle(pair.split("\t")[1] for pair in pairs), 3 * SMALL_FILES)
    texts = [f"{n}. {' '.join(islice(sentences, 3))}\n" for n in range(SMALL_FILES)]
    layouts = {"One file": ["\n".join(texts)], f"{SMALL_FILES:,} files": texts}
    commands = {}
    for name, contents in layouts.items():
        shutil.rmtree(folder := bench.scratch / name, ignore_errors=True)
        run("git", "init", folder)
        for n, content in enumerate(contents):
            (folder / f"{n}.md").write_text(content)
        commands[name] = checking("rescorer", "check", folder)
    timed(bench, "Never seen", {name: afresh(task) for name, task in commands.items()})
    timed(bench, "Unchanged", dict(commands))


if __name__ == "__main__":
    with setup(__doc__) as bench:
        os.environ.setdefault("RESCORER_CACHE", str(bench.scratch / "cache"))
        for part in (accuracy, speed):
            if bench.wants(part.__name__):
                part(bench)
