"""Written English as it is spoken: amounts of money, percentages, ordinals and years."""

import re

from rescorer.text.numbers import in_words

FILLERS = frozenset("ah eh er erm hm hmm mhm mm mmm uh uhm um umm".split())

_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
_MONEY = re.compile(r"([$€£])(\d+(?:[.,]\d+)*(?: (?:thousand|[bm]illion|trillion))?)")
_ORDINAL = re.compile(r"\b(\d{1,9})(?:st|nd|rd|th)\b")
_YEAR = re.compile(r"(?<![\w.,])(1[1-9]\d\d|20\d\d)(?![.,]?\d|\w| (?:dollar|euro|pound|percent))")
_TENS_AND_UNITS = re.compile(r"(?i)\b((?:twen|thir|for|fif|six|seven|eigh|nine)ty)-(?=[a-z])")


def with_spoken_forms(text: str) -> str:
    """Rewrite what is not read as a plain number, and take the hyphen out of `twenty-one`."""
    text = _MONEY.sub(lambda m: f"{m[2]} {_CURRENCIES[m[1]]}{'' if m[2] == '1' else 's'}", text)
    text = re.sub(r"(?<=\d) ?%", " percent", text)
    text = _ORDINAL.sub(lambda match: in_words(int(match[1]), "en", "ordinal"), text)
    text = _YEAR.sub(lambda match: in_words(int(match[1]), "en", "year"), text)
    return _TENS_AND_UNITS.sub(r"\1 ", text)
