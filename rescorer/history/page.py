"""The series as one page of HTML that needs no network, with a chart that names each line."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import jinja2

from rescorer.history.series import Trends
from rescorer.io.axes import Axis

WIDTH, HEIGHT = 900, 440
LEFT, RIGHT, TOP, BOTTOM = 70, 700, 16, 390
_LABEL_HEIGHT, _LONGEST_LABEL, _COLOURS = 17, 24, 10
_MOST_LINES = (BOTTOM - TOP) // _LABEL_HEIGHT


class Line(NamedTuple):
    phrase: str
    label: str
    label_y: float
    colour: int
    is_dashed: bool
    points: list[tuple[float, float]]


def page(trends: Trends) -> str:
    values: Mapping[str, Mapping[int, float]] = trends.per_million or trends.counts
    drawn, unit = dict([*values.items()][:_MOST_LINES]), trends.unit()
    years = [*next(iter(values.values()))]
    margin = 0 if len(years) > 1 else 1
    highest = max(value for series in drawn.values() for value in series.values())
    x = Axis("Year", years[0] - margin, years[-1] + margin, False, LEFT, RIGHT)
    y = Axis(unit, 0, 1.05 * highest or 1, False, BOTTOM, TOP)
    # Each label stands as near to the end of its line as the others allow.
    label_ys = _apart([y.position(series[years[-1]]) for series in drawn.values()])
    lines = [
        Line(
            phrase,
            phrase if len(phrase) <= _LONGEST_LABEL else phrase[: _LONGEST_LABEL - 1] + "…",
            label_ys[n],
            n % _COLOURS,
            bool(n // _COLOURS % 2),
            [(x.position(year), y.position(value)) for year, value in series.items()],
        )
        for n, (phrase, series) in enumerate(drawn.items())
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rescorer.history"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    # A year is written without a comma, and a fraction of one is no year.
    x_ticks = [(place, text.replace(",", "")) for place, text in x.ticks() if "." not in text]
    box = {"width": WIDTH, "height": HEIGHT, "left": LEFT, "right": RIGHT}
    return environment.get_template("trends.html").render(
        box | {"top": TOP, "bottom": BOTTOM},
        trends=trends,
        years=years,
        unit=unit,
        lines=lines,
        x_ticks=x_ticks,
        y_ticks=y.ticks(),
    )


def _apart(places: Sequence[float]) -> list[float]:
    """Move labels down until none overlaps another, and then up until all are inside the chart."""
    order, moved = sorted(range(len(places)), key=places.__getitem__), [*places]
    for above, below in pairwise(order):
        moved[below] = max(moved[below], moved[above] + _LABEL_HEIGHT)
    lowest: float = BOTTOM
    for n in reversed(order):
        moved[n] = min(moved[n], lowest)
        lowest = moved[n] - _LABEL_HEIGHT
    return moved
