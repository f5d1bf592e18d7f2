"""A training text as one stream of word ids, in a temporary file that is read a piece at a time."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.corpus import Sentences
from rescorer.ngram.counting.rules import Rules, learning, start_vocabulary
from rescorer.ngram.counting.vocabulary_builder import VocabularyBuilder
from rescorer.ngram.counting.word_ids import encode_corpus
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import BOS, EOS, UNK
from rescorer.plugins.languages import find_language
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.runtime.storage.scratch import scratch_join
from rescorer.runtime.storage.workspace import blocks
from rescorer.text.writing import Style

_HELD_OUT_SHARE, _MAX_HELD_OUT = 0.05, 200_000
_MAX_UNKNOWN = 0.4
_SAMPLED_LINES, _SAMPLED_PER_BATCH = 20_000, 2_000


class TrainingText(NamedTuple):
    settings: ModelSettings
    vocabulary: StringIndex
    style: Style
    tokens: Array
    """The sentences to learn from, each followed by `</s>`."""
    held_out: Array
    """Other sentences in the same form, which tell when to stop."""
    counts: Array
    """The count of each word in `tokens`."""

    def checksum(self) -> int:
        checksum = zlib.crc32(self.vocabulary.data.data)
        for tokens in (self.tokens, self.held_out):
            for part in blocks(len(tokens)):
                checksum = zlib.crc32(tokens[part].data, checksum)
        return checksum


def read_text(
    batches: Iterator[Sentences], held_out: Iterator[Sentences] | None, rules: Rules
) -> TrainingText:
    """Encode a text, with the vocabulary that an n-gram model has under the same rules."""
    restriction = rules.checked_restriction()
    sample = _Sample()
    tokenizer = rules.tokenizer or find_language(rules.language).tokenizer
    with learning(tokenizer, rules.language, sample.taken_from(batches)) as (record, batches):
        builder = start_vocabulary(rules, record)
        tokens = _stream(encode_corpus(batches, record, builder, rules.backward))
    if restriction:
        new_ids = builder.restrict(_counts(tokens, len(builder.index)), *restriction)
        for part in blocks(len(tokens)):
            tokens[part] = new_ids[tokens[part]]
    builder.index.compact()
    if held_out is None:
        tokens, others = _split_off_held_out(tokens)
    else:
        known = VocabularyBuilder(builder.index, allowed=StringIndex.empty(), closed=False)
        others = _stream(encode_corpus(held_out, record, known, rules.backward))[:_MAX_HELD_OUT]
        _warn_if_unlike(others)
    settings = ModelSettings(record, rules.language, backward=rules.backward)
    counts = _counts(tokens, len(builder.index))
    return TrainingText(settings, builder.index, sample.style(), tokens, others, counts)


class _Sample:
    """Some lines from all over the first batches of a text, and the characters of them all."""

    def __init__(self) -> None:
        self._lines, self._characters = list[str](), set[str]()

    def taken_from(self, batches: Iterator[Sentences]) -> Iterator[Sentences]:
        for batch in batches:
            if len(self._lines) < _SAMPLED_LINES:
                self._lines += batch.lines[:: len(batch.lines) // _SAMPLED_PER_BATCH + 1]
            self._characters.update(*batch.lines)
            yield batch

    def style(self) -> Style:
        return Style.of(self._lines, self._characters)


def _stream(parts: Iterable[Array]) -> Array:
    return scratch_join(part[part != BOS] for part in parts)


def _counts(tokens: Array, words: int) -> Array:
    counts = np.zeros(words, np.int64)
    for part in blocks(len(tokens)):
        counts += np.bincount(tokens[part], minlength=words)
    return counts


def _warn_if_unlike(held_out: Array) -> None:
    if (unknown := np.mean(held_out[held_out != EOS] == UNK)) > _MAX_UNKNOWN:
        log.warning(
            "%.0f%% of the held-out words are unknown, so its perplexity says little. "
            "Hold out a text that is more like the corpus.",
            100 * unknown,
        )


def _split_off_held_out(tokens: Array) -> tuple[Array, Array]:
    """Cut the last sentences off a text. If the last one is long, the cut is inside it."""
    wanted = min(int(_HELD_OUT_SHARE * len(tokens)) + 1, _MAX_HELD_OUT)
    if len(tokens) < 10:
        raise RescorerError("The text is too short to hold a part of it out. Give more text.")
    before_cut = tokens[-2 * wanted : -wanted][::-1]
    size = wanted + int(np.argmax(before_cut == EOS))  # Go back to the nearest sentence's end.
    log.warning("The last %s tokens are held out. To use others, give --held-out.", f"{size:,}")
    return tokens[:-size], tokens[-size:]
