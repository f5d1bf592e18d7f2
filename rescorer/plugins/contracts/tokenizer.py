"""The contract of tokenizers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple


class Token(NamedTuple):
    """A token in its normal form, and the code points of the original that it came from."""

    text: str
    start: int
    end: int


class Tokenizer(ABC):
    """A way to split text into tokens. A token is not empty and holds no ASCII white space.

    The constructor's parameters are the plugin's options, which a model stores as JSON. Several
    threads may use one tokenizer at once.
    """

    _plugin_kind = "tokenizer"

    @abstractmethod
    def tokenize(self, text: str) -> list[Token]:
        """Return the tokens of a text in order, each with its offsets in the text."""

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        """Return each text as tokens separated by ASCII white space. Override this for speed."""
        return [" ".join(token.text for token in self.tokenize(text)) for text in texts]

    def join(self, tokens: Sequence[str]) -> str:
        """Join tokens into text for a person to read."""
        return " ".join(tokens)

    def options_for(self, language: str) -> dict[str, Any]:
        """Return the options that a model of this language needs, given a plain code such as `pt`.

        Each is used only if the user has left it at None, which must be its default.
        """
        return {}

    def learn(self, lines: Iterable[str]) -> str | None:
        """Return any state that the tokenizer needs, for a model to store, or None.

        The state may come from files or from `lines`, the training text. `lines` is empty when no
        model is being trained.
        """
        return None

    def restore(self, state: str) -> None:
        """Adopt the state that `learn` returned. If there is one, this is called before any use."""
        raise NotImplementedError
