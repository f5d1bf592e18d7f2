"""The error that rescorer raises for bad input, and the parts of its messages."""

import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

# A terminal obeys control characters, the separators end a line, the bidirectional controls
# reorder one, and surrogates cannot be encoded.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub Actions obeys a line of a log that starts with "::", or that has "##[" anywhere.
_LOG_COMMAND = re.compile(r"\A(\s*:)(:)|(##)(\[)")


class RescorerError(Exception):
    """Bad input or usage. The message says where, what is wrong and what to do about it."""

    def __str__(self) -> str:
        """Return the message as one line, whatever the names and words in it hold."""
        return printable(super().__str__())


class TextError(RescorerError):
    """A text that a model cannot score. A caller that knows the text's file and line adds them."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


class MissingExtra(RescorerError):
    """An optional library is not installed. The message says how to install it."""


class ArgumentError(RescorerError, TypeError):
    """An argument of the wrong type, which a caller may catch as either kind of error."""


def check_type(what: str, value: object, expected: Any, remedy: str) -> None:
    """Refuse a value that is not of the expected type. `remedy` says what `what` takes."""
    if not isinstance(value, expected):
        raise ArgumentError(f"{what} cannot take {type(value).__name__}. It takes {remedy}.")


def check_text(what: str, text: object) -> None:
    check_type(what, text, str, "one text, as a string")


def as_texts(what: str, texts: Iterable[str]) -> list[str]:
    """Return any iterable of strings as a list, and refuse anything else, such as one string."""
    if isinstance(texts, str):
        raise ArgumentError(f"{what} takes a list of texts. For one, give [text].")
    check_type(what, texts, Iterable, "a list of texts")
    texts = texts if isinstance(texts, list) else list(texts)
    if {*map(type, texts)} - {str}:  # This test is far quicker than the loop.
        remedy = "texts as strings. Decode bytes, and join tokens with spaces"
        for text in texts:
            check_type(what, text, str, remedy)
    return texts


def check_count(what: str, value: int | None, limit: int | None = None) -> None:
    """Refuse a number that is below 1 or above the limit."""
    check_type(what, value, Real | None, "a number")
    if value is not None and not 1 <= value <= (limit or value):
        choice = f"from 1 to {limit:,}" if limit else "of 1 or more"
        raise RescorerError(f"{what} is {value}. Choose a number {choice}.")


def near_match(given: str, known: Iterable[str]) -> str:
    """Return " Did you mean X?" for the most similar known name, or "" if none is close."""
    from difflib import get_close_matches

    folded = {name.lower(): name for name in known}
    matches = get_close_matches(given.lower(), folded, 1)
    return f" Did you mean {folded[matches[0]]}?" if matches else ""


def at(source: str, line: int) -> str:
    """Format a place in a file for a message."""
    return f"{source}, line {line}"


def printable(text: str, keeping: str = "") -> str:
    """Write control characters as escapes, except those in `keeping`."""
    return _UNPRINTABLE.sub(lambda c: c[0] if c[0] in keeping else escaped(c[0]), text)


def escaped(character: str) -> str:
    """Write a character as Python would. One that stands for an undecodable byte is that byte."""
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:x}"
    return character.encode("unicode_escape").decode()


def log_line(text: str) -> str:
    """Make a text one line that neither a terminal nor a CI service takes for a command."""
    return _LOG_COMMAND.sub(r"\1\3\\\2\4", printable(text))


def quote(text: str, width: int = 60) -> str:
    """Make a user's text short and printable for a message."""
    return repr(text if len(text) <= width else text[:width] + "...")
