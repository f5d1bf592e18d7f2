"""Trains a neural model: checks the options, reads the text, and fits a trainer's network to it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path

import numpy as np

from rescorer.defaults import DEFAULT_LANGUAGE, MAX_EPOCHS, NEURAL_EPOCHS
from rescorer.errors import RescorerError, check_count, check_type
from rescorer.io.corpus import Corpus, Sentences
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import FilePath
from rescorer.io.word_lists import read_word_list
from rescorer.neural.components import NetworkComponent, Origin
from rescorer.neural.corpus import read_text
from rescorer.neural.interpolation import Share
from rescorer.neural.model import NeuralModel
from rescorer.ngram.counting.rules import Rules
from rescorer.ngram.words.vocabulary import UNK
from rescorer.plugins.corpora import read_corpus
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, format_spec
from rescorer.runtime.devices import torch_device
from rescorer.runtime.notes import log

_MANY_WORDS = 30_000
_NO_MEMORY = re.compile("out of memory|allocate memory|not enough memory|ALLOC_FAILED")


def train_neural(
    corpus: Corpus,
    architecture: Spec = "lstm",
    *,
    held_out: Corpus | None = None,
    epochs: int = NEURAL_EPOCHS,
    seed: int = 0,
    checkpoint: FilePath | None = None,
    tokenizer: Spec | None = None,
    language: str = DEFAULT_LANGUAGE,
    vocabulary: FilePath | Iterable[str] | None = None,
    min_count: int = 1,
    max_words: int | None = None,
    backward: bool = False,
    split_sentences: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> NeuralModel:
    """Train a neural model on a path, several paths, or lines. See docs/neural-training.md."""
    check_type("checkpoint", checkpoint, str | os.PathLike | None, "a path")
    if isinstance(vocabulary, str | os.PathLike):
        vocabulary = read_word_list(vocabulary, encoding)
    return trained(
        read_corpus(corpus, encoding, split_sentences),
        None if held_out is None else read_corpus(held_out, encoding, split_sentences),
        Rules(tokenizer, language, vocabulary, min_count, max_words, backward=backward),
        architecture,
        epochs,
        seed,
        Path(checkpoint) if checkpoint else None,
    )


def trained(
    batches: Iterator[Sentences],
    held_out: Iterator[Sentences] | None,
    rules: Rules,
    architecture: Spec,
    epochs: int,
    seed: int,
    checkpoint: Path | None,
) -> NeuralModel:
    check_type("epochs", epochs, Integral, "a whole number")
    check_count("--epochs", epochs, MAX_EPOCHS)
    check_type("The seed", seed, Integral, "a whole number")
    if not 0 <= seed < 2**63:
        raise RescorerError(f"The seed is {seed}. Choose one from 0 to 2^63 - 1.")
    name, _, options = registry().choose("trainer", architecture)
    trainer, device = registry().create("trainer", architecture), torch_device()
    import torch

    from rescorer.neural.fitting import Fitting

    text = read_text(batches, held_out, rules)
    words = len(text.vocabulary)
    note = f"Training on {device}, with {len(text.tokens):,} tokens and a vocabulary of {words:,}."
    if words > _MANY_WORDS:
        note += " Time grows with the vocabulary, which --max-words limits."
    log.warning("%s", note)
    if checkpoint and not checkpoint.exists():
        log.warning("If this is interrupted, run it again to resume from %s.", checkpoint)
    job = f"{format_spec(name, options)} {seed} {text.checksum():x}"
    # Forking the generator leaves the caller's own sequence of random numbers undisturbed.
    with torch.random.fork_rng(devices=[]), _explained(name):
        fitting = Fitting(trainer, text, int(seed), job, device)
        fitting.run(epochs, checkpoint)
    origin = Origin(name, options, fitting.state.best_epoch, fitting.state.best_perplexity)
    component = NetworkComponent(origin, fitting.best, words)
    share = Share(name, 1.0, np.arange(words, dtype=np.int32), component)
    unknown_rate = float(text.counts[UNK] / len(text.tokens))
    return NeuralModel(text.settings, text.vocabulary, text.style, unknown_rate, [share])


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Blame an error on the plugin, unless its message says that torch ran out of memory."""
    with registry().entries("trainer")[name].blamed():
        try:
            yield
        except (RuntimeError, MemoryError) as error:
            if isinstance(error, RuntimeError) and not _NO_MEMORY.search(str(error)):
                raise
            raise RescorerError(
                f"Out of memory. Use --max-words, or give {name} a smaller size or batch."
            ) from error
