"""From text to a model."""

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts import Smoothing, Tokenizer
from rescorer.corpus import Corpus, Sentences, read_corpus
from rescorer.errors import RescorerError, at
from rescorer.ngram.counting import MAX_TOKENS, count_ngrams
from rescorer.ngram.estimation import estimate
from rescorer.ngram.fields import Fields, split_lines
from rescorer.ngram.model import NgramModel
from rescorer.ngram.model_file import Settings
from rescorer.ngram.strings import StringIndex
from rescorer.ngram.tables import MAX_ORDER, Tables
from rescorer.ngram.vocabulary import frame_for_training, new_vocabulary
from rescorer.parallel import thread_map
from rescorer.registry import registry
from rescorer.text import DEFAULT_ENCODING


def train(
    corpus: Corpus,
    *,
    order: int = 3,
    smoothing: str = "modified-kneser-ney",
    tokenizer: str = "words",
    language: str = "en",
    encoding: str = DEFAULT_ENCODING,
) -> NgramModel:
    """Train an n-gram model on a path, several paths, or lines, with one sentence a line."""
    if not 1 <= order <= MAX_ORDER:
        raise RescorerError(f"The order is {order}. Choose one from 1 to {MAX_ORDER}.")
    method: Smoothing = registry().create("smoothing", smoothing)
    splitter: Tokenizer = registry().create("tokenizer", tokenizer)
    vocabulary, tokens = _encode(corpus, splitter, encoding)
    counts = count_ngrams(tokens, len(vocabulary), order)
    del tokens
    tables = Tables.build([len(ngrams.word) for ngrams in counts], estimate(counts, method))
    return NgramModel(
        Settings(tokenizer, splitter.options, language, smoothing), vocabulary, tables
    )


def _encode(corpus: Corpus, tokenizer: Tokenizer, encoding: str) -> tuple[StringIndex, Array]:
    """The vocabulary, and the whole corpus as word ids."""

    def split(batch: Sentences) -> tuple[Sentences, Fields]:
        return batch, split_lines(tokenizer.spaced(batch.lines))

    vocabulary, _ = new_vocabulary()
    parts, total = [], 0
    for batch, fields in thread_map(split, read_corpus(corpus, encoding)):
        tokens, marker = frame_for_training(vocabulary.add(fields.data, fields.spans), fields.lines)
        if marker >= 0:
            line = batch.first_line + int(np.searchsorted(fields.lines, marker, "right")) - 1
            raise RescorerError(
                f"{at(batch.source, line)}: {fields.text(marker)} in mid-line. "
                "Put each sentence on a line of its own; its markers may be left out."
            )
        parts.append(tokens)
        if (total := total + len(tokens)) > MAX_TOKENS:
            raise RescorerError(f"The corpus has over {MAX_TOKENS:,} tokens. Train on a part.")
    if not total:
        raise RescorerError(f"{batch.source}: no words to train on. Give one sentence a line.")
    vocabulary.compact()
    return vocabulary, np.concatenate(parts)
