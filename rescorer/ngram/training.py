"""From text to a model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rescorer.arrays import Array
from rescorer.contracts import Smoothing, Tokenizer
from rescorer.corpus import Corpus, Sentences, read_corpus
from rescorer.errors import RescorerError, check_count
from rescorer.files import FilePath
from rescorer.models import primary_language
from rescorer.ngram.count_file import Counted, complete_counts, read_counts
from rescorer.ngram.counting import Counts, count_ngrams
from rescorer.ngram.cutoffs import checked_cutoffs
from rescorer.ngram.encoding import encode_corpus
from rescorer.ngram.estimation import Estimator
from rescorer.ngram.fields import split_lines
from rescorer.ngram.held_out import look_up, sample_sentences
from rescorer.ngram.model import NgramModel
from rescorer.ngram.settings import Settings, TokenizerRecord, check_language
from rescorer.ngram.strings import StringIndex
from rescorer.ngram.tables import MAX_ORDER
from rescorer.ngram.tokenization import choose_tokenizer
from rescorer.ngram.vocabulary import EOS, MARKERS, UNK, new_vocabulary
from rescorer.ngram.vocabulary_builder import VocabularyBuilder
from rescorer.registry import registry
from rescorer.reporting import log
from rescorer.specs import Spec, spec_label
from rescorer.text import DEFAULT_ENCODING
from rescorer.word_list import read_word_list

_NEEDS_TEXT = "On counts, the smoothing {} needs text. Give --held-out."


def train(
    corpus: Corpus,
    *,
    order: int = 3,
    smoothing: Spec = "modified-kneser-ney",
    tokenizer: Spec | None = None,
    language: str = "en",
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
) -> NgramModel:
    """Train an n-gram model on a path, several paths, or lines. See docs/training.md."""
    check_count("The order", order, MAX_ORDER)
    cutoffs = checked_cutoffs(prune, order)
    name, plugin, options = registry().choose("smoothing", smoothing)
    fits = plugin(**options).fits_held_out
    if counts and split_sentences:
        raise RescorerError("Counts have no sentences to split. Leave out --split-sentences.")
    if held_out is not None and not fits:
        raise RescorerError(f"The smoothing {name} fits nothing here. Leave out --held-out.")
    if held_out is None and counts and fits:
        raise RescorerError(_NEEDS_TEXT.format(name))
    if isinstance(vocabulary, str | os.PathLike):
        vocabulary = read_word_list(vocabulary, encoding)
    rules = Rules(tokenizer, language, vocabulary, min_count, max_words, closed, backward)
    counted = count(read_corpus(corpus, encoding, split_sentences), order, rules, counts, fits)
    if held_out is not None:
        counted = counted.fitting_to(read_corpus(held_out, encoding, split_sentences))
    return counted.estimate(smoothing, cutoffs)


class Rules(NamedTuple):
    """How a text becomes a model's words."""

    tokenizer: Spec | None = None
    language: str = "en"
    vocabulary: Iterable[str] | None = None
    min_count: int = 1
    max_words: int | None = None
    closed: bool = False
    backward: bool = False
    tokenized: bool = False
    """Whether the vocabulary is of tokens already, as another model's is."""


class CountedCorpus(NamedTuple):
    settings: Settings
    vocabulary: StringIndex
    orders: list[Counts]
    sample: Array | None
    """The tokens that a smoothing may be fitted to."""
    sample_is_counted: bool = True

    def up_to(self, order: int) -> "CountedCorpus":
        """The lower orders, which can be estimated while these counts stay."""
        return self._replace(orders=self.orders[:order])

    def fitting_to(self, batches: Iterable[Sentences]) -> "CountedCorpus":
        settings, nothing = self.settings, StringIndex.empty()
        known = VocabularyBuilder(self.vocabulary, allowed=nothing, closed=settings.closed)
        sample = encode_corpus(batches, settings.tokenizer.create(), known, settings.backward)
        return self._replace(sample=sample, sample_is_counted=False)

    def estimate(self, smoothing: Spec, cutoffs: Sequence[int]) -> NgramModel:
        """This uses the counts up, to free their memory on the way."""
        method: Smoothing = registry().create("smoothing", smoothing)
        held_out = []
        if method.fits_held_out:
            if self.sample is None:
                raise RescorerError(_NEEDS_TEXT.format(spec_label(smoothing)))
            held_out = list(look_up(self.orders, self.sample, self.sample_is_counted))
        estimator = Estimator(
            self.orders,
            method,
            closed=self.settings.closed,
            cutoffs=cutoffs[: len(self.orders)],
            held_out=held_out,
        )
        settings = replace(
            self.settings, smoothing=spec_label(smoothing), normalised=method.normalised
        )
        return NgramModel(settings, self.vocabulary, estimator.tables())


