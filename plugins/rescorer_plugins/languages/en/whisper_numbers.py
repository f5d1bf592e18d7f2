"""Writes English numbers in digits, exactly as Whisper's normaliser does, quirks included."""

import re
from fractions import Fraction

_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
_ILLIONS = "m b tr quadr quint sext sept oct non dec".split()

_ZEROS = dict.fromkeys(("o", "oh", "zero"), 0)
_ONES = dict(zip(_SMALL, range(1, 20), strict=True))
_TENS = {
    f"{stem}ty": 10 * n for n, stem in enumerate("twen thir for fif six seven eigh nine".split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 1000} | {
    f"{stem}illion": 1000**n for n, stem in enumerate(_ILLIONS, 2)
}
_CARDINALS = _ONES | _TENS | _SCALES
_DECIMALS = _ZEROS | _ONES | _TENS
_SIGNS = {"minus": "-", "negative": "-", "plus": "+", "positive": "+"}
_CURRENCIES = {
    name + ending: symbol
    for name, symbol in {"pound": "£", "euro": "€", "dollar": "$", "cent": "¢"}.items()
    for ending in ("", "s")
}
_REPEATS = {"double": 2, "triple": 3}
_LINKS = {"and", "point", *_REPEATS}


def _inflections() -> dict[str, tuple[int, str]]:
    """Map the plurals and ordinals to their values and endings. Whisper spells 9th `nineth`."""
    ordinals = {1: "first", 2: "second", 3: "third", 5: "fifth", 8: "eighth", 12: "twelfth"}
    forms = {"zeroth": (0, "th")}
    for word, value in _CARDINALS.items():
        stem = word.replace("ty", "tie")
        forms["sixes" if value == 6 else f"{stem}s"] = value, "s"
        ordinal = ordinals.get(value, f"{stem}th")
        forms[ordinal] = value, ordinal[-2:]
    return forms


_NUMBERS = {word: (value, "") for word, value in _CARDINALS.items()} | _inflections()
_VOCABULARY = {*_NUMBERS, *_ZEROS, *_SIGNS, *_CURRENCIES, *_LINKS, "per", "percent"}
_LONGEST = 4_000  # Python refuses to convert a number of many more digits.
_NUMERAL = re.compile(rf"([-+£€$¢]?)(\d{{1,{_LONGEST}}}(?:\.\d{{1,100}})?)")


def in_digits(text: str) -> str:
    """Rewrite the numbers of a text that is in lower case and has no punctuation."""
    text = re.sub(r"(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])", " ", _with_halves(text))
    text = re.sub(r"([0-9])\s+(st|nd|rd|th|s)\b", r"\1\2", text)
    text = " ".join(_NumberReader().read(text.split()))
    text = re.sub(
        r"([€£$][0-9]+) (?:and )?¢([0-9]{1,2})\b", lambda m: f"{m[1]}.{int(m[2]):02}", text
    )
    text = re.sub(r"[€£$]0.([0-9]{1,2})\b", lambda m: f"¢{int(m[1])}", text)
    return re.sub(r"\b1(s?)\b", r"one\1", text)


def _with_halves(text: str) -> str:
    """Read `and a half` after a number as `point five`. With no word before it, it is dropped."""
    *parts, last = re.split(r"\band\s+a\s+half\b", text)
    words = []
    for part in filter(str.strip, parts):
        before = part.split()[-1]
        words += [part, "point five" if before in _DECIMALS or before in _SCALES else "and a half"]
    return " ".join([*words, last])


class _NumberReader:
    """Goes through words, and builds up one number at a time.

    The number is an int while words can be added to it, as in `twenty one`. It becomes a string
    once digits are set side by side, as in `nineteen sixty` or `one point five`.
    """

    def __init__(self) -> None:
        self._written: list[str] = []
        self._number: int | str | None = None
        self._prefix = ""

    def read(self, words: list[str]) -> list[str]:
        is_taken = False
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
            is_taken = not is_taken and self._take(before, word, after)
        self._end_number()
        return self._written

    def _take(self, before: str, word: str, after: str) -> bool:
        """Take in a word, and say whether the word after it was used up too."""
        has_number = self._number is not None
        if word not in _VOCABULARY:
            if numeral := _NUMERAL.fullmatch(word):
                self._take_numeral(*numeral.groups())
            else:
                self._write(word)
        elif word in _ZEROS:
            self._append("0")
        elif word in _NUMBERS:
            value, ending = _NUMBERS[word]
            self._number = self._plus(value, before) if value < 100 else self._times(value)
            if ending:
                self._end_number(ending)
        elif word in _SIGNS and _may_be_numeric(after):
            self._end_number()
            self._prefix = _SIGNS[word]
        elif word in _CURRENCIES and has_number:
            self._prefix = _CURRENCIES[word]
            self._end_number()
        elif has_number and (word == "percent" or (word, after) == ("per", "cent")):
            self._end_number("%")
            return word == "per"
        elif word in _REPEATS and (after in _ONES or after in _ZEROS):
            self._append(str(_DECIMALS[after]) * _REPEATS[word])
            return True
        elif word == "point" and _may_be_numeric(after):
            if after in _DECIMALS or after not in _VOCABULARY:
                self._append(".")
        elif not (word == "and" and before in _SCALES and _may_be_numeric(after)):
            self._write(word)
        return False

    def _take_numeral(self, prefix: str, digits: str) -> None:
        if isinstance(self._number, str) and self._number.endswith("."):
            self._append(prefix + digits)
            return
        self._end_number()
        value = Fraction(digits)
        self._prefix = prefix or self._prefix
        self._number = value.numerator if value.denominator == 1 else digits

    def _plus(self, value: int, before: str) -> int | str:
        """Add a value below 100 where the number has room for it, and otherwise append it."""
        number = self._number
        if number is None:
            return value
        if isinstance(number, str):
            return f"{number[:-1] if before in _TENS and value < 10 else number}{value}"
        has_room = number % (10 if value < 10 else 100) == 0
        is_in_series = before in _ONES and value < 20
        return number + value if has_room and not is_in_series else f"{number}{value}"

    def _times(self, scale: int) -> int:
        """Multiply by a scale. If that gives no whole number, the scale starts a new one."""
        number = self._number
        if isinstance(number, int):
            return number - number % 1000 + number % 1000 * scale
        if number and len(number) <= _LONGEST and re.fullmatch(r"\d+(\.\d*)?|\.\d+", number):
            product = Fraction(number) * scale
            if product.denominator == 1:
                return product.numerator
        self._end_number()
        return scale

    def _append(self, digits: str) -> None:
        self._number = f"{self._number or ''}{digits}"

    def _end_number(self, ending: str = "") -> None:
        if self._number is not None:
            self._written.append(f"{self._prefix}{self._number}{ending}")
            self._number, self._prefix = None, ""

    def _write(self, word: str) -> None:
        self._end_number()
        self._written.append(self._prefix + word)
        self._prefix = ""


def _may_be_numeric(word: str) -> bool:
    return word in _VOCABULARY or (word[:1].isdecimal() and bool(_NUMERAL.fullmatch(word)))
