"""The report as one page of HTML that needs no network."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

import jinja2
from plotly.offline import get_plotlyjs

from rescorer.correction.alignment import WORD
from rescorer.experiment import tables
from rescorer.experiment.analysis import SIGNIFICANT, Report

_PIECE = re.compile(rf"\s*(?:{WORD.pattern})")


def page(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rescorer.experiment"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("report.html").render(
        report=report,
        tables=tables,
        table=tables.results(report, 1),
        plots=[_plots(report, task) for task in report["tasks"].values()],
        differences=differences,
        significant=SIGNIFICANT,
        plotly=get_plotlyjs(),
    )


def differences(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Yield a word diff of two texts, as runs of words with their HTML tags.

    The tag is `del` for words only in `before`, `ins` for words only in `after`, and otherwise
    `span`.
    """
    old, new = (_PIECE.findall(f" {text}") for text in (before, after))
    for kind, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        runs = [("span", old[i:j])] if kind == "equal" else [("del", old[i:j]), ("ins", new[k:m])]
        yield from ((tag, "".join(words)) for tag, words in runs if words)


def _plots(report: Report, task: Report) -> Report:
    """Collect the data that the page plots for one task's main metric."""
    metric, about = next(iter(task["metrics"].items()))

    def perplexities(name: str) -> dict[str, float]:
        texts = report["models"][name]["texts"].items()
        return {t: f["perplexity"] for t, f in texts if f.get("perplexity", 1e300) < 1e300}

    return {
        "label": about["label"],
        "baseline": task["baseline"] and task["baseline"][metric]["value"],
        "models": [
            {
                "name": name,
                "comparable": report["models"][name]["group"] == 1,
                "perplexities": perplexities(name),
                "curve": result["curve"],
                **result["metrics"][metric],
            }
            for name, result in task["models"].items()
        ],
    }
