"""Commands for experiments."""

from pathlib import Path
from textwrap import indent
from typing import Annotated

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.io.json_text import as_json
from rescorer.io.streams import writing
from rescorer.plugins.registry import registry
from rescorer.runtime.overwriting import announce_outputs
from rescorer.text.columns import as_table

Config = Annotated[str, Argument(metavar="CONFIG", help="The experiment's file.")]


def evaluate(
    config: Config = "config.yaml",
    output: Annotated[
        str, Option("--output", "-o", metavar="FOLDER", help="Where the report goes.")
    ] = "out",
    json: options.Json = False,
    cluster: options.Cluster = None,
) -> None:
    """Compare models by perplexity and by accuracy on tasks, and write a report."""
    from rescorer.experiment import tables

    report = rescorer.evaluate(config, output, cluster=cluster)
    if json:
        console.write(as_json(report))
        return
    table = tables.results(report, tables.BRIEF)
    lines = [as_table(table.texts(), table.alignment()).rstrip()]
    lines += [tables.LEGEND, ""] if report["tasks"] else [""]
    for name, task in report["tasks"].items():
        if task["best"] is not None:
            figure = next(iter(task["models"][task["best"]]["metrics"].values()))
            lines.append(f"{name}: {tables.winners(task)}")
            if gain := tables.gain_text(figure):
                lines[-1] += f" Gain over no model: {gain}."
        lines.append(f"{name}: {tables.finding(task, next(iter(task['guides']), ''))}")
    lines += [*report["notes"], "", f"The report is {Path(output, 'report.html')}", ""]
    console.write("\n".join(lines))


def init(config: Config = "config.yaml") -> None:
    """Write a commented config for `evaluate` to start from, and its JSON Schema beside it."""
    from importlib.resources import files

    from rescorer.experiment.config import schema

    if Path(config).exists():
        raise RescorerError(f"{config}: the file exists, so it is left alone. Name another.")
    schema_file = Path(config).absolute().with_name("config.schema.json")
    announce_outputs([config, schema_file])
    with writing(config) as stream:
        stream.write((files("rescorer.experiment") / "templates/config.yaml").read_bytes())
        for _, application in registry().load_all("application"):
            stream.write(indent(application.sample_task, "  ").encode())
    if config != "-":
        with writing(schema_file) as stream:
            stream.write(as_json(schema(), indent=1).encode())
        console.tell(f"Put your own files into {config}, and run: rescorer evaluate {config}")
