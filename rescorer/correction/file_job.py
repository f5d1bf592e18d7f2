"""Corrects a file of any length section by section, on all cores or across a cluster."""

from collections.abc import Generator, Iterable
from functools import partial
from itertools import islice

from rescorer.correction.excerpts import sections
from rescorer.correction.loading import CorrectorSpec, load_multilingual_corrector
from rescorer.correction.metrics import Figures, edit_counts, figures
from rescorer.correction.reports import Section, joined
from rescorer.errors import RescorerError
from rescorer.io.lines import read_exactly
from rescorer.io.rewriting import rewriting
from rescorer.io.streams import FilePath, name_of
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
        if not executor.is_remote:
            # The first section is corrected here, so that forked workers inherit compiled kernels.
            yield from map(correct_section, islice(texts, 1))
        fork_safe = all(model.fork_safe for model in corrector.main.others)
        yield from executor.map(correct_section, texts, fork_safe=fork_safe)


def write_through(
    done: Iterable[Section], path: FilePath, codec: str, output: FilePath | None
) -> Generator[Section, None, None]:
    """Pass the sections on, and write their corrected text to `output`, or else over the file."""
    with rewriting(path, codec, output) as write:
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
