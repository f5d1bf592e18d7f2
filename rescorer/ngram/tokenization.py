"""Turns a user's choice of tokenizer into the record that a model keeps."""

import os
from collections.abc import Iterable

from rescorer.io.streams import uncompressed
from rescorer.ngram.model_file import read_model
from rescorer.ngram.settings import TokenizerRecord
from rescorer.plugins.contracts import Tokenizer
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, spec_label


def choose_tokenizer(spec: Spec | os.PathLike[str], lines: Iterable[str] = ()) -> TokenizerRecord:
    """Return the record of the tokenizer that a spec names, or of the one in an .rlm file.

    A named tokenizer may first learn from `lines`.
    """
    if isinstance(spec, os.PathLike) or (
        isinstance(spec, str) and uncompressed(spec or "-").suffix.lower() == ".rlm"
    ):
        return read_model(os.fspath(spec)).settings.tokenizer
    name, plugin, options = registry().choose("tokenizer", spec)
    tokenizer: Tokenizer = plugin(**options)
    return TokenizerRecord(name, options, tokenizer.learn(lines), spec_label(spec))
