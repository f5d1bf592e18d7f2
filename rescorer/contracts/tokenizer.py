"""The contract of tokenizers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple


class Token(NamedTuple):
    """A token in its normal form, and the code points of the original that it came from."""

    text: str
    start: int
    end: int


class Tokenizer(ABC):
    """Text to tokens. A token is not empty and holds no ASCII white space.

    Several threads may use one tokenizer at once.
    """

    @abstractmethod
    def tokenize(self, text: str) -> list[Token]: ...

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        """Each text's tokens with ASCII white space between them. Override this for speed."""
        return [" ".join(token.text for token in self.tokenize(text)) for text in texts]

    @property
    def options(self) -> dict[str, Any]:
        """The constructor's arguments as JSON values, which a model stores to rebuild it."""
        return {}
