"""Commands with empty caches and with full ones."""

import os
from contextlib import chdir
from functools import partial
from pathlib import Path
from shutil import rmtree
from unittest.mock import patch

from harness import ROOT, Setup, import_path, medians, run, setup, table

RESCORE = "rescore examples/nbest.jsonl --tune examples/dev.jsonl -o {}/out.jsonl"
JOBS = {
    "`train`": ["train examples/sentences.txt -o {}/my.rlm --order 3"],
    "`rescore`": [RESCORE],
    "`check README.md`": ["check README.md"],
    "The demo": [RESCORE, "evaluate config.yaml -o {}/report"],
}


def run_job(commands: list[str], own: Path) -> None:
    variables = {
        "PYTHONPATH": import_path(ROOT),
        "RESCORER_CACHE": str(own / "cache"),
        "NUMBA_CACHE_DIR": str(own / "compiled"),
    }
    with chdir(ROOT), patch.dict(os.environ, variables):
        for command in commands:
            run("python", "-P", "-m", "rescorer", *(w.format(own) for w in command.split()))


def seconds_of(bench: Setup, commands: list[str]) -> dict[str, float]:
    """Time a job with empty caches, and then with those that it has just filled."""
    own = bench.scratch / "first-run"

    def prepare(name: str) -> None:
        """Forget the results of the last run in any case, so that the work is done again."""
        rmtree(own if name == "cold" else own / "report", ignore_errors=True)
        (own / "cache/checked.sqlite").unlink(missing_ok=True)
        own.mkdir(exist_ok=True)

    job = partial(run_job, commands, own)
    return medians({"cold": job, "warm": job}, bench.runs, prepare)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        rows = []
        for job in filter(bench.wants, JOBS):
            cold, warm = seconds_of(bench, JOBS[job]).values()
            rows.append([job, *(f"{figure:.2f}" for figure in (cold, warm, cold / warm))])
        table(["Job", "Cold", "Warm", "Cold over warm"], rows)
