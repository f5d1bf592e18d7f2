"""Turns a user's choice of tokenizer into the record that a model keeps."""

import os
from collections.abc import Iterable

from rescorer.io.streams import uncompressed
from rescorer.ngram.model_file import read_settings
from rescorer.ngram.settings import TokenizerRecord
from rescorer.plugins.contracts import Tokenizer
from rescorer.plugins.languages import primary_language
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, default_options, format_spec, spec_label


def choose_tokenizer(
    spec: Spec | os.PathLike[str], lines: Iterable[str] = (), language: str | None = None
) -> TokenizerRecord:
    """Return the record of the tokenizer that a spec names, or of the one in an .rlm file.

    A named tokenizer gets the options that suit the `language`, and may first learn from `lines`.
    """
    if isinstance(spec, os.PathLike) or (
        isinstance(spec, str) and uncompressed(spec or "-").suffix.lower() == ".rlm"
    ):
        return read_settings(os.fspath(spec)).tokenizer
    name, plugin, options = registry().choose("tokenizer", spec)
    tokenizer: Tokenizer = plugin(**options)
    label = spec_label(spec)
    suited = tokenizer.options_for(primary_language(language)) if language else {}
    if added := {key: value for key, value in suited.items() if options[key] is None}:
        options |= added
        tokenizer = plugin(**options)
        defaults = default_options(plugin)
        label = format_spec(name, {k: v for k, v in options.items() if v != defaults[k]})
    options = {key: value for key, value in options.items() if value is not None}
    return TokenizerRecord(name, options, tokenizer.learn(lines), label)
