"""The error that rescorer raises for bad input."""


class RescorerError(Exception):
    """Bad input or usage. The message says where, what is wrong and what to do about it."""


def at(source: str, line: int) -> str:
    """A place in a file, as messages name it."""
    return f"{source}, line {line}"


def quote(text: str, width: int = 60) -> str:
    """A user's text, made short and printable for a message."""
    return repr(text if len(text) <= width else text[:width] + "...")
