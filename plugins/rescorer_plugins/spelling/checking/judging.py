"""Weighs each suspect with what its project says, and decides whether and how to report it."""

import math
import re
from collections.abc import Callable, Set
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from rescorer.text import scripts
from rescorer_plugins.spelling.checking.findings import Finding, Level, TextKind, message
from rescorer_plugins.spelling.checking.project import Uses
from rescorer_plugins.spelling.checking.slip_search import Choices
from rescorer_plugins.spelling.checking.suspects import Suspect
from rescorer_plugins.spelling.checking.vetting import Stems
from rescorer_plugins.spelling.correction.domains import normal_form

# A word is reported if the probability that it needs some fix reaches these.
LEAST_NON_WORD, LEAST_LIKELY, LEAST_DOUBTFUL = 0.15, 0.65, 0.1
_LEAST_IN_STRING = 0.85  # Many strings are the names or the data of tests, and no sentences.
_LEAST_NAMED = 1e-3
_NEAR = 3.0  # The project is asked about the edits whose log odds are within this of the best.
WEIGHTS = Path(__file__).with_name("evidence.json")


class Evidence(NamedTuple):
    """What a project says of words, which are given in lower case."""

    uses: Callable[[str], Uses]
    stems: Stems

    def features(self, typed: str, meant: str, is_non_word: bool) -> dict[str, float]:
        """Describe one edit. A word that occurs nowhere else gives no evidence."""
        own = self.uses(typed)
        meant_uses = min((self.uses(word).prose for word in meant.split()), default=0)
        if not is_non_word:
            ratio = math.log((1 + meant_uses) / max(own.prose, 1))
            # In a script without spaces, a character is counted only where it stands alone.
            is_counted = (typed + meant).isalpha() and not re.search(scripts.UNSPACED, typed)
            return {"word_ratio": ratio} if is_counted else {}
        forms = [self.uses(form) for form in (*self.stems(typed), typed + "s") if form != meant]
        return {
            "repeated": math.log(max(own.prose, 1)),
            "in_code": own.code > 0,
            "often_in_code": math.log(max(own.code, 1)),
            "other_forms": math.log1p(sum(form.prose + form.code for form in forms)),
            "meant_is_used": meant_uses > 0,
            "meant_is_commoner": max(math.log(max(meant_uses, 1) / max(own.prose, 1)), 0),
        }


class Weighed(NamedTuple):
    """A suspect with all the evidence on it."""

    suspect: Suspect
    choices: Choices
    found_in: TextKind
    least_reported: float = LEAST_NON_WORD
    """For a non-word, the lowest probability of a typo at which it is reported."""


class Judge(NamedTuple):
    own_words: Set[str]
    """The user's words, in lower case. The corrector offers them, but never as a sure fix."""
    strict: bool
    doubtful: bool

    def finding(self, weighed: Weighed) -> Finding | None:
        suspect = weighed.suspect
        choices = [
            (text, share)
            for n, (text, share) in enumerate(weighed.choices)
            if text not in suspect.rejected and (n == 0 or share >= _LEAST_NAMED)
        ]
        if not (level := self._level(weighed._replace(choices=choices))):
            return None
        texts, confidence = tuple(text for text, _ in choices), choices[0][1] if choices else 0.0
        said = message(suspect.original, texts, level)
        if weighed.found_in == "file-name":  # There is nothing in the text to replace.
            texts, said = (), f"In the file's name, {said}"
        place = suspect.start, suspect.end, suspect.original
        kind, rounded = suspect.edit.kind, round(confidence, 4)
        return Finding(*place, texts, level, kind, rounded, said, weighed.found_in)

    def _level(self, weighed: Weighed) -> Level | None:
        suspect, choices, found_in, least_reported = weighed
        best, confidence = choices[0] if choices else ("", 0.0)
        may_be_plural = suspect.original == best + "s" and not best.endswith("s")
        is_own = normal_form(best) in self.own_words
        is_safe = suspect.has_room_for(best) and not (may_be_plural or is_own)
        if choices and confidence >= suspect.threshold and is_safe:
            return "confident"
        wrong = sum(share for _, share in choices)
        if suspect.is_non_word:
            is_in_prose = found_in in ("document", "comment")
            if wrong >= least_reported or (self.strict and suspect.edit.unknown and is_in_prose):
                return "non-word"
        elif _share_of_best(choices) >= (
            _LEAST_IN_STRING if found_in == "string" else LEAST_LIKELY
        ):
            return "likely"
        return "doubtful" if self.doubtful and wrong >= LEAST_DOUBTFUL else None


def _share_of_best(choices: list[tuple[str, float]]) -> float:
    """Sum the probabilities of the best replacement and of those that differ by apostrophes."""
    letters = [normal_form(text).replace("'", "") for text, _ in choices]
    return sum(choices[n][1] for n, own in enumerate(letters) if own == letters[0])


def in_project(suspect: Suspect, evidence: Evidence) -> list[tuple[str, float]]:
    """Return each replacement with its probability given the project's words, best first."""
    choices = suspect.log_odds()
    contenders = (text for text, odds in choices if odds > choices[0][1] - _NEAR)
    supports = [_support(suspect, text, evidence) for text in contenders]
    # The project could hardly raise the other edits to the top, so they share the least support.
    supports += [min(supports, default=0)] * (len(choices) - len(supports))
    ratios = [
        (text, math.exp(min(odds + support, 200)))
        for (text, odds), support in zip(choices, supports, strict=True)
    ]
    total = 1 + sum(ratio for _, ratio in ratios)
    return sorted(((text, ratio / total) for text, ratio in ratios), key=lambda pair: -pair[1])


def _support(suspect: Suspect, replacement: str, evidence: Evidence) -> float:
    """Return what the project adds to the log odds of an edit."""
    features = evidence.features(suspect.typed, normal_form(replacement), suspect.is_non_word)
    weights = _weights()
    return sum([weights.get(name, 0.0) * value for name, value in features.items()])


@cache
def _weights() -> dict[str, float]:
    """Return the weights that benchmarks/fit_checking.py fits."""
    return msgspec.json.decode(WEIGHTS.read_bytes())
