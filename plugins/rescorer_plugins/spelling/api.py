"""The functions `correct` and `check`. See docs/python.md."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from rescorer.errors import MissingExtra, as_texts, check_text
from rescorer.io.streams import FilePath
from rescorer.plugins.languages import installed_languages
from rescorer.plugins.loading import (
    Models,
    has_default_model,
    listed,
)
from rescorer_plugins.spelling.correction.contracts import Correction
from rescorer_plugins.spelling.correction.spec import Confusions, CorrectorSpec, Words
from rescorer_plugins.spelling.markup.plain_text import choose_markup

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
    return checker_for(settings).check(text, markup=choose_markup(markup))


def warm_up() -> None:
    """Correct each language's sample with each of its default models."""
    for language in installed_languages():
        if has_default_model(language.code):
            with suppress(MissingExtra):  # The host reports that for the language's model.
                correct(language.sample, language=language.code)
                if domain := language.domain():
                    correct(language.sample, domain.model, language=language.code)
