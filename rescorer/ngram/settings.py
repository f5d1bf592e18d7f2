"""The settings that a model keeps beside its vocabulary and tables."""

from typing import Any

from msgspec import Struct

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.plugins.contracts import Tokenizer
from rescorer.plugins.registry import registry


class TokenizerRecord(Struct, frozen=True):
    """The description of a tokenizer, complete enough to create the same one again."""

    name: str
    options: dict[str, Any]
    """Every option, so that a later change of a default leaves the model as it is."""
    state: str | None
    """The result of the tokenizer's `learn`, from which it is restored."""
    label: str
    """The name and the options as the user gave them, for display."""

    @property
    def essence(self) -> tuple[object, ...]:
        """A value that is equal for two records whose tokenizers behave alike.

        If there is a saved state, string options are left out, since an option such as the path
        that the state was read from no longer makes a difference. So are unset options, which the
        record of an older model may lack.
        """
        options = {
            key: value
            for key, value in self.options.items()
            if value is not None and not (self.state and isinstance(value, str))
        }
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
    unk_spelling: str = "<unk>"
    """How an ARPA file spells the unknown word, since Kaldi drops one that its own list lacks."""
