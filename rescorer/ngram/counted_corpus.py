"""A corpus as counts under a vocabulary, from which any number of models can be estimated."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from rescorer.errors import RescorerError
from rescorer.io.corpus import Sentences
from rescorer.ngram.counting.burrows_wheeler import count_by_sorting
from rescorer.ngram.counting.count_file import CountRows, complete_counts, read_counts
from rescorer.ngram.counting.induced_sorting import Counts, count_ngrams, word_counts
from rescorer.ngram.counting.rules import Rules, learning, start_vocabulary
from rescorer.ngram.counting.spilling import store_corpus
from rescorer.ngram.counting.vocabulary_builder import VocabularyBuilder
from rescorer.ngram.counting.word_ids import encode_corpus
from rescorer.ngram.estimation.estimator import Estimator
from rescorer.ngram.estimation.held_out import look_up, sample_sentences
from rescorer.ngram.model import NgramModel
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.tokenization import choose_tokenizer
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import EOS, UNK
from rescorer.plugins.contracts import Smoothing
from rescorer.plugins.languages import find_language
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, spec_label
from rescorer.runtime.arrays import Array
from rescorer.runtime.executor import LOCAL, Executor
from rescorer.runtime.notes import log
from rescorer.runtime.storage.workspace import IN_MEMORY, Workspace

NEEDS_TEXT = "On counts, the smoothing {} needs text. Give --held-out."


class CountedCorpus(NamedTuple):
    """The counts of each order, with all else that is needed to estimate a model from them."""

    settings: ModelSettings
    vocabulary: StringIndex
    orders: list[Counts]
    space: Workspace
    sample: Array | None
    """The tokens that a smoothing may be fitted to."""
    sample_is_counted: bool = True
    """Whether the sample is part of the counted text, so that fitting must leave one out."""

    def up_to(self, order: int) -> "CountedCorpus":
        """Return the counts up to an order. `estimate` on the result leaves these intact."""
        return self._replace(orders=self.orders[:order])

    def fitting_to(self, batches: Iterable[Sentences]) -> "CountedCorpus":
        """Return the same counts, with a sample of this held-out text for a smoothing to fit to."""
        settings, nothing = self.settings, StringIndex.empty()
        known = VocabularyBuilder(self.vocabulary, allowed=nothing, closed=settings.closed)
        parts = encode_corpus(batches, settings.tokenizer, known, settings.backward)
        with self.space.watched():
            sample = sample_sentences(self.space.join(parts))
        return self._replace(sample=sample, sample_is_counted=False)

    def estimate(self, smoothing: Spec, cutoffs: Sequence[int]) -> NgramModel:
        """Estimate a model. This empties `orders`, to free the counts' memory on the way."""
        method: Smoothing = registry().create("smoothing", smoothing)
        settings = replace(
            self.settings, smoothing=spec_label(smoothing), normalised=method.normalised
        )
        with self.space.watched():
            held_out = []
            if method.fits_held_out:
                if self.sample is None:
                    raise RescorerError(NEEDS_TEXT.format(spec_label(smoothing)))
                held_out = list(look_up(self.orders, self.sample, self.sample_is_counted))
            estimator = Estimator(
                self.orders,
                method,
                self.space,
                closed=settings.closed,
                cutoffs=cutoffs[: len(self.orders)],
                held_out=held_out,
            )
            return NgramModel(settings, self.vocabulary, estimator.tables())


def count(
    batches: Iterator[Sentences],
    order: int,
    rules: Rules,
    from_counts: bool,
    keep_sample: bool,
    budget: int | None = None,
    executor: Executor = LOCAL,
) -> CountedCorpus:
    """Count the n-grams of a text, or read a file of counts if `from_counts` is true.

    With `keep_sample`, a sample of the text is kept for a smoothing that fits its parameters.
    """
    restriction = rules.checked_restriction()
    if from_counts:
        record = choose_tokenizer(rules.tokenizer or "whitespace", language=rules.language)
        space, sample = IN_MEMORY, None
        builder = start_vocabulary(rules, record)
        given = read_counts(batches, builder, rules.backward)
        orders = _count_listed(given, builder, restriction, order)
    else:
        tokenizer = rules.tokenizer or find_language(rules.language).tokenizer
        with learning(tokenizer, rules.language, batches) as (record, batches):
            builder = start_vocabulary(rules, record)
            parts = encode_corpus(batches, record, builder, rules.backward, executor)
            tokens, space = store_corpus(parts, order, budget)
        with space.watched():
            if restriction:
                new_ids = builder.restrict(word_counts(tokens, len(builder.index)), *restriction)
                tokens = space.map(new_ids.take, tokens)
            if executor.is_remote or space is not IN_MEMORY:
                orders = count_by_sorting(tokens, len(builder.index), order, space, executor)
            else:
                orders = count_ngrams(tokens, len(builder.index), order)
            sample = sample_sentences(tokens) if keep_sample else None
    builder.index.compact()
    unknown = orders[0].count[UNK] / orders[0].count.sum()
    if rules.vocabulary is not None and unknown > 0.3:
        log.warning(
            "%.0f%% of the tokens are not in the vocabulary. Check its spelling.", 100 * unknown
        )
    settings = ModelSettings(record, rules.language, closed=rules.closed, backward=rules.backward)
    return CountedCorpus(settings, builder.index, orders, space, sample)


def _count_listed(
    listed: list[CountRows],
    builder: VocabularyBuilder,
    restriction: tuple[int, int | None] | None,
    order: int,
) -> list[Counts]:
    """Turn the n-grams of a file of counts into sorted counts, and apply any `restriction`."""
    if len(listed) < order:
        log.warning("The counts stop at order %d, and so does the model.", len(listed))
    orders = complete_counts(listed, len(builder.index))
    if not orders[0].count[EOS]:
        log.warning("No count has </s>, so the model seldom ends a sentence. Score with --no-eos.")
    if restriction:
        new_ids: Array = builder.restrict(orders[0].count, *restriction)
        merged = [CountRows(new_ids[words], count) for words, count in listed]
        orders = complete_counts(merged, len(builder.index))
    return orders[:order]
