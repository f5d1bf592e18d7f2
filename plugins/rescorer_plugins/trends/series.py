"""Turns a tally into a series for each phrase: expands the wildcards, divides and smooths."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from statistics import fmean

from msgspec import Struct

from rescorer_plugins.trends.google import written_out
from rescorer_plugins.trends.patterns import ANY, Pattern
from rescorer_plugins.trends.tally import PhraseTally, Year

_PER = 1_000_000


class Trends(Struct):
    """The series of some phrases. Each has every year for which the corpus has text."""

    counts: dict[str, dict[int, int]]
    per_million: dict[str, dict[int, float]]
    """The smoothed frequencies. They are absent for an export of Google's without its totals."""
    totals: dict[int, int]
    """The number of words of each year."""
    smoothing: int
    undated: list[str]
    """The names of the documents that have no date."""
    undated_counts: dict[str, int]
    """The count of each phrase in those documents."""
    counted_with: dict[str, str] = {}
    """For a phrase that Google's exports do not tell from another, that other phrase."""

    def unit(self) -> str:
        """Return the unit of the figures that are plotted."""
        if not self.per_million:
            return "Count"
        averaged = f", averaged over {2 * self.smoothing + 1} years" if self.smoothing else ""
        return f"Per million words{averaged}"

    def cell(self, phrase: str, year: int) -> str:
        """Write a year's frequency and, in brackets, its count. No frequency is rounded to 0."""
        count = f"{self.counts[phrase][year]:,}"
        if not self.per_million:
            return count
        rate = self.per_million[phrase][year]
        decimals = max(2, 1 - math.floor(math.log10(rate or 1)))
        return f"{rate:,.{decimals}f} ({count})"


def series_of(tally: PhraseTally, span: range, top: int, smoothing: int) -> Trends:
    # The unary plus drops the years that have no words.
    words = +tally.totals[min(tally.totals)] if tally.totals else Counter()
    matched = (year for by_year in tally.matches.values() for year in by_year)
    known = sorted({year for year in (words if tally.totals else matched) if year is not None})
    years = [year for year in known if year in span]
    totals = {year: words[year] for year in years if words}
    trends = Trends({}, {}, totals, smoothing, tally.undated, {})
    for pattern, by_year in tally.matches.items():
        # An export's counts are divided by its total of n-grams of the pattern's usual length.
        lengths = tally.lengths[pattern]
        ngrams = tally.totals.get(max(lengths, key=lengths.__getitem__, default=0), words)
        for phrase, fillers in _phrases(pattern, by_year, years, top):
            counts = {year: by_year[year][fillers] for year in known}
            trends.counts[phrase] = {year: counts[year] for year in years}
            if words:
                rates = {y: _PER * counts[y] / (ngrams[y] or words[y]) for y in known}
                trends.per_million[phrase] = _moving_average(rates, years, smoothing)
            if tally.undated:
                trends.undated_counts[phrase] = by_year[None][fillers]
            if tally.is_of_exports and (in_full := written_out(phrase)) != phrase:
                trends.counted_with[phrase] = in_full
    return trends


def _phrases(
    pattern: Pattern,
    by_year: Mapping[Year, Counter[tuple[str, ...]]],
    years: Sequence[int],
    top: int,
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the commonest phrases of these years that fit a pattern, each with its fillers."""
    whole = Counter[tuple[str, ...]]()
    for year in years:
        whole.update(by_year[year])
    if ANY not in pattern.tokens or not whole:
        yield pattern.text, ()
        return
    for fillers in nsmallest(top, whole, key=lambda fillers: (-whole[fillers], fillers)):
        yield pattern.filled(fillers), fillers


def _moving_average(
    rates: Mapping[int, float], years: Sequence[int], reach: int
) -> dict[int, float]:
    """Average each year's rate with those of the years within reach that have any text."""
    return {
        year: fmean(rates[y] for y in range(year - reach, year + reach + 1) if y in rates)
        for year in years
    }
