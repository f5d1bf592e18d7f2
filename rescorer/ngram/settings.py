"""What a model holds beside its words and numbers."""

from typing import Any

from msgspec import Struct

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.plugins.contracts import Tokenizer
from rescorer.plugins.registry import registry


class TokenizerRecord(Struct, frozen=True):
    """All that it takes to make the same tokenizer again."""

    name: str
    options: dict[str, Any]
    """Every option, so that a later change of a default leaves the model as it is."""
    state: str | None
    label: str
    """The name and the options as they were given, to show."""

    @property
    def essence(self) -> tuple[object, ...]:
        """Given a state, options such as the path that it was read from make no difference."""
        options = {k: v for k, v in self.options.items() if not (self.state and isinstance(v, str))}
        return self.name, self.state, options

    def create(self) -> Tokenizer:
        tokenizer: Tokenizer = registry().create("tokenizer", {"name": self.name, **self.options})
        if self.state is not None:
            tokenizer.restore(self.state)
        return tokenizer


class ModelSettings(Struct, frozen=True):
    tokenizer: TokenizerRecord
    language: str = DEFAULT_LANGUAGE
    smoothing: str | None = None
    normalised: bool = True
    closed: bool = False
    """Whether a word outside the vocabulary is an error, and not `<unk>`."""
    backward: bool = False
    """Whether the n-grams run from right to left, with `<s>` at a sentence's right end."""
