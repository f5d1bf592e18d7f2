"""Written English as it is spoken: money, times, ranges, fractions, ordinals, decades and years."""

import re
from collections.abc import Callable

from rescorer.text.numbers import around_numbers, in_words

FILLERS = frozenset("ah eh er erm hm hmm mhm mm mmm uh uhm um umm".split())

# Each currency's unit, and the singular and plural of its hundredth.
_CURRENCIES = {
    "$": ("dollar", "cent", "cents"),
    "€": ("euro", "cent", "cents"),
    "£": ("pound", "penny", "pence"),
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "t": "trillion"}
_AMOUNT = r"(?:\d{1,15}(?:[.,]\d{1,15}){0,5}|\.\d{1,15})"
_SCALE = r"(?i:[ -]?(?:thousand|[bm]illion|trillion|[bmt]n)|mm|[kmbt])\b"
_START, _END = r"(?<![\w.,])", r"(?![.,]?\d|\w)"


def _counted(amount: str, singular: str, plural: str) -> str:
    return f"{amount} {singular if amount == '1' else plural}"


def _money(match: re.Match[str]) -> str:
    symbol, low, amount, scale = match.groups()
    unit, *hundredth = _CURRENCIES[symbol]
    start = f" {low} to " if low else " "
    if scale:
        scale = scale.strip(" -").lower()
        return f"{start}{amount} {scale if len(scale) > 2 else _SCALES[scale[0]]} {unit}s"
    whole, _, decimals = amount.partition(".")
    if len(decimals) != 2 or not decimals.isdecimal():
        return start + _counted(amount, unit, f"{unit}s")
    units, cents = (
        _counted(whole or "0", unit, f"{unit}s"),
        _counted(str(int(decimals)), *hundredth),
    )
    if not int(decimals):
        return start + units
    return start + (f"{units} and {cents}" if whole.strip("0") else cents)


def _range(match: re.Match[str]) -> str:
    """Read a dash as `to` between rising numbers. Others, such as 50-50, are no range."""
    low, high = (float(number.replace(",", "")) for number in match.group(1, 3))
    return f"{match[1]}{match[2]} to {match[3]}" if low < high else match[0]


def _time(match: re.Match[str]) -> str:
    hour, minutes, period = int(match[1]), int(match[2]), match[3]
    if minutes:
        return f"{hour} {'oh ' if minutes < 10 else ''}{minutes}"
    return str(hour) if period else f"{hour} o'clock"


def _fraction(match: re.Match[str]) -> str:
    whole, above, below = match[1], match[2], int(match[3])
    if int(above) >= below:
        return match[0]
    part = {2: "half", 4: "quarter"}.get(below) or in_words(below, "en", "ordinal")
    return (f"{whole}and " if whole else "") + _counted(above, part, f"{part}s")


def _decade(match: re.Match[str]) -> str:
    return re.sub("y$", "ie", in_words(int(match[1]), "en", "year")) + "s"


# The rules apply in this order. They leave plain numbers in digits.
_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"(?<![^\s(])[-−](?=[$€£]?\.?\d)", "minus "),
    (rf" ?([$€£]) ?(?:({_AMOUNT})[-–]\1?)?({_AMOUNT})({_SCALE})?", _money),
    (rf"{_START}({_AMOUNT}) ?¢", lambda match: _counted(match[1], "cent", "cents")),
    (r"(?<![\w.,-])(\d[\d,]{0,15}(?:\.\d+)?)(%?)[-–](\d[\d,]{0,15}(?:\.\d+)?)(?![-.]?\d)", _range),
    (r"(?<=\d) ?%", " percent"),
    (rf"{_START}(?<!:)([012]?\d):([0-5]\d)(?!:?\d)(?=((?i: ?[ap]\.?m\b| o'clock))?)", _time),
    (rf"{_START}(?<!/)(\d{{1,3}} )?([1-9])/([2-9]|10)(?!/){_END}", _fraction),
    (r"(?i)\b(\d{1,9})(?:st|nd|rd|th)\b", lambda match: in_words(int(match[1]), "en", "ordinal")),
    (rf"(?:(?<!\w)['‘’])?{_START}((?:1\d|20)\d0|[1-9]0)['’]?[sS]\b", _decade),
    (
        rf"{_START}(1[1-9]\d\d|20\d\d){_END}(?! (?:dollar|euro|pound|percent))",
        lambda match: in_words(int(match[1]), "en", "year"),
    ),
    # Decimals, and digits after a leading zero, are read one by one.
    (
        r"(?<![\d.])(\d[\d,]{0,19}|(?<![^\s(]))\.(\d+)(?![.,]?\d)",
        lambda match: f"{match[1]} point {' '.join(match[2])}",
    ),
    (rf"{_START}0\d+{_END}", lambda match: " ".join(match[0])),
]
_DIGIT = re.compile(r"\d")
_TENS_AND_UNITS = re.compile(r"(?i)\b((?:twen|thir|for|fif|six|seven|eigh|nine)ty)-(?=[a-z])")


def with_spoken_forms(text: str) -> str:
    """Rewrite what is not read as a plain number, and take the hyphen out of `twenty-one`."""
    text = text.replace(" & ", " and ")
    if _DIGIT.search(text):
        text = around_numbers(text, _DIGIT.search, _with_rules)
    return (_TENS_AND_UNITS.sub(r"\1 ", text) if "-" in text else text).strip()


def _with_rules(text: str) -> str:
    for pattern, reading in _RULES:
        text = re.sub(pattern, reading, text)
    return text
