"""Corrects a file of any length section by section, on all cores or across a cluster."""

from collections.abc import Generator, Iterable
from functools import partial
from itertools import chain, islice
from operator import attrgetter

from rescorer.correction.contracts import Edit
from rescorer.correction.corrector import corrected
from rescorer.correction.excerpts import sections
from rescorer.correction.loading import CorrectorSpec, load_multilingual_corrector
from rescorer.correction.metrics import Figures, edit_counts, figures
from rescorer.correction.reports import Section, joined
from rescorer.errors import RescorerError
from rescorer.io.lines import read_exactly
from rescorer.io.rewriting import can_replace, rewriting
from rescorer.io.streams import FilePath, name_of, version_of
from rescorer.runtime.executor import open_executor


def correct_file(
    path: FilePath,
    codec: str,
    spec: CorrectorSpec,
    threshold: float | None,
    cluster: str | None,
) -> Generator[Section, None, None]:
    """Yield the sections of a file in order, each with its correction."""
    corrector = load_multilingual_corrector(spec)

    def correct_section(text: str) -> Section:
        return Section(text, corrector.correct(text, threshold))

    with open_executor(cluster) as executor:
        executor.reload(corrector, partial(load_multilingual_corrector, spec))
        texts = sections(read_exactly(path, codec))
        # The first section is corrected here, so that forked workers inherit compiled kernels.
        first = [*map(correct_section, islice(texts, 0 if executor.is_remote else 1))]
        fork_safe = all(model.fork_safe for model in corrector.main.others)
        for section in chain(first, executor.map(correct_section, texts, fork_safe=fork_safe)):
            yield _encodable(section, path, codec)


def _encodable(section: Section, path: FilePath, codec: str) -> Section:
    """Turn the edits that the file's encoding cannot hold into suggestions."""
    text, correction = section
    edits, withheld = list[Edit](), list[Edit]()
    for edit in correction.edits:
        fits = can_replace(edit.original, edit.replacement, path, codec)
        (edits if fits else withheld).append(edit)
    if not withheld:
        return section
    suggestions = sorted(correction.suggestions + withheld, key=attrgetter("start"))
    return Section(text, corrected(text, edits, suggestions, correction.foreign))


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
