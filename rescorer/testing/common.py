"""What the contract tests share: awkward texts, and a way to fail."""

from collections.abc import Iterator
from contextlib import contextmanager

from rescorer.errors import RescorerError

TEXTS = (
    "The cat is cute.",
    "",
    " \t",
    "  Well,  Anna (my friend)\tcan’t go\nat 3.15!\r\n",
    "🙂 Cafe\u0301 İstanbul\u00a0parseHTTPHeader",
    "今天天气很好。OK？",
    "the cat",
)


def require(condition: object, message: str) -> None:
    if not condition:  # Not `assert`, which python -O removes.
        raise AssertionError(message)


@contextmanager
def errors_as_failures() -> Iterator[None]:
    """Report an error that the host raises about a plugin as a failed test."""
    try:
        yield
    except RescorerError as error:
        raise AssertionError(str(error)) from error
