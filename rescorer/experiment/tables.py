"""Builds a report's tables, and writes them as CSV, Markdown and LaTeX with their text escaped."""

import csv
import io
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from rescorer.experiment.analysis import SIGNIFICANCE_LEVEL, Report

FIRST_PASS, NO_MODEL, ORACLE = "(first pass)", "(no model)", "(oracle)"
LEGEND = (
    "* is a gain over no model, and † a loss, at p < 0.05 by the paired bootstrap. "
    "↑ means that higher is better, and ↓ lower."
)
_MARKS = {"gain": "*", "loss": "†", "": ""}
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "†": r"\dag{}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
# Each column that follows a text's perplexity has a heading, a key, a format and a scale.
_TEXT_COLUMNS = [
    ("unknown %", "oov_rate", ".2f", 100),
    ("without unknown", "perplexity_without_oov", ",.1f", 1),
    ("bits per character", "bits_per_character", ".3f", 1),
    ("seen in training", "seen_in_training", ",.0f", 1),
]
# The levels of detail of the results: for a terminal, for a document, and for a spreadsheet.
BRIEF, NORMAL, FULL = range(3)
_TEXT_COLUMNS_AT_LEVEL = {BRIEF: 1, NORMAL: 3, FULL: 4}


class Cell(NamedTuple):
    text: str = ""
    number: float | None = None
    """The exact value, if the cell is a figure. Its `text` is then rounded, and may have a mark."""
    detail: str = ""
    verdict: str = ""
    """`gain` or `loss`, if the figure differs significantly from that without the model."""


