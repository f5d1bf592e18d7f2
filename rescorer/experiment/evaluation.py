"""Runs an experiment, and writes its folder."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path

from markupsafe import Markup

from rescorer.errors import RescorerError, check_type
from rescorer.experiment import plots, tables
from rescorer.experiment.analysis import Report, analyse
from rescorer.experiment.config_file import ConfigFile
from rescorer.experiment.page import Plots, page
from rescorer.experiment.running import Experiment, Run
from rescorer.io.json_text import as_json
from rescorer.io.streams import FilePath, writing
from rescorer.runtime.executor import open_executor
from rescorer.runtime.overwriting import announce_outputs, guarded, unguarded

_SMALL_BYTES = 1 << 19
_PREDICTIONS = "reference-*.txt", "source.txt", "baseline.txt", "no-model.txt", "models/*.txt"
_RECORD = "steps/predictions.txt"  # This lists the predictions that the last run wrote.


@guarded()
def evaluate(config: FilePath, output: FilePath, *, cluster: str | None = None) -> Report:
    """Run the experiment of a config.yaml, and return the report that it writes into `output`."""
    for path in (config, output):
        check_type("evaluate", path, str | os.PathLike, "the paths of a config and of a folder")
    folder = Path(output)
    experiment = Experiment(file := ConfigFile(config), folder / "steps")
    announce_outputs({*_replaced_files(experiment, folder)})
    _make_folder(folder / "steps")
    with open_executor(cluster) as executor:
        executor.reload(experiment, partial(_for_worker, config, folder / "steps"))
        runs = experiment.prepared().run(executor, _are_small(file.named))
    if not any(run.profile for run in runs.values()):
        raise RescorerError("Every model failed. See the notes above.")
    report = analyse(experiment, runs)
    _write_predictions(experiment, runs, report, folder)
    results, examples = tables.results(report, tables.NORMAL), tables.examples(report)
    for name, table in {
        "results": results,
        "examples": examples,
    }.items():
        _write(folder / f"{name}.md", table.markdown())
        _write(folder / f"{name}.tex", table.latex())
    _write(folder / "results.csv", tables.results(report, tables.FULL).csv())
    _write(folder / "examples.csv", examples.csv())
    _write(folder / "report.json", as_json(report, indent=1))
    _write(folder / "report.html", page(report, runs, _write_plots(report, folder)))
    return report


def _are_small(paths: set[Path]) -> bool:
    size = sum(path.stat().st_size for path in paths if path.is_file())
    return size < _SMALL_BYTES and not any(path.is_dir() for path in paths)


def _replaced_files(experiment: Experiment, folder: Path) -> Iterator[Path]:
    """Yield the files in the output folder that a run may overwrite or delete."""
    for name, suffix in product(("results", "examples"), ("md", "tex", "csv")):
        yield folder / f"{name}.{suffix}"
    yield from (folder / name for name in ("report.json", "report.html", _RECORD))
    yield from _earlier_predictions(folder)
    yield from (folder / "plots").glob("*.svg")
    for safe, pattern in product(_file_names(experiment.tasks).values(), _PREDICTIONS):
        yield from (folder / "predictions" / safe).glob(pattern)


def _for_worker(config: FilePath, steps: Path) -> Experiment:
    """Rebuild the experiment in a cluster's worker, which must see the same folder of steps."""
    if not steps.is_dir():
        raise RescorerError(f"{steps}: no such folder.")
    return Experiment(ConfigFile(config), steps).prepared()


def _write_predictions(
    experiment: Experiment, runs: Mapping[str, Run], report: Report, folder: Path
) -> None:
    """Write each system's outputs to a file, an item a line, and add the paths to the report."""
    names, written = _file_names(runs), list[Path]()
    for name, safe in _file_names(experiment.tasks).items():
        task, place = experiment.tasks[name], Path("predictions", safe)
        _make_folder(folder / place / "models")
        references = [task.references[n] for n in task.tested]
        files = {
            place / f"reference-{k + 1}.txt": [each[min(k, len(each) - 1)] for each in references]
            for k in range(max(map(len, references)))
        }
        if sources := task.sources():
            files[place / "source.txt"] = [sources[n] for n in task.tested]
        baselines = experiment.baselines(task)
        for stem, outputs in (
            ("baseline", baselines.baseline),
            ("no-model", baselines.without_model),
        ):
            if outputs:
                files[place / f"{stem}.txt"] = outputs.texts
        for model, result in report["tasks"][name]["models"].items():
            path = place / f"models/{names[model]}.txt"
            files[path] = runs[model].tasks[name].outputs.texts
            result["predictions"] = path.as_posix()
        for path, lines in files.items():
            _write(folder / path, "".join(" ".join(line.splitlines()) + "\n" for line in lines))
        written += files
    for stale in _earlier_predictions(folder) - {folder / path for path in written}:
        stale.unlink()
    _write(folder / _RECORD, "".join(f"{path}\n" for path in written))


def _write_plots(report: Report, folder: Path) -> Plots:
    _make_folder(folder / "plots")
    written: dict[str, dict[str | None, tuple[str, Markup]]] = {}
    for name, safe in _file_names(report["tasks"]).items():
        task = report["tasks"][name]
        charts: dict[str | None, tuple[str, Markup | None]] = {
            text: (f"{safe}-perplexity-{part}.svg", plots.against_perplexity(report, task, text))
            for text, part in _file_names(task["guides"]).items()
        }
        charts[None] = f"{safe}-weight.svg", plots.against_weight(report, task)
        written[name] = {key: (file, svg) for key, (file, svg) in charts.items() if svg}
        for file, drawing in written[name].values():
            _write(folder / "plots" / file, drawing)
    return written


def _earlier_predictions(folder: Path) -> set[Path]:
    """Return the predictions that the last run wrote into the folder, and no other files."""
    record = folder / _RECORD
    with unguarded():
        names = record.read_text("utf-8", "replace").splitlines() if record.is_file() else []
    return {folder / name for name in names} & {*(folder / "predictions").rglob("*.txt")}


def _file_names(names: Iterable[str]) -> dict[str, str]:
    """Map each name to a file name that is safe on any system, and distinct even ignoring case."""
    found: dict[str, str] = {}
    for name in names:
        safe = re.sub(r"[^\w=-]+", "_", name).encode()[:100].decode(errors="ignore").lower() or "_"
        found[name] = safe if safe not in found.values() else f"{safe}.{len(found)}"
    return found


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RescorerError(f"{path}: {error.strerror}. Name a writable folder with -o.") from error


def _write(path: Path, text: str) -> None:
    with writing(path) as stream:
        stream.write(text.encode(errors="replace"))
