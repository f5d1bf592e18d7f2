"""Reads a corpus, and refuses a model or candidate lists that were given as text by mistake."""

import re
from collections.abc import Iterator

from rescorer.errors import RescorerError
from rescorer.io.corpus import Corpus, Sentences, read_sentences
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.plugins.registry import registry


def read_corpus(
    corpus: Corpus, encoding: str = DEFAULT_ENCODING, split_sentences: bool = False
) -> Iterator[Sentences]:
    """Read a path, several paths, or lines, in batches. A model or a file of lists is refused."""
    return read_sentences(corpus, encoding, split_sentences, _refuse_other_files)


def _refuse_other_files(name: str, head: bytes) -> None:
    refuse_model(name, head)
    if re.match(rb'[^\n]{0,4}\{[^\n]*"candidates"\s*:\s*\[', head):
        raise RescorerError(
            f"{name}: these are candidate lists, not text. Give them to `rescorer rescore`, or "
            "take out their sentences, as `jq -r .reference` does."
        )


def refuse_model(name: str, head: bytes) -> None:
    """Raise an error if any model plugin recognises the file that starts with `head`."""
    if registry().create_all("model", lambda source: source.matches_file(head)):
        raise RescorerError(
            f"{name}: this is a language model. A model goes after -m, and `rescorer convert` "
            "changes its format."
        )
