"""A report's tables, and those as CSV, Markdown and LaTeX, in which text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from rescorer.experiment.analysis import SIGNIFICANT, Report

BASELINE, ORACLE = "(no model)", "(oracle)"
LEGEND = "* differs from no model at p < 0.05, by the paired bootstrap."
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


class Cell(NamedTuple):
    text: str = ""
    number: float | None = None
    """Given if the cell is a figure, whose text is then rounded and may have a mark."""
    detail: str = ""


class Table(NamedTuple):
    heading: list[str]
    rows: list[list[Cell]]

    def alignment(self) -> str:
        columns = zip(*self.rows, strict=True) if self.rows else [()] * len(self.heading)
        return "".join(">" if any(c.number is not None for c in each) else "<" for each in columns)

    def texts(self) -> list[list[str]]:
        cells = [self.heading, *([cell.text for cell in row] for row in self.rows)]
        return [[" ".join(text.split()) for text in row] for row in cells]

    def csv(self) -> str:
        def safe(cell: Cell) -> str | float:
            if cell.number is not None:
                return cell.number
            return "'" * bool(re.match(r"\s*[=+\-@]", cell.text)) + cell.text

        stream = io.StringIO()
        csv.writer(stream).writerows(map(safe, r) for r in ([*map(Cell, self.heading)], *self.rows))
        return stream.getvalue()

    def markdown(self) -> str:
        rows = [[re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", t) for t in row] for row in self.texts()]
        rows.insert(1, ["---:" if side == ">" else "---" for side in self.alignment()])
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def latex(self) -> str:
        escapes = str.maketrans(_LATEX)
        rows = [" & ".join(t.translate(escapes) for t in row) + r" \\" for row in self.texts()]
        start = rf"\begin{{tabular}}{{{self.alignment().translate(str.maketrans('<>', 'lr'))}}}"
        return "\n".join(
            [start, r"\hline", rows[0], r"\hline", *rows[1:], r"\hline", "\\end{tabular}\n"]
        )


def _figure(value: float | None, form: str = ",.2f", scale: float = 1) -> Cell:
    if value is None:
        return Cell()
    value *= scale
    return Cell(format(value, form if value < 1e7 or form == ",.0f" else ".2e"), value)


def group_letter(report: Report, model: str) -> str:
    """Where perplexities do not all compare, a mark for those that do."""
    groups = {each["group"] for each in report["models"].values()} - {None}
    group = report["models"][model]["group"]
    if group is None or len(groups) < 2:
        return ""
    return chr(ord("a") + (group - 1) % 26) * math.ceil(group / 26)


def results(report: Report, level: int) -> Table:
    """Level 0 fits a terminal, 1 has every figure of the first text and metrics, and 2 has all."""
    columns = {"Model": [Cell(name) for name in (BASELINE, *report["models"], ORACLE)]}
    for heading, cells in _task_columns(report, level):
        columns[heading] = cells
    for heading, cells in _model_columns(report, level):
        columns[heading] = [Cell(), *cells, Cell()]
    rows = [[*row] for row in zip(*columns.values(), strict=True)]
    return Table([*columns], rows if report["tasks"] else rows[1:-1])


def _task_columns(report: Report, level: int) -> Iterator[tuple[str, list[Cell]]]:
    for name, task in report["tasks"].items():
        systems = [task["models"].get(model, {}).get("metrics") for model in report["models"]]
        systems = [task["baseline"], *systems, task["oracle"]]
        failed = [False, *(bool(model["errors"]) for model in report["models"].values()), False]
        for metric, about in [*task["metrics"].items()][: None if level > 1 else 1]:
            figures = [system and system[metric] for system in systems]
            heading = f"{name}{' (synthetic)' * task['synthetic']} {short(about['label'])}"
            heading += f" ({metric})" * (":" in metric)
            yield (
                heading,
                [
                    _scored(f) if f else Cell("failed" * x)
                    for f, x in zip(figures, failed, strict=True)
                ],
            )
            for side, end in enumerate(("low", "high") if level > 1 else ()):
                yield f"{heading} {end}", [_figure(f and f["interval"][side]) for f in figures]
            if level > 1:
                yield f"{heading} p", [_figure(f and f.get("p"), ".3f") for f in figures]


def short(label: str) -> str:
    """A metric's label without its unit."""
    return label.partition(" (")[0]


def _scored(figure: Report) -> Cell:
    mark = "*" * (figure.get("p", 1) < SIGNIFICANT)
    detail = "{:.2f} to {:.2f}".format(*figure["interval"])
    return Cell(f"{figure['value']:.2f}{mark}", figure["value"], detail)


def _model_columns(report: Report, level: int) -> Iterator[tuple[str, list[Cell]]]:
    models = report["models"]
    for text in [*report["texts"]][: None if level > 1 else 1]:
        figures = [model["texts"].get(text, {}) for model in models.values()]
        cells = [_figure(each.get("perplexity"), ",.1f") for each in figures]
        yield (
            f"{text} perplexity",
            [
                cell._replace(text=f"{cell.text} {group_letter(report, name)}".strip())
                if model.get("tokens_per_second")
                else Cell("failed")
                for cell, (name, model) in zip(cells, models.items(), strict=True)
            ],
        )
        prefix = f"{text} " * (level > 1)
        for heading, key, form, scale in [
            ("unknown %", "oov_rate", ".2f", 100),
            ("without unknown", "perplexity_without_oov", ",.1f", 1),
            ("bits per character", "bits_per_character", ".3f", 1),
            ("seen in training", "seen_in_training", ",.0f", 1),
        ][: (1, 3, 4)[level]]:
            yield prefix + heading, [_figure(each.get(key), form, scale) for each in figures]
    if level:
        yield "MB", [_figure(model.get("bytes"), ",.1f", 1e-6) for model in models.values()]
        speeds = [model.get("tokens_per_second") for model in models.values()]
        yield "tokens a second", [_figure(speed, ",.0f") for speed in speeds]
    if level > 1:
        yield "n-grams", [_figure(model.get("ngrams"), ",.0f") for model in models.values()]
        yield "comparable group", [_figure(model["group"], ".0f") for model in models.values()]
        yield "signature", [Cell(model["signature"]) for model in models.values()]


def examples(report: Report) -> Table:
    """What the best model of each task fixed and broke most."""
    rows = [
        [*map(Cell, (name, task["best"], fate, each["before"], each["after"], each["reference"]))]
        for name, task in report["tasks"].items()
        if task["best"] is not None
        for fate, found in task["models"][task["best"]]["examples"].items()
        for each in found
    ]
    return Table(["Task", "Model", "Fate", "Before", "After", "Reference"], rows)


def finding(task: Report, text: str) -> str:
    """What perplexity on a text says of a task, in a sentence or two."""
    guide = task["guides"].get(text, {"models": []})
    if len(guide["models"]) < 2:
        return "Too few models have comparable perplexities to judge it as a guide."
    correlation = "" if guide["spearman"] is None else f"Rank correlation {guide['spearman']:.2f}. "
    return (
        f"{correlation}In {guide['disagreeing']:,} of {guide['pairs']:,} pairs the lower "
        f"perplexity does worse, and in {guide['significant']:,} significantly so."
    )
