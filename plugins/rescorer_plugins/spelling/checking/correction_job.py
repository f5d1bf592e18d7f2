"""Corrects a file of any length section by section, on all cores or across a cluster."""

from collections.abc import Generator, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from rescorer.errors import RescorerError
from rescorer.io.lines import read_exactly
from rescorer.io.rewriting import rewriting
from rescorer.io.streams import FilePath, is_standard, name_of, version_of
from rescorer.plugins.contracts import Markup
from rescorer.runtime.executor import open_executor
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.corrections import correction, search_for
from rescorer_plugins.spelling.checking.documents import (
    MAX_LENGTH,
    Document,
    is_plain_prose,
    markup_of,
    reads_as_prose,
)
from rescorer_plugins.spelling.checking.project import Project
from rescorer_plugins.spelling.checking.prose import MarkupError
from rescorer_plugins.spelling.checking.settings import CheckSettings, find_settings
from rescorer_plugins.spelling.checking.verdicts import Verdict
from rescorer_plugins.spelling.checking.vetting import Wishes, listed_words, with_personal_words
from rescorer_plugins.spelling.checking.waivers import has_waiver
from rescorer_plugins.spelling.correction.excerpts import sections
from rescorer_plugins.spelling.correction.metrics import Figures, edit_counts, figures
from rescorer_plugins.spelling.correction.reports import Section, joined
from rescorer_plugins.spelling.correction.spec import CorrectorSpec
from rescorer_plugins.spelling.markup.plain_text import PLAIN_TEXT, UNSURE_TEXT


def correct_file(
    path: str,
    codec: str,
    markup: Markup | None,
    spec: CorrectorSpec,
    threshold: float | None,
    cluster: str | None,
) -> Generator[Section, None, None]:
    """Yield the sections of a file in order, each with its correction."""
    real_path = None if is_standard(path) or not Path(path).is_file() else str(Path(path).resolve())
    settings = find_settings(Path(path).parent) if real_path else CheckSettings()
    spec = spec._replace(words=(*spec.words, *listed_words(with_personal_words(settings))))
    search = search_for(spec, threshold)
    wishes = Wishes.of(settings, search.main.stems)
    project = Project(settings.project) if settings.project else None
    prior = search.prior(project)

    def searched(document: Document) -> tuple[Document, Verdict]:
        try:
            return document, search.verdicts([document], prior)[0]
        except MarkupError as error:
            raise RescorerError(f"{name_of(path)}: {error}") from error

    with open_executor(cluster) as executor:
        executor.reload(search, partial(search_for, spec, threshold))
        file = Document("", markup, path, real_path, codec=codec)
        documents = _documents(file, is_whole=bool(wishes.borrowed))
        # The first section is searched here, so that forked workers inherit compiled kernels.
        first = [*map(searched, islice(documents, 0 if executor.is_remote else 1))]
        fork_safe = all(model.fork_safe for model in search.given)
        rest = executor.map(searched, documents, fork_safe=fork_safe)
        for document, verdict in chain(first, rest):
            yield Section(document.text, correction(document, verdict, search, wishes, project))


def _documents(file: Document, is_whole: bool) -> Iterator[Document]:
    """Read plain text section by section, up to any waiver.

    Other markups need the whole file, and so may the patterns of another checker.
    """
    texts = sections(read_exactly(file.path, file.codec))
    head, names = next(texts), [file.path, file.real_path or file.path]
    file = file._replace(text=head, markup=file.markup or markup_of(names, head))
    is_unknown = file.real_path and not (file.markup or is_plain_prose(file.real_path, head, True))
    if is_unknown and not reads_as_prose(file.path, head):
        file = file._replace(markup=UNSURE_TEXT)
        log.warning(
            "%s may be code or data, so its edits are only suggested. If it is prose, give "
            "--markup text.",
            file.path,
        )
    pieces, length = list[str](), 0
    for text in chain([head], texts):
        if file.markup in (None, PLAIN_TEXT, UNSURE_TEXT) and not (
            is_whole or pieces or has_waiver(text)
        ):
            yield file._replace(text=text)
            continue
        pieces.append(text)
        if (length := length + len(text)) > MAX_LENGTH:
            raise RescorerError(f"{name_of(file.path)}: over {MAX_LENGTH:,} characters. Split it.")
    if pieces:
        yield file._replace(text="".join(pieces))


def write_through(
    done: Iterable[Section], path: FilePath, codec: str, output: FilePath | None
) -> Generator[Section, None, None]:
    """Pass the sections on, and write their corrected text to `output`, or else over the file.

    The file must not have been read yet, which holds for the sections of `correct_file`.
    """
    with rewriting(path, codec, version_of(path), output) as write:
        for section in done:
            write(section.text, section.correction.text)
            yield section


def accuracy(done: Iterable[Section], reference: FilePath, codec: str) -> Figures:
    """Measure a corrected file, line by line, against a file of the correct text."""
    text, correction = joined(done)
    texts = text, "".join(read_exactly(reference, codec)), correction.text
    sources, targets, outputs = (t.removeprefix("\ufeff").rstrip().splitlines() for t in texts)
    if len(sources) != len(targets):
        raise RescorerError(
            f"{name_of(reference)} has {len(targets):,} lines and the text {len(sources):,}. "
            "Give a line for each."
        )
    rows = zip(sources, targets, outputs, strict=True)
    return figures([edit_counts(*row) for row in rows if row[0].strip()])
