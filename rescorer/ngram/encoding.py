"""A corpus as an array of word ids."""

from collections.abc import Iterable

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts import Tokenizer
from rescorer.corpus import Sentences
from rescorer.errors import RescorerError
from rescorer.ngram.counting import MAX_TOKENS
from rescorer.ngram.fields import Fields, split_lines
from rescorer.ngram.vocabulary import frame_for_training
from rescorer.ngram.vocabulary_builder import VocabularyBuilder
from rescorer.parallel import thread_map


def encode_corpus(
    batches: Iterable[Sentences],
    tokenizer: Tokenizer,
    vocabulary: VocabularyBuilder,
    backward: bool,
) -> Array:
    """Every sentence as `<s> ... </s>`, end to end."""

    def split(batch: Sentences) -> tuple[Sentences, Fields]:
        return batch, split_lines(tokenizer.spaced(batch.lines))

    parts, total = [], 0
    for batch, fields in thread_map(split, batches):
        ids = vocabulary.ids(batch, fields, slice(None))
        tokens, marker = frame_for_training(ids, fields.lines, backward)
        if marker >= 0:
            raise RescorerError(
                f"{batch.where(fields.line_of(marker))}: {fields.text(marker)} in mid-line. "
                "Put each sentence on a line of its own; its markers may be left out."
            )
        parts.append(tokens)
        if (total := total + len(tokens)) > MAX_TOKENS:
            raise RescorerError(f"The corpus has over {MAX_TOKENS:,} tokens. Train on a part.")
    if not total:
        raise RescorerError(f"{batch.source}: no words to train on. Give one sentence a line.")
    return np.concatenate(parts)
