"""The plots of one task: its metric against perplexity, and against the model's weight."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from rescorer.experiment.analysis import Report
from rescorer.experiment.tables import direction, normalised, short
from rescorer.io.axes import Axis
from rescorer.io.charts import Series, chart


def against_perplexity(report: Report, task: Report, text: str) -> Markup:
    metric, series, perplexities = next(iter(task["metrics"])), [], []
    for number, (name, model) in enumerate(report["models"].items(), 1):
        perplexity = model["texts"].get(text, {}).get("perplexity", math.inf)
        if name in task["models"] and 0 < perplexity < 1e100:
            figure = task["models"][name]["metrics"][metric]
            point, style = (perplexity, figure["value"]), "" if model["group"] == 1 else "hollow"
            series.append(Series(name, number, [[point]], tuple(figure["interval"]), style=style))
            perplexities.append(perplexity)
    footnote = "Bars are 95% intervals."
    if any(each.style == "hollow" for each in series):
        footnote += " Hollow: another vocabulary."
    x = Axis.around(f"Perplexity on {text} (lower is better)", perplexities, logarithmic=True)
    return chart(series, x, _metric_axis(task, series), levels=_levels(task), footnote=footnote)


def against_weight(report: Report, task: Report) -> Markup | None:
    series = [
        Series(name, number, [curve])
        for number, name in enumerate(report["models"], 1)
        if (curve := task["models"].get(name, {}).get("curve"))
    ]
    if not series:
        return None
    multiples = [multiple for each in series for multiple, _ in each.runs[0]]
    x = Axis.around("The model's weight, as a multiple of that used", multiples)
    return chart(series, x, _metric_axis(task, series), levels=_levels(task))


def _levels(task: Report) -> dict[str, float]:
    figures = task["without_model"] or task["baseline"]
    return {"no model": figures[next(iter(task["metrics"]))]["value"]} if figures else {}


def _metric_axis(task: Report, series: Sequence[Series]) -> Axis:
    metric, values = next(iter(task["metrics"].values())), [*_levels(task).values()]
    for each in series:
        values += [*(value for _, value in each.runs[0]), *(each.interval or ())]
    return Axis.around(
        f"{short(metric['label'])}{normalised(metric)} ({direction(metric)})", values
    )