class Table(NamedTuple):
    heading: list[str]
    rows: list[list[Cell]]

    def alignment(self) -> str:
        """Return a character for each column: `>` if it has figures, and otherwise `<`."""
        columns = zip(*self.rows, strict=True) if self.rows else [()] * len(self.heading)
        return "".join(">" if any(c.number is not None for c in each) else "<" for each in columns)

    def texts(self) -> list[list[str]]:
        """Return the heading and the rows as strings, each on one line."""
        cells = [self.heading, *([cell.text for cell in row] for row in self.rows)]
        return [[" ".join(text.split()) for text in row] for row in cells]

    def csv(self) -> str:
        def safe(cell: Cell) -> str | float:
            if cell.number is not None:
                return cell.number
            # A leading apostrophe keeps a spreadsheet from running the text as a formula.
            return f"'{cell.text}" if re.match(r"\s*[=+\-@]", cell.text) else cell.text

        stream = io.StringIO()
        heading = [Cell(text) for text in self.heading]
        csv.writer(stream).writerows(map(safe, row) for row in (heading, *self.rows))
        return stream.getvalue()

    def markdown(self) -> str:
        rows = [[re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", t) for t in row] for row in self.texts()]
        rows.insert(1, ["---:" if side == ">" else "---" for side in self.alignment()])
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def latex(self) -> str:
        escapes = str.maketrans(_LATEX)
        rows = [" & ".join(t.translate(escapes) for t in row) + r" \\" for row in self.texts()]
        columns = self.alignment().translate(str.maketrans("<>", "lr"))
        start = rf"\begin{{tabular}}{{{columns}}}"
        return "\n".join(
            [start, r"\hline", rows[0], r"\hline", *rows[1:], r"\hline", "\\end{tabular}\n"]
        )


def _figure(value: float | None, form: str = ",.2f", scale: float = 1) -> Cell:
    if value is None:
        return Cell()
    value *= scale
    return Cell(format(value, form if value < 1e7 or form == ",.0f" else ".2e"), value)


def group_letter(report: Report, model: str) -> str:
    """Return the letter that a model shares with those whose perplexities are comparable.

    The letter is empty if all the perplexities are comparable, or if the model has none.
    """
    groups = {each["group"] for each in report["models"].values()} - {None}
    group = report["models"][model]["group"]
    if group is None or len(groups) < 2:
        return ""
    return chr(ord("a") + (group - 1) % 26) * math.ceil(group / 26)


def results(report: Report, level: int, gains: bool = True) -> Table:
    """Build the table of results, with a row for each model and more columns at each level.

    `NORMAL` has the `gains` in each task's first metric, the main figures for the first text, and
    then the other metrics.
    """
    columns = {"Model": [*map(Cell, (FIRST_PASS, NO_MODEL, *report["models"], ORACLE))]}
    columns |= _task_columns(report, level, gains, slice(1))
    for heading, cells in _model_columns(report, level):
        columns[heading] = [Cell(), Cell(), *cells, Cell()]
    if level != BRIEF:
        columns |= _task_columns(report, level, False, slice(1, None))
    rows = [[*row] for row in zip(*columns.values(), strict=True)]
    return Table([*columns], rows if report["tasks"] else rows[2:-1])


def _task_columns(
    report: Report, level: int, gains: bool, metrics: slice
) -> Iterator[tuple[str, list[Cell]]]:
    """Yield the tasks' headings and columns, with a cell for each row of the results."""
    failed = [False, False, *(bool(each["errors"]) for each in report["models"].values()), False]
    for name, task in report["tasks"].items():
        systems = [task["models"].get(model, {}).get("metrics") for model in report["models"]]
        systems = [task["baseline"], task["without_model"], *systems, task["oracle"]]
        for metric, about in [*task["metrics"].items()][metrics]:
            figures: list[Report] = [system[metric] if system else {} for system in systems]
            synthetic = " (synthetic)" if task["synthetic"] else ""
            heading = f"{name}{synthetic} {short(about['label'])}"
            if ":" in metric:  # The label alone does not show the metric's options.
                heading += f" ({metric})"
            cells = [
                _scored(figure) if figure else Cell("failed" if has_failed else "")
                for figure, has_failed in zip(figures, failed, strict=True)
            ]
            yield heading if level == FULL else heading + normalised(about) + _arrow(about), cells
            if level == FULL:
                yield from _details(heading, figures)
                yield f"{heading} normalisation", [Cell(about["normalisation"]) for _ in figures]
            elif level == NORMAL and gains:
                yield f"{name} gain", [Cell(gain_text(f), f.get("model_gain")) for f in figures]


def _details(heading: str, figures: list[Report]) -> Iterator[tuple[str, list[Cell]]]:
    """Yield the columns of a metric's interval, and of its gain with that gain's test."""

    def ends(name: str, key: str) -> Iterator[tuple[str, list[Cell]]]:
        for n, end in enumerate(("low", "high")):
            yield f"{name} {end}", [_figure(each.get(key, (None, None))[n]) for each in figures]

    yield from ends(heading, "interval")
    yield f"{heading} gain", [_figure(each.get("model_gain")) for each in figures]
    yield from ends(f"{heading} gain", "model_gain_interval")
    yield f"{heading} p", [_figure(each.get("model_p"), ".3f") for each in figures]


def gains(task: Report) -> Table:
    """Build the table of what each model adds to a task's first metric."""
    metric, about = next(iter(task["metrics"].items()))
    rows = []
    for name, result in task["models"].items():
        figure = result["metrics"][metric]
        gain = Cell(gain_text(figure), figure.get("model_gain"), verdict=verdict(figure))
        against_best = None if name == task["best"] else result["p_against_best"]
        tests = (_figure(p, ".3f") for p in (figure.get("model_p"), against_best))
        value = _scored(figure)._replace(detail="")
        rows.append([Cell(name), gain, value, _figure(figure.get("without_model")), *tests])
    label = short(about["label"]) + normalised(about) + _arrow(about)
    return Table(["Model", "Gain (95%)", label, "Without it", "p", "p against the best"], rows)


def disagreements(report: Report, guide: Report, text: str) -> Table:
    """Build the table of the pairs of models in which the lower perplexity does worse."""

    def named(model: str) -> Cell:
        perplexity = report["models"][model]["texts"][text]["perplexity"]
        return Cell(model, detail=f"perplexity {perplexity:,.1f}")

    rows = [
        [
            *map(named, (pair["lower_perplexity"], pair["better"])),
            _figure(pair["gain"])._replace(detail=_range(pair["gain_interval"])),
            _figure(pair["p"], ".3f"),
        ]
        for pair in guide["disagreements"]
    ]
    return Table(["Lower perplexity", "Better at the task", "Its gain", "p"], rows)


def normalised(about: Report) -> str:
    """Return what follows a metric's name in a heading, if its texts were normalised."""
    return "" if about["normalisation"] == "none" else f" ({about['normalisation']})"


def short(label: str) -> str:
    """Return a metric's label without its unit."""
    return label.partition(" (")[0]


def direction(about: Report) -> str:
    return f"{'higher' if about['higher_is_better'] else 'lower'} is better"


def _arrow(about: Report) -> str:
    return " ↑" if about["higher_is_better"] else " ↓"


def _range(interval: list[float]) -> str:
    return f"{interval[0]:z.2f} to {interval[1]:z.2f}"


def verdict(figure: Report) -> str:
    if figure.get("model_p", 1) >= SIGNIFICANCE_LEVEL:
        return ""
    return "gain" if figure["model_gain"] > 0 else "loss"


def gain_text(figure: Report) -> str:
    if "model_gain" not in figure:
        return ""
    return f"{figure['model_gain']:z.2f} ({_range(figure['model_gain_interval'])})"


def winners(task: Report) -> str:
    *others, last = task["tied"]
    if len(others) > 2:
        return f"A tie of {len(others) + 1} models."
    return f"A tie of {', '.join(others)} and {last}." if others else f"Best: {last}."


def _scored(figure: Report) -> Cell:
    text = f"{figure['value']:.2f}{_MARKS[verdict(figure)]}"
    return Cell(text, figure["value"], _range(figure["interval"]), verdict(figure))


def _model_columns(report: Report, level: int) -> Iterator[tuple[str, list[Cell]]]:
    """Yield the headings and columns for perplexity, size and speed, with a cell for each model."""
    models = report["models"]
    texts = [*report["texts"]]
    for text in texts if level == FULL else texts[:1]:
        figures = [model["texts"].get(text, {}) for model in models.values()]
        yield f"{text} perplexity", [_perplexity_cell(report, name, text) for name in models]
        prefix = f"{text} " if level == FULL else ""
        for heading, key, form, scale in _TEXT_COLUMNS[: _TEXT_COLUMNS_AT_LEVEL[level]]:
            yield prefix + heading, [_figure(each.get(key), form, scale) for each in figures]
    if level != BRIEF:
        yield "MB", [_figure(model.get("bytes"), ",.1f", 1e-6) for model in models.values()]
        speeds = [model.get("tokens_per_second") for model in models.values()]
        yield "tokens a second", [_figure(speed, ",.0f") for speed in speeds]
    if level == FULL:
        yield "n-grams", [_figure(model.get("ngrams"), ",.0f") for model in models.values()]
        yield "comparable group", [_figure(model["group"], ".0f") for model in models.values()]
        yield "signature", [Cell(model["signature"]) for model in models.values()]


def _perplexity_cell(report: Report, name: str, text: str) -> Cell:
    model = report["models"][name]
    if not model.get("tokens_per_second"):  # Every model that loaded has been timed.
        return Cell("failed")
    cell = _figure(model["texts"].get(text, {}).get("perplexity"), ",.1f")
    return cell._replace(text=f"{cell.text} {group_letter(report, name)}".strip())


def examples(report: Report) -> Table:
    """Build the table of the items that each task's best model improved and harmed most."""
    rows = [
        [*map(Cell, (name, task["best"], fate, each["before"], each["after"], each["reference"]))]
        for name, task in report["tasks"].items()
        if task["best"] is not None
        for fate, found in task["models"][task["best"]]["since_no_model"]["examples"].items()
        for each in found
    ]
    return Table(["Task", "Model", "Fate", "Before", "After", "Reference"], rows)


def finding(task: Report, text: str) -> str:
    """Say in a sentence or two how well perplexity on a text predicts accuracy on a task."""
    guide = task["guides"].get(text, {"models": []})
    if len(guide["models"]) < 2:
        return "Too few models have comparable perplexities to judge it as a guide."
    if not guide["pairs"]:
        return "The perplexities are too near each other to judge it as a guide."
    correlation = "" if guide["spearman"] is None else f"Rank correlation {guide['spearman']:.2f}. "
    if not guide["disagreeing"]:
        return (
            f"{correlation}In none of {guide['pairs']:,} pairs does the lower perplexity do worse."
        )
    return (
        f"{correlation}In {guide['disagreeing']:,} of {guide['pairs']:,} pairs the lower "
        f"perplexity does worse, and in {guide['significant'] or 'none'} of them significantly."
    )
