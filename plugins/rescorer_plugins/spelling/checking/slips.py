"""Judges the words that no dictionary lists: is this one a slip, or a term, a name or a coinage?

The judge is a logistic regression, which benchmarks/fit_slips.py fits on whole repositories. Most
of its features belong to the word and not to a place, so each distinct word is weighed once, and
only the few that may be slips are then looked for in the text.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from rapidfuzz.distance import OSA

from rescorer_plugins.spelling.checking.project import Uses
from rescorer_plugins.spelling.checking.vetting import Stems
from rescorer_plugins.spelling.checking.vocabulary import Vocabulary
from rescorer_plugins.spelling.correction.contracts import UnknownWord

Features = dict[str, float]

WEIGHTS = Path(__file__).with_name("slips.json")
_MOST_USES = 40  # A word that the project uses more often is meant.
_LEAD_OF_FIX = 3  # One of the project's own words is a fix only if it is so many times as common.
# A slip in one of those has the error model's usual cost for its kind: a letter is dropped, added
# or replaced, or two are swapped. And such a word counts as a common one of the language.
_DROPPED, _ADDED, _SWAPPED, _REPLACED = 4.5, 7.5, 6.0, 8.0
_FREQUENCY_OF_OWN = 8.0
_FREQUENCY_WEIGHT = 0.5
_SHORTEST_PART, _LEAST_PART_USES = 2, 5


class Fix(NamedTuple):
    word: str
    cost: float
    frequency: float
    """The word's log frequency in the language, from 0 for the rarest."""
    uses: int
    is_own: bool = False
    """Whether only the project has the word."""

    @property
    def merit(self) -> float:
        return _FREQUENCY_WEIGHT * self.frequency + math.log1p(self.uses) - self.cost


class ProjectWords(NamedTuple):
    """What a project says of words, which are given in lower case."""

    uses: Callable[[str], Uses]
    stems: Stems
    vocabulary: Vocabulary

    def count(self, word: str) -> int:
        prose, code, _ = self.uses(word)
        return prose + code

    def fixes(self, typed: str, unknown: UnknownWord) -> list[Fix]:
        """List the words of the language and of the project that may be meant, best first."""
        if (own := self.count(typed)) > _MOST_USES:
            return []
        found = {
            word: Fix(word, cost, frequency, self.count(word))
            for word, cost, frequency in unknown.neighbours
        }
        for word in self.vocabulary.near(typed):
            if word not in found and (uses := self.count(word)) >= _LEAD_OF_FIX * own:
                found[word] = Fix(word, _cost(typed, word), _FREQUENCY_OF_OWN, uses, is_own=True)
        return sorted(found.values(), key=lambda fix: -fix.merit)

    def features(self, typed: str, unknown: UnknownWord, fix: Fix) -> Features:
        """Describe a word as a slip for its best fix."""
        meant, own = fix.word, max(self.count(typed), 1)
        forms = (form for form in (*self.stems(typed), typed + "s") if form != meant)
        return unknown.traits | {
            "bias": 1.0,
            "cost": fix.cost,
            "fix_frequency": fix.frequency,
            "fix_uses": math.log1p(fix.uses),
            "uses": math.log(own),
            "other_forms": math.log1p(sum(map(self.count, forms))),
            "length": math.log(min(len(typed), 10)),
            "far": OSA.distance(typed, meant) > 1,
            "swap": sorted(typed) == sorted(meant),
            "first_letter": typed[0] != meant[0],
            "prefixed": typed[1:] == meant,
            "cut_short": meant.startswith(typed),
            "starts_own_word": self.vocabulary.has_longer(typed),
            "extended": typed.startswith(meant),
            "last_letter": typed[-1] != meant[-1],
            "joins_own_words": self._joins_own_words(typed),
        }

    def _joins_own_words(self, word: str) -> bool:
        """Say whether a word is two of the project's, as names such as `timepoints` often are."""
        cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        return any(
            self.count(word[cut:]) >= _LEAST_PART_USES
            and self.count(word[:cut]) >= _LEAST_PART_USES
            for cut in cuts
        )


def _cost(typed: str, meant: str) -> float:
    if len(typed) != len(meant):
        return _DROPPED if len(typed) < len(meant) else _ADDED
    return _SWAPPED if sorted(typed) == sorted(meant) else _REPLACED


def shares(fixes: list[Fix]) -> list[tuple[str, float]]:
    """Give each fix its probability of being the one that was meant, if any was."""
    ratios = [math.exp(fix.merit - fixes[0].merit) for fix in fixes]
    return [(fix.word, ratio / sum(ratios)) for fix, ratio in zip(fixes, ratios, strict=True)]


def log_odds(features: Mapping[str, float]) -> float:
    known = weights()
    return sum([known.get(name, 0.0) * value for name, value in features.items()])


@cache
def weights() -> dict[str, float]:
    return msgspec.json.decode(WEIGHTS.read_bytes())
