"""Correcting, checking and converting text."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, cast

from rescorer.errors import as_texts, check_text
from rescorer.io.streams import FilePath
from rescorer.plugins.contracts.candidates import Candidate
from rescorer.plugins.loading import (
    Models,
    listed,
    versioned,
)
from rescorer.plugins.markups import choose_markup
from rescorer_plugins.pinyin.transliterator import load_transliterator
from rescorer_plugins.spelling.correction.contracts import Correction
from rescorer_plugins.spelling.correction.spec import Confusions, CorrectorSpec, Words

if TYPE_CHECKING:
    from rescorer_plugins.spelling.checking.findings import Finding


def correct(
    text: str,
    models: Models = None,
    *,
    markup: str | None = None,
    app: str | None = None,
    language: str | None = None,
    threshold: float | None = None,
    words: Words = (),
    confusions: Confusions = (),
    weights: Mapping[str, float] | FilePath | None = None,
) -> Correction:
    """Correct a text's spelling. The first n-gram model searches, and others are a second pass."""
    from rescorer_plugins.spelling.checking.corrections import correct_document
    from rescorer_plugins.spelling.checking.documents import Document

    check_text("correct", text)
    spec = CorrectorSpec.of(listed(models), app, weights, words, confusions, language)
    return correct_document(Document(text, choose_markup(markup)), spec, threshold)


def check(
    text: str,
    models: Models = None,
    *,
    markdown: bool = False,
    markup: str | None = None,
    strict: bool | None = None,
    language: str | None = None,
    threshold: float | None = None,
    words: Words = (),
    doubtful: bool | None = None,
    config: FilePath | None = None,
) -> list["Finding"]:
    """Return the findings that `rescorer check` would report for a text.

    The arguments take the place of the settings in `config`, except that `words` adds to them.
    """
    from rescorer_plugins.spelling.checking.checker import checker_for
    from rescorer_plugins.spelling.checking.settings import CheckSettings, read_settings

    check_text("check", text)
    is_file = isinstance(words, str | os.PathLike)
    files, own = ([words], []) if is_file else ([], as_texts("words", cast(Iterable[str], words)))
    settings = (read_settings(config) if config else CheckSettings()).updated(
        models=[*listed(models)],
        language=language,
        threshold=threshold,
        doubtful=doubtful,
        strict=strict,
        dictionaries=files,
        words=own,
    )
    return checker_for(settings).check(text, markup=choose_markup(markup, markdown))


def pinyin(
    text: str, models: Models = None, *, top: int = 1, fuzzy: bool = False
) -> list[Candidate]:
    """Return the likeliest Chinese sentences for some pinyin, best first."""
    check_text("pinyin", text)
    conversion = load_transliterator(
        "pinyin:fuzzy=true" if fuzzy else "pinyin", versioned(listed(models))
    )
    [candidates] = conversion.convert([text], top)
    return candidates
