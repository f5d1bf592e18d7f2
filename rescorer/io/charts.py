"""Draws points and lines as SVG, for a page and for a paper alike.

Each series has a numbered badge, which a line joins to its last point. Badges move aside for each
other, so none is ever hidden.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from rescorer.io.axes import Axis
from rescorer.io.pages import render
from rescorer.text.columns import display_width

Point = tuple[float, float]

BADGE_HEIGHT = 19
_RADIUS, _TOP, _BELOW_PLOT, _KEY_ROW, _LETTER_WIDTH = 9, 16, 46, 22, 7.5
_NARROW_NAME, _LONGEST_NAME = 28, 62
_NOT_IN_XML = re.compile("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]")


class Series(NamedTuple):
    name: str
    number: int
    runs: Sequence[Sequence[Point]]
    """The points of each unbroken stretch of a line. A stretch of one point is drawn as a dot."""
    interval: Point | None = None
    """The ends of an error bar through the last point."""
    label: str = ""
    """Any text to write beside the badge."""
    style: str = ""
    """The CSS classes of the series. The class `hollow` also leaves the badge unfilled."""


def chart(
    series: Sequence[Series],
    x: Axis,
    y: Axis,
    *,
    width: int = 460,
    plot_height: int = 238,
    levels: Mapping[str, float] | None = None,
    most_dots: int = 1,
    in_margin: bool = False,
    footnote: str = "",
) -> Markup:
    """Draw a chart. `levels` are named horizontal lines.

    The badges stand beside their points, and a key names them. With `in_margin`, they stand to the
    right of the plot with their labels, and there is no key. A series has a dot on every point if
    it has at most `most_dots` points.
    """
    y = y._replace(start=_TOP + plot_height, end=_TOP)
    left = max(58, 28 + _text_width([text for _, text in y.ticks()]))
    right = 38 + _text_width([each.label for each in series]) if in_margin else 20
    x = x._replace(start=left, end=width - right)

    placed = [_placed(each, x, y) for each in series]
    ends = [each.runs[-1][-1] for each in placed]
    badges = _in_column(ends, x, y) if in_margin else _beside_points(ends, x, y, width)
    key_top = y.start + _BELOW_PLOT
    key = [] if in_margin else _key([each.name for each in series], key_top, width)
    key_rows = len({place[1] for place, _ in key})
    drawing = render(
        "rescorer.io",
        "chart.svg",
        series=placed,
        badges=badges,
        key=key,
        x=x,
        y=y,
        levels=levels or {},
        footnote=footnote,
        most_dots=most_dots,
        radius=_RADIUS,
        width=width,
        height=key_top + _KEY_ROW * (key_rows + bool(footnote)) + 8,
    )
    return Markup(_NOT_IN_XML.sub("\ufffd", drawing))


def _text_width(texts: Sequence[str]) -> int:
    return round(_LETTER_WIDTH * max(map(display_width, texts), default=0))


def _placed(series: Series, x: Axis, y: Axis) -> Series:
    """Turn the values of a series into positions in the drawing."""
    runs = [[(x.position(a), y.position(b)) for a, b in run] for run in series.runs]
    interval = series.interval and (y.position(series.interval[0]), y.position(series.interval[1]))
    return series._replace(runs=runs, interval=interval)


def _key(names: Sequence[str], top: float, width: int) -> list[tuple[Point, str]]:
    """Return the place and the text of each entry of the key. Short names go in two columns."""
    columns = 2 if all(len(name) <= _NARROW_NAME for name in names) else 1
    rows = math.ceil(len(names) / columns)
    texts = (n if len(n) < _LONGEST_NAME else n[: _LONGEST_NAME - 1] + "…" for n in names)
    return [
        ((20 + n // rows * width / 2, top + _KEY_ROW * (n % rows + 0.7)), text)
        for n, text in enumerate(texts)
    ]


def _in_column(points: Sequence[Point], x: Axis, y: Axis) -> list[Point]:
    """Move badges down from their points until none overlap, and then up until all are inside."""
    heights = [height for _, height in points]
    order = sorted(range(len(heights)), key=heights.__getitem__)
    for above, below in pairwise(order):
        heights[below] = max(heights[below], heights[above] + BADGE_HEIGHT)
    for rank, n in enumerate(reversed(order)):
        heights[n] = min(heights[n], y.start - rank * BADGE_HEIGHT)
    return [(x.end + 24, round(height, 1)) for height in heights]


def _beside_points(points: Sequence[Point], x: Axis, y: Axis, width: int) -> list[Point]:
    """Put each badge at the first place on a spiral around its point where it covers nothing."""
    badges: list[Point] = []

    def is_free(place: Point) -> bool:
        return (
            x.start + _RADIUS < place[0] < width - _RADIUS
            and _RADIUS < place[1] < y.start - _RADIUS
            and all(math.dist(place, other) > BADGE_HEIGHT for other in badges)
            and all(math.dist(place, point) > _RADIUS + 5 for point in points)
        )

    for across, down in points:
        polar = ((_RADIUS * math.sqrt(n), 2.4 * n + 0.6) for n in range((width // _RADIUS) ** 2))
        spiral = ((across + r * math.cos(angle), down + r * math.sin(angle)) for r, angle in polar)
        across, down = next(filter(is_free, spiral), (across, down))
        badges.append((round(across, 1), round(down, 1)))
    return badges
