"""The contract of tokenizers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Token(NamedTuple):
    """A token in its normal form, and the code points of the original that it came from."""

    text: str
    start: int
    end: int


class Tokenizer(ABC):
    """Text to tokens. A token is not empty and holds no ASCII white space.

    The constructor's parameters are the options, which a model stores as JSON. Several threads may
    use one tokenizer at once.
    """

    _plugin_kind = "tokenizer"

    @abstractmethod
    def tokenize(self, text: str) -> list[Token]: ...

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        """Each text's tokens with ASCII white space between them. Override this for speed."""
        return [" ".join(token.text for token in self.tokenize(text)) for text in texts]

    def join(self, tokens: Sequence[str]) -> str:
        """Tokens as text to read."""
        return " ".join(tokens)

    def learn(self, lines: Iterable[str]) -> str | None:
        """Any state that the tokenizer needs, from the training text or from files, for a model to
        store. There are no lines when no model is being trained."""
        return None

    def restore(self, state: str) -> None:
        """Take the state that `learn` gave. If it gave one, this is called before any use."""
        raise NotImplementedError
