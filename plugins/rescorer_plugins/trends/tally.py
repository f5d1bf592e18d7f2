"""The counts that a corpus gives for some patterns."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rescorer_plugins.trends.patterns import Pattern, count_words

Year = int | None
"""None is the year of the documents that have no date."""


class PhraseTally:
    def __init__(self, patterns: Sequence[Pattern], is_of_exports: bool) -> None:
        self.is_of_exports = is_of_exports
        self.matches: dict[Pattern, defaultdict[Year, Counter[tuple[str, ...]]]] = {
            pattern: defaultdict(Counter) for pattern in patterns
        }
        """For each pattern and year, the count of each way to fill the wildcards."""
        self.totals: defaultdict[int, Counter[Year]] = defaultdict(Counter)
        """The number of n-grams in each year, by n. The smallest n stands in for an absent one."""
        self.lengths: defaultdict[Pattern, Counter[int]] = defaultdict(Counter)
        """The matches of each pattern in an export, by the number of words that they have there."""
        self.undated: list[str] = []
        """The names of the documents that have no date."""

    def add(self, spaced: str, year: Year) -> None:
        """Count the words and the matches in a text from `spaced_text`."""
        self.totals[1][year] += count_words(spaced)
        for pattern, by_year in self.matches.items():
            by_year[year].update(pattern.fillers_in(spaced))
