"""The axes of the charts that rescorer draws."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_MOST_TICKS = 7


class Axis(NamedTuple):
    label: str
    low: float
    """The value at the start of the axis, or on a logarithmic axis its log to base 10."""
    high: float
    logarithmic: bool = False
    start: float = 0
    """The position of `low` in the drawing, which the chart sets."""
    end: float = 100

    @classmethod
    def around(cls, label: str, values: Sequence[float], logarithmic: bool = False) -> "Axis":
        """Make an axis that holds some values, with a margin at each end."""
        scaled = [*map(math.log10, values)] if logarithmic else values
        low, high = min(scaled, default=0), max(scaled, default=1)
        margin = 0.08 * (high - low) if high - low > 1e-6 else 0.05 * (abs(high) or 1)
        return cls(label, low - margin, high + margin, logarithmic)

    def position(self, value: float) -> float:
        scaled = math.log10(value) if self.logarithmic else value
        share = (scaled - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        """Return the positions of a few round values, each with its number written in full."""
        if not self.logarithmic:
            values = _even_values(self.low, self.high)
        elif self.high - self.low < 1:
            values = _even_values(10**self.low, 10**self.high)
        else:
            values = _decades(self.low, self.high)
        return [(self.position(v), f"{v:,.10g}" if abs(v) < 1e7 else f"{v:.3g}") for v in values]


def _even_values(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    step = next(k * unit for k in (1, 2, 5, 10) if (high - low) / (k * unit) <= _MOST_TICKS)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _decades(low: float, high: float) -> list[float]:
    """Return 1, 2 and 5 times the powers of ten in a range of logs, or fewer if they are many."""
    powers = range(math.floor(low), min(math.ceil(high), 300) + 1)
    for factors in ((1, 2, 5), (1, 3), (1,)):
        values = [k * 10.0**p for p in powers for k in factors if low <= math.log10(k) + p <= high]
        if len(values) <= _MOST_TICKS:
            break
    return values[:: math.ceil(len(values) / _MOST_TICKS) or 1]
