"""The contracts of language models, and of the plugins that load them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, BinaryIO, ClassVar

from rescorer.arrays import Array
from rescorer.contracts.scores import Perplexity, ScoredToken, TokenScores
from rescorer.corpus import Corpus, read_corpus
from rescorer.errors import RescorerError
from rescorer.text import DEFAULT_ENCODING

if TYPE_CHECKING:
    from rescorer.ngram.model import NgramModel


class Scorer(ABC):
    """A language model.

    `bos` conditions the first token on the start of a sentence, and `eos` scores its end as one
    more token.
    """

    name: str = "model"
    """A short label, which names the model's features."""
    language: str = "en"
    normalised: bool = True
    """Whether the scores are probabilities, so that perplexity has a meaning."""

    @abstractmethod
    def score_tokens(
        self, texts: Sequence[str], *, bos: bool = True, eos: bool = True
    ) -> TokenScores:
        """The log probability of every token of a batch of texts."""

    def explain(self, text: str, *, bos: bool = True, eos: bool = True) -> list[ScoredToken]:
        """One text's tokens, with their offsets and log probabilities."""
        raise RescorerError(f"The model {self.name} cannot give the offsets of its tokens.")

    def score(self, texts: Iterable[str], *, bos: bool = True, eos: bool = True) -> Array:
        """The natural log probability of each text."""
        if isinstance(texts, str):
            raise TypeError("score takes a list of texts; for one, use score([text])[0]")
        texts = texts if isinstance(texts, list) else list(texts)
        scores = self.score_tokens(texts, bos=bos, eos=eos)
        return scores.sums(scores.log_probabilities)

    def perplexity(
        self,
        corpus: Corpus,
        *,
        bos: bool = True,
        eos: bool = True,
        encoding: str = DEFAULT_ENCODING,
    ) -> Perplexity:
        """Perplexity on files or lines, one sentence a line."""
        if not self.normalised:
            raise RescorerError(
                f"The scores of {self.name} are not probabilities, so it has no perplexity. "
                "Compare it with other models by a task's accuracy."
            )
        total = Perplexity()
        for batch in read_corpus(corpus, encoding):
            total += Perplexity.of(self.score_tokens(batch.lines, bos=bos, eos=eos), eos)
        if not total.words:
            raise RescorerError(f"{batch.source}: no words. Give text with one sentence a line.")
        return total


class ModelSource(ABC):
    """Turns a name or a file into a scorer. Every source is asked, so import little up front."""

    suffix: ClassVar[str | None] = None
    """The file extension that `write` serves, if it does."""

    def matches_name(self, name: str) -> bool:
        """Whether this is the name of one of this source's models."""
        return False

    def matches_file(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes, once decompressed, is in this format."""
        return False

    @abstractmethod
    def load(self, source: str) -> Scorer: ...

    def write(self, model: "NgramModel", stream: BinaryIO) -> None:
        raise NotImplementedError
