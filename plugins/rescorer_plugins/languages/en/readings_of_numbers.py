"""Brings the common ways to say one English number to one form, which is mostly the shortest.

The rules look at words alone, so they treat a number alike whether or not it was written in digits.
"""

import re
from collections.abc import Callable

from rescorer.text.numbers import around_numbers

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SCALES = "hundred thousand million billion trillion".split()
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
    thirtieth""".split()
_UNITS = "dollar euro pound cent percent".split()

_VALUES = {word: n for n, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_WORDS = {value: word for word, value in _VALUES.items()}
_CARDINAL_OF = dict(zip(_ORDINALS, [*_SMALL[1:], *_TENS[:2]], strict=True))
_NUMBER_WORDS = {*_VALUES, *_SCALES, *_ORDINALS}
_TRIGGERS = {*_NUMBER_WORDS, *_UNITS, "half", "quarter", "point", "oh"}


def _any_of(words: list[str]) -> str:
    return rf"(?:{'|'.join(words)})\b"


_DIGIT, _TEN, _SCALE = _any_of(_SMALL[1:10]), _any_of(_TENS), _any_of(_SCALES)
_TWO_DIGITS = _any_of(_SMALL[10:] + _TENS)
_NUMBER, _ORDINAL = _any_of([*_VALUES, *_SCALES]), _any_of(_ORDINALS)
_AMOUNT = rf"{_NUMBER}(?: (?:{_NUMBER}|point|oh)){{0,10}}"
_CURRENCY = "(?:dollar|euro|pound)"
_PLAIN_MONTH = "(?:january|february|april|june|july|august|(?:septem|octo|novem|decem)ber)"
_MONTH = rf"(?:{_PLAIN_MONTH}|march|may)\b"
_DAY = rf"((?:twenty |thirty )?)({_ORDINAL})"


def _in_hundreds(match: re.Match[str]) -> str:
    """Say thousands as a year is said: `twelve hundred`, and `twenty` before `nineteen`."""
    larger, thousands, hundreds = match.groups()
    if larger:
        return match[0]
    value = 10 * _VALUES[thousands] + _VALUES[hundreds or "zero"]
    words = _WORDS.get(value) or f"{_WORDS[value - value % 10]} {hundreds}"
    return f"{words} hundred" if hundreds else words


def _decimals(match: re.Match[str]) -> str:
    tens, units = divmod(sum(_VALUES[word] for word in match[1].split()), 10)
    return f"point {_WORDS[tens]} {_WORDS[units]}"


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"per cent\b", "percent"),
    (rf"a (?={_SCALE}|{_any_of(_UNITS)}|(?:half|third|quarter)\b)", "one "),
    (rf"negative (?={_NUMBER}|point)", "minus "),
    (rf"({_SCALE}) and (?={_any_of([*_VALUES, *_ORDINALS])})", r"\1 "),
    # Decimals: `two and a half`, `point twenty five`, `zero point five` and `point five zero`.
    (rf"({_NUMBER}) and one half\b", r"\1 point five"),
    (rf"point ({_TEN} {_DIGIT}|{_TWO_DIGITS})", _decimals),
    (rf"(?:zero|oh|nought) (?=point (?:{_NUMBER}|oh\b))", ""),
    (rf"(?:zero|o) (?={_DIGIT}|zero\b|oh\b)", "oh "),
    (rf"({_NUMBER}|point|oh) zero\b", r"\1 oh"),
    # Money and ranges: `a five dollar bill`, `four dollars and fifty cents`, `5% to 10%`.
    (
        rf"({_AMOUNT}) ({_CURRENCY}|cent)s?\b",
        lambda match: f"{match[1]} {match[2]}{'' if match[1] == 'one' else 's'}",
    ),
    (rf"({_CURRENCY}s?) (?:and )?({_AMOUNT}) (?:cents?|pence|penny)\b", r"\1 \2"),
    (rf"({_NUMBER}) ({_CURRENCY}|cent|percent)s? (?=(?:to|and) {_AMOUNT} \2)", r"\1 "),
    # Hundreds and thousands, which are also said in pairs of digits.
    (
        rf"({_TEN} |{_SCALE} |point )?({_DIGIT}) thousand"
        rf"(?: ({_DIGIT}) hundred\b|(?= {_TWO_DIGITS}))",
        _in_hundreds,
    ),
    (rf"twenty oh (?={_DIGIT})", "two thousand "),
    (rf"({_NUMBER}) hundred (?={_TWO_DIGITS})", r"\1 "),
    (rf"({_NUMBER}) hundred (?={_DIGIT}(?! hundred))", r"\1 oh "),
    # Dates and times: `March the ninth`, `the ninth of March`, and `three p m`.
    (rf"({_MONTH}) (?:the )?{_DAY}", lambda m: f"{m[1]} {m[2]}{_CARDINAL_OF[m[3]]}"),
    (
        rf"(?:the )?{_DAY} (?:of (?={_MONTH})|(?={_PLAIN_MONTH}|(?-i:March|May)\b))",
        lambda m: f"{m[1]}{_CARDINAL_OF[m[2]]} ",
    ),
    (rf"({_MONTH}(?: {_NUMBER}){{0,2}}), (?={_TWO_DIGITS}|two thousand)", r"\1 "),
    (rf"({_NUMBER}) ([ap]) m\b", r"\1 \2m"),
]
_COMPILED = [(re.compile(rf"\b{rule}", re.IGNORECASE | re.ASCII), form) for rule, form in _RULES]
_LETTERS = re.compile("[a-z]+")
_HYPHENATED = re.compile(r"\b[A-Za-z]+(?:-[A-Za-z]+)*", re.ASCII)


def standardised(text: str) -> str:
    return around_numbers(text, _has_trigger, _with_rules) if _has_trigger(text) else text


def _has_trigger(text: str) -> bool:
    return not _TRIGGERS.isdisjoint(_LETTERS.findall(text.lower()))


def _with_rules(text: str) -> str:
    text = _HYPHENATED.sub(_as_from_digits, text)
    for pattern, form in _COMPILED:
        text = pattern.sub(form, text)
    return text


def _as_from_digits(match: re.Match[str]) -> str:
    """Take capitals and hyphens off the words of a number, since digits have none."""
    words = match[0].split("-")
    if _NUMBER_WORDS.isdisjoint(map(str.lower, words)):
        return match[0]
    return " ".join(word.lower() if word.lower() in _NUMBER_WORDS else word for word in words)
