"""The error that rescorer raises for bad input."""

from collections.abc import Iterable


class RescorerError(Exception):
    """Bad input or usage. The message says where, what is wrong and what to do about it."""


class TextError(RescorerError):
    """A text that a model cannot score. A caller that knows the text's file and line adds them."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


class MissingExtra(RescorerError):
    """An optional library is not installed. The message says how to install it."""


def check_count(what: str, value: int | None, limit: int | None = None) -> None:
    """Refuse a number that is below 1 or above the limit."""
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


def quote(text: str, width: int = 60) -> str:
    """Make a user's text short and printable for a message."""
    return repr(text if len(text) <= width else text[:width] + "...")
