"""The series as one page of HTML that needs no network, with a chart that names each line."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import jinja2

from rescorer.io.axes import Axis
from rescorer_plugins.trends.series import Trends

# The plot is as wide as the window allows, so places across it are in thousandths. Heights are
# in pixels.
_WIDTH, _HEIGHT = 1000, 374
_LABEL_HEIGHT, _WIDEST_LABEL, _COLOURS, _MOST_DOTS = 17, 32, 10, 40
_MOST_LINES = _HEIGHT // _LABEL_HEIGHT

Point = tuple[float, float]


class Line(NamedTuple):
    phrase: str
    label: str
    """What stands beside the line's number. The legend has the whole phrase."""
    label_y: float
    style: str
    runs: list[list[Point]]
    """The points of each run of years that have text."""
    dots: list[Point]


def page(trends: Trends) -> str:
    values: Mapping[str, Mapping[int, float]] = trends.per_million or trends.counts
    drawn, unit = dict([*values.items()][:_MOST_LINES]), trends.unit()
    years = [*next(iter(values.values()))]
    margin = 0 if len(years) > 1 else 1
    highest = max(value for series in drawn.values() for value in series.values())
    x = Axis("Year", years[0] - margin, years[-1] + margin, False, 0, _WIDTH)
    y = Axis(unit, 0, 1.05 * highest or 1, False, _HEIGHT, 0)
    # Each label stands as near to the end of its line as the others allow.
    label_ys = _apart([y.position(series[years[-1]]) for series in drawn.values()])
    labels, lines = _labels([*drawn]), []
    for n, (phrase, series) in enumerate(drawn.items()):
        runs = [[(x.position(at), y.position(series[at])) for at in run] for run in _runs(years)]
        dots = [point for run in runs if len(years) < _MOST_DOTS or len(run) == 1 for point in run]
        style = f"c{n % _COLOURS}" + " dashed" * (n // _COLOURS % 2)
        lines.append(Line(phrase, labels[n], label_ys[n], style, runs, dots))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rescorer_plugins.trends"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["percent"] = lambda place: f"{100 * place / _WIDTH:.2f}%"
    return environment.get_template("trends.html").render(
        width=_WIDTH,
        height=_HEIGHT,
        trends=trends,
        places={year: x.position(year) for year in years},
        unit=unit,
        lines=lines,
        # A year is written without a comma. A fraction of one is no year.
        x_ticks=[(place, text.replace(",", "")) for place, text in x.ticks() if "." not in text],
        y_ticks=y.ticks(),
    )


def _runs(years: Sequence[int]) -> list[list[int]]:
    """Group the years that follow one another without a gap."""
    groups = groupby(enumerate(years), lambda pair: pair[1] - pair[0])
    return [[year for _, year in group] for _, group in groups]


def _labels(phrases: Sequence[str]) -> list[str]:
    """Leave out the words that all the long phrases share. One that stays long gets no label."""
    long = [{*phrase.split()} for phrase in phrases if _width(phrase) > _WIDEST_LABEL]
    shared = set.intersection(*long) if long else set()

    def shortened(phrase: str) -> str:
        groups = groupby(phrase.split(), shared.__contains__)
        label = " ".join("…" if is_shared else " ".join(words) for is_shared, words in groups)
        return label if label != "…" and _width(label) <= _WIDEST_LABEL else ""

    return [phrase if _width(phrase) <= _WIDEST_LABEL else shortened(phrase) for phrase in phrases]


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _apart(places: Sequence[float]) -> list[float]:
    """Move labels down until none overlaps another, and then up until all are inside the chart."""
    order, moved = sorted(range(len(places)), key=places.__getitem__), [*places]
    for above, below in pairwise(order):
        moved[below] = max(moved[below], moved[above] + _LABEL_HEIGHT)
    lowest: float = _HEIGHT
    for n in reversed(order):
        moved[n] = min(moved[n], lowest)
        lowest = moved[n] - _LABEL_HEIGHT
    return moved
