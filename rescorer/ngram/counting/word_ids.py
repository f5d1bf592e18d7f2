"""Turns a corpus into word ids."""

from collections.abc import Iterable, Iterator

from rescorer.errors import RescorerError
from rescorer.io.corpus import Sentences
from rescorer.ngram.counting.vocabulary_builder import VocabularyBuilder
from rescorer.ngram.settings import TokenizerRecord
from rescorer.ngram.words.fields import Fields, split_lines
from rescorer.ngram.words.vocabulary import frame_for_training
from rescorer.runtime.arrays import Array
from rescorer.runtime.executor import LOCAL, Executor


def encode_corpus(
    batches: Iterable[Sentences],
    tokenizer: TokenizerRecord,
    vocabulary: VocabularyBuilder,
    backward: bool,
    executor: Executor = LOCAL,
) -> Iterator[Array]:
    """Yield the word ids of each batch, with its sentences end to end as `<s> ... </s>`."""
    splitter, empty = tokenizer.create(), True
    executor.reload(splitter, tokenizer.create)

    def split(batch: Sentences) -> tuple[Sentences, Fields]:
        return batch._replace(lines=[]), split_lines(splitter.spaced(batch.lines))

    for batch, fields in executor.map(split, batches, releases_gil=True):
        ids = vocabulary.ids(batch, fields, slice(None))
        tokens, marker = frame_for_training(ids, fields.lines, backward)
        if marker >= 0:
            raise RescorerError(
                f"{batch.where(fields.line_of(marker))}: {fields.text(marker)} in mid-line. "
                "Put each sentence on a line of its own; its markers may be left out."
            )
        empty &= not len(tokens)
        yield tokens
    if empty:
        raise RescorerError(f"{batch.source}: no words. Give one sentence a line.")
