"""The series as one page of HTML that needs no network, with a chart that names each line."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby

from rescorer.io.axes import Axis
from rescorer.io.charts import BADGE_HEIGHT, Series, chart
from rescorer.io.pages import render
from rescorer.text.columns import display_width
from rescorer_plugins.trends.series import Trends

_MOST_LINES, _WIDEST_LABEL, _COLOURS, _MOST_DOTS = 22, 32, 10, 39
_LEAST_HEIGHT = 374


class _YearAxis(Axis):
    def ticks(self) -> list[tuple[float, str]]:
        """Write years without a comma, and leave out the ticks between two years."""
        return [(at, text.replace(",", "")) for at, text in super().ticks() if "." not in text]


def page(trends: Trends) -> str:
    values: Mapping[str, Mapping[int, float]] = trends.per_million or trends.counts
    phrases, years = [*values][:_MOST_LINES], [*next(iter(values.values()))]
    lines = []
    for n, (phrase, label) in enumerate(zip(phrases, _labels(phrases), strict=True)):
        runs = [[(year, values[phrase][year]) for year in run] for run in _runs(years)]
        style = f"c{n % _COLOURS} {'dashed' if n // _COLOURS == 1 else 'solid'}"
        lines.append(Series(phrase, n + 1, runs, label=label, style=style))
    margin = 0 if len(years) > 1 else 1
    x = _YearAxis("Year", years[0] - margin, years[-1] + margin)
    y = Axis(trends.unit(), 0, 1.05 * max(max(values[p].values()) for p in phrases) or 1)
    height = max(_LEAST_HEIGHT, BADGE_HEIGHT * len(lines))
    drawn = partial(chart, x=x, y=y, plot_height=height, in_margin=True, most_dots=_MOST_DOTS)
    # The page shows the drawing that suits the window, so that its words stay near their size.
    unlabelled = [line._replace(label="") for line in lines]
    charts = drawn(unlabelled, width=380), drawn(lines, width=760), drawn(lines, width=1024)
    shown = {"trends": trends, "years": years, "x": x, "lines": lines, "charts": charts}
    return render("rescorer_plugins.trends", "trends.html", **shown)


def _runs(years: Sequence[int]) -> list[list[int]]:
    """Group the years that follow one another without a gap."""
    groups = groupby(enumerate(years), lambda pair: pair[1] - pair[0])
    return [[year for _, year in group] for _, group in groups]


def _labels(phrases: Sequence[str]) -> list[str]:
    """Leave out the words that all the long phrases share. One that stays long gets no label."""
    long = [{*phrase.split()} for phrase in phrases if not _fits(phrase)]
    shared = set.intersection(*long) if long else set()

    def shortened(phrase: str) -> str:
        groups = groupby(phrase.split(), shared.__contains__)
        label = " ".join("…" if is_shared else " ".join(words) for is_shared, words in groups)
        return label if label != "…" and _fits(label) else ""

    return [phrase if _fits(phrase) else shortened(phrase) for phrase in phrases]


def _fits(label: str) -> bool:
    return display_width(label) <= _WIDEST_LABEL
