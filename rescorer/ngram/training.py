"""From text to a model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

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
    check_language(language)
    check_count("--min-count", min_count)
    check_count("--max-words", max_words)
    cutoffs = checked_cutoffs(prune, order)
    name, plugin, options = registry().choose("smoothing", smoothing)
    method: Smoothing = plugin(**options)
    restricted = min_count > 1 or max_words is not None
    if closed and restricted:
        raise RescorerError("--min-count and --max-words need <unk>. Leave out --closed.")
    if counts and split_sentences:
        raise RescorerError("Counts have no sentences to split. Leave out --split-sentences.")
    if held_out is not None and not method.fits_held_out:
        raise RescorerError(f"The smoothing {name} fits nothing here. Leave out --held-out.")
    if held_out is None and counts and method.fits_held_out:
        raise RescorerError(f"On counts, the smoothing {name} needs text. Give --held-out.")

    batches = read_corpus(corpus, encoding, split_sentences)
    if counts:
        record = choose_tokenizer(tokenizer or "whitespace")
    else:
        default = "jieba:hmm=false" if primary_language(language) == "zh" else "words"
        record, batches = _learn_tokenizer(tokenizer or default, batches)
    splitter = record.create()
    builder = _start_vocabulary(vocabulary, splitter, closed, encoding)
    restriction = (min_count, max_words) if restricted else None
    sample = None
    if counts:
        orders = _count_listed(read_counts(batches, builder, backward), builder, restriction, order)
    else:
        tokens = encode_corpus(batches, splitter, builder, backward)
        if restriction:
            frequencies = np.bincount(tokens, minlength=len(builder.index))
            tokens = builder.restrict(frequencies, *restriction)[tokens]
        orders = count_ngrams(tokens, len(builder.index), order)
        sample = sample_sentences(tokens) if method.fits_held_out else None
        del tokens
    builder.index.compact()
    if vocabulary is not None and (share := orders[0].count[UNK] / orders[0].count.sum()) > 0.3:
        log.warning(
            "%.0f%% of the tokens are not in the vocabulary. Check its spelling.", 100 * share
        )
    if held_out is not None:
        known = VocabularyBuilder(builder.index, allowed=StringIndex.empty(), closed=closed)
        batches = read_corpus(held_out, encoding, split_sentences)
        sample = encode_corpus(batches, splitter, known, backward)
    estimator = Estimator(
        orders,
        method,
        closed=closed,
        cutoffs=cutoffs[: len(orders)],
        held_out=[] if sample is None else list(look_up(orders, sample, held_out is None)),
    )
    settings = Settings(
        record, language, spec_label(smoothing), method.normalised, closed, backward
    )
    return NgramModel(settings, builder.index, estimator.tables())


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


def _start_vocabulary(
    words: FilePath | Iterable[str] | None, tokenizer: Tokenizer, closed: bool, encoding: str
) -> VocabularyBuilder:
    index, _ = new_vocabulary()
    if words is None:
        return VocabularyBuilder(index, allowed=None, closed=closed)
    listed = read_word_list(words, encoding) if isinstance(words, str | os.PathLike) else [*words]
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