def count(
    batches: Iterator[Sentences], order: int, rules: Rules, listed: bool, sampled: bool
) -> CountedCorpus:
    """Count a text, or read `listed` counts. A smoothing that fits needs the text `sampled`."""
    check_language(rules.language)
    check_count("--min-count", rules.min_count)
    check_count("--max-words", rules.max_words)
    restricted = rules.min_count > 1 or rules.max_words is not None
    if rules.closed and restricted:
        raise RescorerError("--min-count and --max-words need <unk>. Leave out --closed.")
    if listed:
        record = choose_tokenizer(rules.tokenizer or "whitespace")
    else:
        default = "jieba:hmm=false" if primary_language(rules.language) == "zh" else "words"
        record, batches = _learn_tokenizer(rules.tokenizer or default, batches)
    splitter = record.create()
    builder = _start_vocabulary(rules, splitter)
    restriction = (rules.min_count, rules.max_words) if restricted else None
    sample = None
    if listed:
        given = read_counts(batches, builder, rules.backward)
        orders = _count_listed(given, builder, restriction, order)
    else:
        tokens = encode_corpus(batches, splitter, builder, rules.backward)
        if restriction:
            frequencies = np.bincount(tokens, minlength=len(builder.index))
            tokens = builder.restrict(frequencies, *restriction)[tokens]
        orders = count_ngrams(tokens, len(builder.index), order)
        sample = sample_sentences(tokens) if sampled else None
    builder.index.compact()
    unknown = orders[0].count[UNK] / orders[0].count.sum()
    if rules.vocabulary is not None and unknown > 0.3:
        log.warning(
            "%.0f%% of the tokens are not in the vocabulary. Check its spelling.", 100 * unknown
        )
    settings = Settings(record, rules.language, closed=rules.closed, backward=rules.backward)
    return CountedCorpus(settings, builder.index, orders, sample)


def _learn_tokenizer(
    spec: Spec, batches: Iterator[Sentences]
) -> tuple[TokenizerRecord, Iterator[Sentences]]:
    """The tokenizer, and all the batches. Those that it reads are kept, as a pipe comes once."""
    kept = []

    def lines() -> Iterator[str]:
        for batch in batches:
            kept.append(batch)
            yield from batch.lines

    return choose_tokenizer(spec, lines()), chain(kept, batches)


def _start_vocabulary(rules: Rules, tokenizer: Tokenizer) -> VocabularyBuilder:
    (index, _), closed = new_vocabulary(), rules.closed
    if rules.vocabulary is None:
        return VocabularyBuilder(index, allowed=None, closed=closed)
    listed = [*rules.vocabulary]
    if rules.tokenized:
        return VocabularyBuilder(new_vocabulary(listed)[0], allowed=index, closed=closed)
    fields = split_lines(tokenizer.spaced(listed))
    index.add(fields.data, fields.spans)
    if len(index) == len(MARKERS):
        raise RescorerError("The vocabulary has no words for this tokenizer. Give one word a line.")
    # A token of running text may be cut differently when it stands alone.
    return VocabularyBuilder(index, allowed=new_vocabulary(listed)[0], closed=closed)


def _count_listed(
    listed: list[Counted],
    builder: VocabularyBuilder,
    restriction: tuple[int, int | None] | None,
    order: int,
) -> list[Counts]:
    if len(listed) < order:
        log.warning("The counts stop at order %d, and so does the model.", len(listed))
    orders = complete_counts(listed, len(builder.index))
    if not orders[0].count[EOS]:
        log.warning("No count has </s>, so the model seldom ends a sentence. Score with --no-eos.")
    if restriction:
        new_ids: Array = builder.restrict(orders[0].count, *restriction)
        merged = [Counted(new_ids[words], count) for words, count in listed]
        orders = complete_counts(merged, len(builder.index))
    return orders[:order]
