"""Training a context network. See docs/correcting.md."""

from collections.abc import Iterator

from rescorer.defaults import DEFAULT_LANGUAGE, MAX_EPOCHS
from rescorer.errors import RescorerError, check_count, check_type
from rescorer.io.corpus import Corpus
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.plugins.corpora import read_corpus
from rescorer.plugins.languages import check_language_code, find_language
from rescorer.runtime.progress import progress
from rescorer_plugins.spelling.correction.spec import Confusions, confusion_sets
from rescorer_plugins.spelling.noisy_channel.application import NoisyChannel
from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork
from rescorer_plugins.spelling.noisy_channel.context.training import train_network
from rescorer_plugins.spelling.noisy_channel.orthography import Orthography


def train_context(
    corpus: Corpus,
    *,
    language: str = DEFAULT_LANGUAGE,
    confusions: Confusions = (),
    epochs: int = 3,
    split_sentences: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> ContextNetwork:
    """Train a network on correct text, to give to `correct` or `check` among their models."""
    check_type("epochs", epochs, int, "a whole number")
    check_count("--epochs", epochs, MAX_EPOCHS)
    check_language_code(language)
    corrector = find_language(language).corrector(False) or NoisyChannel(Orthography())
    if not isinstance(corrector, NoisyChannel):
        raise RescorerError(
            f"A context network cannot be trained for {language}. Train an n-gram model for it."
        )
    sets = confusion_sets(confusions, encoding)

    def texts() -> Iterator[str]:
        with progress("Reading", None) as advance:
            for batch in read_corpus(corpus, encoding, split_sentences):
                yield "\n\n".join(batch.lines)
                advance(len(batch.lines))

    return train_network(texts(), corrector.orthography, sets, language, epochs)
