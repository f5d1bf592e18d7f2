"""Commands with empty caches and with full ones, beside those of an earlier commit."""

import os
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from shutil import rmtree
from unittest.mock import patch

from harness import RELEASE, ROOT, Setup, import_path, medians, run, setup, table

RESCORE = "rescore examples/nbest.jsonl --tune examples/dev.jsonl -o {}/out.jsonl"
JOBS = {
    "`train`": ["train examples/sentences.txt -o {}/my.rlm --order 3"],
    "`rescore`": [RESCORE],
    "`check README.md`": ["check README.md"],
    "The demo": [RESCORE, "evaluate config.yaml -o {}/report"],
}


def run_job(commands: list[str], source: Path, own: Path) -> None:
    variables = {
        "PYTHONPATH": import_path(source),
        "RESCORER_CACHE": str(own / "cache"),
        "NUMBA_CACHE_DIR": str(own / "compiled"),
    }
    with chdir(source), patch.dict(os.environ, variables):
        for command in commands:
            run("python", "-P", "-m", "rescorer", *(w.format(own) for w in command.split()))


def seconds_of(bench: Setup, commands: list[str]) -> dict[str, float]:
    """Time each version with empty caches, and then with those that it has just filled."""
    tasks: dict[str, Callable[[], None]] = {}
    folders = {}
    for version, source in {"before": bench.released_source(), "now": ROOT}.items():
        for state in ("cold", "warm"):
            own = folders[f"{state} {version}"] = bench.scratch / f"first-{version}"
            tasks[f"{state} {version}"] = partial(run_job, commands, source, own)

    def prepare(name: str) -> None:
        """Forget the results of the last run in any case, so that the work is done again."""
        own = folders[name]
        rmtree(own if name.startswith("cold") else own / "report", ignore_errors=True)
        (own / "cache/checked.sqlite").unlink(missing_ok=True)
        own.mkdir(exist_ok=True)

    return medians(tasks, bench.runs, prepare)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        rows = []
        for job in filter(bench.wants, JOBS):
            old_cold, old_warm, cold, warm = seconds_of(bench, JOBS[job]).values()
            figures = old_cold, old_warm, cold, warm, cold / warm, cold / old_cold
            rows.append([job, *(f"{figure:.2f}" for figure in figures)])
        before = [f"{state} at {RELEASE}" for state in ("Cold", "Warm")]
        table(["Job", *before, "Cold", "Warm", "Cold over warm", f"Cold over {RELEASE}"], rows)
