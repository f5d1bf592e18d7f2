"""How a text becomes the words of a model: its tokenizer, and the limits of its vocabulary."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError, as_texts, check_count
from rescorer.io.corpus import Sentences
from rescorer.ngram.counting.vocabulary_builder import VocabularyBuilder
from rescorer.ngram.settings import TokenizerRecord
from rescorer.ngram.tokenization import choose_tokenizer
from rescorer.ngram.words.fields import split_lines
from rescorer.ngram.words.vocabulary import MARKERS, new_vocabulary
from rescorer.plugins.languages import check_language_code
from rescorer.plugins.specs import Spec
from rescorer.runtime.storage.scratch import scratch_file


class Rules(NamedTuple):
    """The options that decide how a text becomes a model's words."""

    tokenizer: Spec | None = None
    language: str = DEFAULT_LANGUAGE
    vocabulary: Iterable[str] | None = None
    min_count: int = 1
    max_words: int | None = None
    closed: bool = False
    backward: bool = False
    tokenized: bool = False
    """Whether the vocabulary consists of tokens already, as another model's does."""

    def checked_restriction(self) -> tuple[int, int | None] | None:
        """Check the rules, and return `min_count` and `max_words` if they leave words out."""
        check_language_code(self.language)
        check_count("--min-count", self.min_count)
        check_count("--max-words", self.max_words)
        restricted = self.min_count > 1 or self.max_words is not None
        if self.closed and restricted:
            raise RescorerError("--min-count and --max-words need <unk>. Leave out --closed.")
        return (self.min_count, self.max_words) if restricted else None


@contextmanager
def learning(
    spec: Spec, language: str, batches: Iterator[Sentences]
) -> Iterator[tuple[TokenizerRecord, Iterator[Sentences]]]:
    """Let a tokenizer learn from the batches, and yield its record with all the batches again.

    The batches that the tokenizer reads are kept in a temporary file, since a pipe can be read only
    once.
    """
    with scratch_file() as kept:

        def lines() -> Iterator[str]:
            for batch in batches:
                kept.write(json.dumps(batch, default=list).encode() + b"\n")
                yield from batch.lines

        record = choose_tokenizer(spec, lines(), language)
        kept.seek(0)
        yield record, chain((Sentences(*json.loads(line)) for line in kept), batches)


def start_vocabulary(rules: Rules, tokenizer: TokenizerRecord) -> VocabularyBuilder:
    """Return a vocabulary builder, which is limited to the user's word list if there is one."""
    index, _ = new_vocabulary()
    if rules.vocabulary is None:
        return VocabularyBuilder(index, allowed=None, closed=rules.closed)
    listed = as_texts("vocabulary", rules.vocabulary)
    if rules.tokenized:
        return VocabularyBuilder(new_vocabulary(listed)[0], allowed=index, closed=rules.closed)
    fields = split_lines(tokenizer.create().spaced(listed))
    index.add(fields.data, fields.spans)
    if len(index) == len(MARKERS):
        raise RescorerError("The vocabulary has no words for this tokenizer. Give one word a line.")
    # The untokenized words are allowed too, since a token may be cut differently on its own.
    return VocabularyBuilder(index, allowed=new_vocabulary(listed)[0], closed=rules.closed)
