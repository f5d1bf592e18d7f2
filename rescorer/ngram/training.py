"""Trains an n-gram model: checks the options, counts the corpus and estimates the tables."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral

from rescorer.defaults import DEFAULT_LANGUAGE, DEFAULT_ORDER, DEFAULT_SMOOTHING
from rescorer.errors import RescorerError, check_count, check_type
from rescorer.io.corpus import Corpus
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import FilePath
from rescorer.io.word_lists import read_word_list
from rescorer.ngram.counted_corpus import NEEDS_TEXT, count
from rescorer.ngram.counting.rules import Rules
from rescorer.ngram.estimation.cutoffs import checked_cutoffs
from rescorer.ngram.model import NgramModel
from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.plugins.corpora import read_corpus
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec
from rescorer.runtime.executor import open_executor
from rescorer.runtime.storage.memory import parse_size


def train(
    corpus: Corpus,
    *,
    order: int = DEFAULT_ORDER,
    smoothing: Spec = DEFAULT_SMOOTHING,
    tokenizer: Spec | None = None,
    language: str = DEFAULT_LANGUAGE,
    vocabulary: FilePath | Iterable[str] | None = None,
    min_count: int = 1,
    max_words: int | None = None,
    closed: bool = False,
    backward: bool = False,
    prune: Sequence[int] | str = (),
    held_out: Corpus | None = None,
    counts: bool = False,
    split_sentences: bool = False,
    encoding: str = DEFAULT_ENCODING,
    memory: int | str | None = None,
    cluster: str | None = None,
) -> NgramModel:
    """Train an n-gram model on a path, several paths, or lines. See docs/training.md."""
    check_type("The order", order, Integral, "a whole number")
    check_count("The order", order, MAX_ORDER)
    cutoffs = checked_cutoffs(prune, order)
    name, plugin, options = registry().choose("smoothing", smoothing)
    fits = plugin(**options).fits_held_out
    if counts and split_sentences:
        raise RescorerError("Counts have no sentences to split. Leave out --split-sentences.")
    if counts and (memory or cluster):
        raise RescorerError("Counts are read in memory, here. Leave out --memory and --cluster.")
    if held_out is not None and not fits:
        raise RescorerError(f"The smoothing {name} fits nothing here. Leave out --held-out.")
    if held_out is None and counts and fits:
        raise RescorerError(NEEDS_TEXT.format(name))
    if isinstance(vocabulary, str | os.PathLike):
        vocabulary = read_word_list(vocabulary, encoding)
    rules = Rules(tokenizer, language, vocabulary, min_count, max_words, closed, backward)
    budget = None if memory is None else parse_size(memory)
    with open_executor(cluster) as executor:
        batches = read_corpus(corpus, encoding, split_sentences)
        counted = count(batches, order, rules, counts, fits, budget, executor)
    if held_out is not None:
        counted = counted.fitting_to(read_corpus(held_out, encoding, split_sentences))
    return counted.estimate(smoothing, cutoffs)
