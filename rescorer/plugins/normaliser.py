"""The normaliser, which takes out of a text the differences that an error rate is not to count."""

import unicodedata
from collections.abc import Callable, Iterable
from itertools import islice

from rescorer.errors import RescorerError, near_match
from rescorer.plugins.contracts import Language
from rescorer.plugins.languages import installed_languages
from rescorer.text.normalising import without_punctuation
from rescorer.text.numbers import can_spell_numbers
from rescorer.text.spacing import UNIT, words_or_characters

_PARTS = "case", "punctuation", "fillers", "numbers"
_PARTS_BY_NAME = {"none": (), "basic": _PARTS[:2], "spoken": _PARTS}

_SAMPLED_PAIRS, _SAMPLED_LENGTH = 100, 2_000
# Two sides differ in a convention if one has capitals, small letters, punctuation or digits in more
# than this share of its texts, and the other at most a tenth as often. Few texts have any number.
_USUAL_SHARES, _RARER = {"Lu": 0.3, "Ll": 0.3, "P": 0.3, "Nd": 0.05}, 0.1


def check_normaliser(name: str | None) -> None:
    _published(name)


def _published(name: str | None) -> Callable[[str], str] | None:
    """Return the function of a normaliser that some language offers, or None for our own."""
    if name is None or name in _PARTS_BY_NAME:
        return None
    offered = {k: f for each in installed_languages() for k, f in each.normalisers().items()}
    if name not in offered:
        names = [*_PARTS_BY_NAME, *offered]
        raise RescorerError(
            f"There is no normaliser {name!r}.{near_match(name, names)} "
            f"Choose from {', '.join(names)}."
        )
    return offered[name]


class Normaliser:
    """A function from a text to its normal form. The keywords add parts to the named normaliser."""

    def __init__(
        self,
        name: str | None,
        language: Language,
        *,
        case: bool = False,
        punctuation: bool = False,
        fillers: bool = False,
        numbers: bool = False,
    ) -> None:
        self._published = _published(name)
        if fillers and not language.fillers:
            raise RescorerError(
                f"No fillers are known for {language.code}. Leave out --ignore-fillers."
            )
        own = _PARTS_BY_NAME.get(name or "none", ())
        asked = zip(_PARTS, (case, punctuation, fillers, numbers), strict=True)
        added = [part for part, is_asked in asked if is_asked and part not in own]
        self.name, self.language, self._parts = name, language, {*own, *added}
        self.label = ", ".join([name, *added] if name and name != "none" else added) or "none"
        """How the texts were normalised, to be shown beside a figure."""
        if "numbers" in own and not numbers and not _spells_numbers(language):
            self._parts.remove("numbers")

    def __call__(self, text: str) -> str:
        parts, language = self._parts, self.language
        text = self._published(text) if self._published else unicodedata.normalize("NFC", text)
        # Reading a number takes the punctuation around it, as in -5 and 3:30.
        text = language.spell_numbers(text) if "numbers" in parts else text
        text = without_punctuation(text) if "punctuation" in parts else text
        text = self._without_fillers(text) if "fillers" in parts else text
        text = " ".join(text.split())
        text = language.standardise_numbers(text) if "numbers" in parts else text
        return text.lower() if "case" in parts else text

    def _without_fillers(self, text: str) -> str:
        dropped = {
            unit
            for unit in set(words_or_characters(text))
            if without_punctuation(unit).strip().lower() in self.language.fillers
        }
        return UNIT.sub(lambda m: "" if m[0] in dropped else m[0], text) if dropped else text


def _spells_numbers(language: Language) -> bool:
    has_own_rules = type(language).spell_numbers is not Language.spell_numbers
    return has_own_rules or can_spell_numbers(language.code)


def default_normaliser(pairs: Iterable[tuple[str, str]], language: Language) -> Normaliser:
    """Choose for pairs of a text and its reference, by the first hundred.

    If only one side writes capitals, small letters, punctuation or digits, a raw error rate would
    measure that convention and not the words, so the choice is `spoken`. Otherwise it is `none`.
    """
    # An empty text shows no convention.
    written = (pair for pair in islice(pairs, _SAMPLED_PAIRS) if all(pair))
    sample = [[*map(_kinds_of_character, pair)] for pair in written]
    for kind, share in _USUAL_SHARES.items():
        fewer, more = sorted(sum(kind in pair[side] for pair in sample) for side in (0, 1))
        if more > share * len(sample) and fewer <= _RARER * more:
            return Normaliser("spoken", language)
    return Normaliser("none", language)


def _kinds_of_character(text: str) -> set[str]:
    """Return the Unicode categories in a text, with one for all punctuation but the apostrophe."""
    categories = map(unicodedata.category, set(text[:_SAMPLED_LENGTH]) - {"'"})
    return {"P" if category[0] == "P" else category for category in categories}
