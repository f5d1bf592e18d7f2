"""Draws a chart as SVG, for the report's page and for a paper alike.

Each series has a numbered badge, and a key names the numbers. Badges move aside for each other,
with a line to their points, so none is ever hidden.
"""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from rescorer.io.axes import Axis

Point = tuple[float, float]

WIDTH, HEIGHT = 460, 300
LEFT, RIGHT, TOP, BOTTOM = 58, 440, 16, 254
RADIUS, KEY_ROW = 9, 22
_NARROW_NAME, _LONGEST_NAME = 28, 62


class Series(NamedTuple):
    name: str
    number: int
    points: Sequence[Point]
    """One point, or those of a line. The badge is at the last."""
    hollow: bool = False
    spread: Point | None = None
    """The interval of a single point's y."""


class Drawn(NamedTuple):
    """A series, with its positions in the drawing."""

    series: Series
    points: list[Point]
    spread: Point | None
    badge: Point
    key: Point
    label: str


class Chart:
    """All that the template `chart.svg` needs. `levels` are named horizontal lines."""

    def __init__(
        self,
        series: Sequence[Series],
        levels: dict[str, float],
        x_label: str,
        y_label: str,
        logarithmic: bool,
        footnote: str = "",
    ) -> None:
        xs, ys = ([point[n] for each in series for point in each.points] for n in (0, 1))
        ys += [*levels.values(), *(y for each in series for y in each.spread or ())]
        self.x = x = Axis.around(x_label, xs, logarithmic, LEFT, RIGHT)
        self.y = y = Axis.around(y_label, ys, False, BOTTOM, TOP)
        self.levels = [(name, y.position(value)) for name, value in levels.items()]
        columns = 1 + all(len(each.name) <= _NARROW_NAME for each in series)
        rows = math.ceil(len(series) / columns)
        self.footnote, self.height = footnote, HEIGHT + KEY_ROW * (rows + bool(footnote)) + 8
        self.drawn: list[Drawn] = []
        ends = [(x.position(a), y.position(b)) for a, b in (each.points[-1] for each in series)]
        for n, each in enumerate(series):
            points = [(x.position(a), y.position(b)) for a, b in each.points]
            spread = each.spread and (y.position(each.spread[0]), y.position(each.spread[1]))
            badge = _free_place(points[-1], ends, [other.badge for other in self.drawn])
            key = 20 + n // rows * WIDTH / 2, HEIGHT + KEY_ROW * (n % rows + 0.7)
            label = each.name[: _LONGEST_NAME - 1] + "…" * (len(each.name) >= _LONGEST_NAME)
            self.drawn.append(Drawn(each, points, spread, badge, key, label))


def _free_place(point: Point, points: Sequence[Point], taken: Sequence[Point]) -> Point:
    """Return the first place on a spiral around a point at which a badge covers nothing."""
    for step in count():
        distance, angle = RADIUS * math.sqrt(step), 2.4 * step + 0.6
        x, y = point[0] + distance * math.cos(angle), point[1] + distance * math.sin(angle)
        is_inside = LEFT + RADIUS < x < WIDTH - RADIUS and RADIUS < y < BOTTOM - RADIUS
        is_free = all(math.dist((x, y), other) > 2 * RADIUS + 1 for other in taken)
        is_free &= all(math.dist((x, y), other) > RADIUS + 5 for other in points)
        if (is_inside and is_free) or distance > WIDTH:
            break
    return (round(x, 1), round(y, 1)) if distance <= WIDTH else point
