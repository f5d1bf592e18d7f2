"""`rescorer check` beside codespell and typos on whole repositories: their typos, and the time.

Set CLONES to the folder of clones that the scorer takes.
"""

import os
import shutil
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import fit_slips
from harness import Setup, run, setup, table
from rescorer.io.cache import cache_folder

BIN = Path(sys.executable).parent
OURS, CODESPELL, TYPOS = (
    [str(BIN / "rescorer"), "check"],
    [str(BIN / "codespell")],
    [str(BIN / "typos")],
)
KINDS = "document", "comment", "string", "identifier"
WITH_WEIGHTS = """
import pathlib, sys
from rescorer.__main__ import main
from rescorer_plugins.spelling.checking import slips
slips.WEIGHTS = pathlib.Path(sys.argv.pop(1))
main("check")
"""


def accuracy(bench: Setup) -> None:
    """Each repository is checked with weights that were fitted on the others."""
    examples, tallies = [*fit_slips.examples(bench)], defaultdict[str, Counter[str]](Counter)
    data = bench.data / "repositories/typos.tsv", Path(os.environ["CLONES"]).resolve()
    for name, rows in fit_slips.typos(bench).items():
        weights = bench.scratch.resolve() / "held-out.json"
        fit_slips.save(fit_slips.fitted([e for e in examples if e.repository != name]), weights)
        ours = [sys.executable, "-c", WITH_WEIGHTS, str(weights)]
        sizes = Counter(f"flagged_{row['kind']}" for row in rows) + Counter(flagged=len(rows))
        for checker, command in {"rescorer": ours, "codespell": CODESPELL, "typos": TYPOS}.items():
            figures = fit_slips.scorer(bench).score(*data, command, name, checker == "rescorer")
            tallies[checker].update(
                {key: round(figures[key] * n / 100) for key, n in sizes.items()}
            )
            tallies[checker].update(other=figures["other_findings"])
        tallies["all"].update(sizes)
    keys, sizes = ["flagged", *(f"flagged_{kind}" for kind in KINDS)], tallies.pop("all")
    table(
        ["Checker", "Typos flagged, %", *(f"{kind.title()}s" for kind in KINDS), "Other findings"],
        [
            [checker, *(f"{100 * tally[key] / sizes[key]:.1f}" for key in keys), tally["other"]]
            for checker, tally in tallies.items()
        ],
    )


def forget_projects() -> None:
    """Keep the models and the compiled code."""
    (cache_folder() / "checked.sqlite").unlink(missing_ok=True)
    shutil.rmtree(cache_folder() / "projects", ignore_errors=True)


def cpu_seconds(bench: Setup, command: list[str], roots: list[Path]) -> float:
    before = fit_slips.scorer(bench).cpu_seconds()
    for root in roots:
        subprocess.run([*command, "."], cwd=root, capture_output=True)
    return fit_slips.scorer(bench).cpu_seconds() - before


def speed(bench: Setup) -> None:
    roots = [fit_slips.checkout(bench, rows) for rows in fit_slips.typos(bench).values()]
    commands = {
        "codespell": CODESPELL,
        "typos": TYPOS,
        "rescorer, never seen": OURS,
        "rescorer, second run": OURS,
    }
    run("rescorer", "prepare")
    times = defaultdict(list)
    for _ in range(bench.runs):
        forget_projects()
        for name, command in commands.items():
            times[name].append(cpu_seconds(bench, command, roots))
    medians = {name: statistics.median(each) for name, each in times.items()}
    table(
        ["The nine repositories", "CPU seconds", "Ratio to codespell"],
        [(name, f"{t:.1f}", f"{t / medians['codespell']:.1f}") for name, t in medians.items()],
    )


def growth(bench: Setup) -> None:
    """All nine as one repository have about ten times the text of ecto."""
    roots = [fit_slips.checkout(bench, rows) for rows in fit_slips.typos(bench).values()]
    shutil.rmtree(large := bench.scratch.resolve() / "all", ignore_errors=True)
    run("git", "init", large)
    for root in roots:
        shutil.copytree(root, large / root.name, symlinks=True, ignore=lambda *_: [".git"])
    rows = []
    for root in (next(root for root in roots if root.name.endswith("ecto")), large):
        times, peak = [], 0
        for _ in range(bench.runs):
            forget_projects()
            before = fit_slips.scorer(bench).cpu_seconds()
            peak = max(peak, run(*OURS, "--fail-on", "never", root).peak_bytes)
            times.append(fit_slips.scorer(bench).cpu_seconds() - before)
        files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
        size = sum(len(data) for path in files if b"\0" not in (data := path.read_bytes()))
        rows.append([f"{size / 1e6:.1f}", f"{statistics.median(times):.1f}", f"{peak / 1e6:.0f}"])
    table(["MB of text", "CPU seconds", "Peak memory, MB"], rows)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        os.environ.setdefault("RESCORER_CACHE", str(bench.scratch / "cache"))
        for part in (accuracy, speed, growth):
            if bench.wants(part.__name__):
                part(bench)
