"""From the name of a tokenizer to the record of it that a model keeps."""

import os
from collections.abc import Iterable

from rescorer.io.streams import uncompressed
from rescorer.ngram.model_file import read_model
from rescorer.ngram.settings import TokenizerRecord
from rescorer.plugins.contracts import Tokenizer
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, spec_label


def choose_tokenizer(spec: Spec | os.PathLike[str], lines: Iterable[str] = ()) -> TokenizerRecord:
    """The tokenizer of this name, which may learn from the lines, or that of this .rlm file."""
    if isinstance(spec, os.PathLike) or (
        isinstance(spec, str) and uncompressed(spec or "-").suffix.lower() == ".rlm"
    ):
        return read_model(os.fspath(spec)).settings.tokenizer
    name, plugin, options = registry().choose("tokenizer", spec)
    tokenizer: Tokenizer = plugin(**options)
    return TokenizerRecord(name, options, tokenizer.learn(lines), spec_label(spec))
