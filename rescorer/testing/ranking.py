"""Contract tests for the plugins around the ranker."""

import tempfile
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.source import Source
from rescorer.io.streams import FilePath
from rescorer.plugins.contracts import Feature, Format, Metric
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec
from rescorer.ranking.inputs.lists import application_of
from rescorer.testing.common import TEXTS, errors_as_failures, require


def check_feature(feature: Spec, texts: Sequence[str] = TEXTS) -> None:
    """Columns have a finite value for each candidate, which no other list changes."""
    plugin: Feature = registry().create("feature", feature)
    lists = [CandidateList(_candidates(part)) for part in (texts, texts[:1])]
    together, apart = plugin.columns(lists), [plugin.columns([item]) for item in lists]
    for name, values in together.items():
        require(len(values) == len(texts) + 1, f"{name} must have a value for each candidate")
        require(np.isfinite(values).all(), f"{name} must be finite")
        require(all(name in part for part in apart), f"{name} must be given for every batch")
        joined = np.concatenate([part[name] for part in apart])
        require(np.allclose(values, joined), f"{name} depends on how the lists are batched")


def check_metric(metric: Spec, texts: Sequence[str] = TEXTS) -> None:
    """There is a row for each text, `figure` takes many rows, and the reference does best."""
    plugin: Metric = registry().create("metric", metric)
    rows = np.asarray(plugin.statistics(texts, texts[:1]), float)
    require(rows.ndim == 2 and len(rows) == len(texts), "there must be a row for each text")
    require(np.isfinite(rows).all(), "the statistics must be finite")
    losses = np.asarray(plugin.loss(rows))
    require(losses.shape == (len(texts),), "figure must give a value for each row: index [..., i]")
    require(np.allclose(losses, [plugin.loss(row) for row in rows]), "figure mixes up its rows")
    require(losses[0] == losses.min(), "the reference must do best: check higher_is_better")


def sample_lists(texts: Sequence[str]) -> list[CandidateList]:
    """Make two lists of these texts, in each of which the reference is the last candidate."""
    return [
        CandidateList(_candidates(part), references=[part[-1]], fields={"id": f"list-{number}"})
        for number, part in enumerate((texts, texts[::-1]))
    ]


def _candidates(texts: Sequence[str]) -> list[Candidate]:
    return [Candidate(text, {"first_pass": -1.0 * rank}) for rank, text in enumerate(texts)]


@errors_as_failures()
def check_format(format: Spec, sample: FilePath | None = None) -> None:
    """It claims no other files, recognises and reads the sample, and writes any lists.

    A format that reads needs a `sample`: a small file or folder in that format.
    """
    plugin: Format = registry().create("format", format)
    reads, writes = type(plugin).read is not Format.read, type(plugin).write is not Format.write
    require(reads or writes, "a format must define read or write")
    require(sample is not None or not reads, "this format reads, so give a file of it as sample")
    registry().choose("application", application_of(plugin))
    with tempfile.TemporaryDirectory() as folder:
        try:
            require(not plugin.matches(Source(folder)), "it must not match an empty folder")
        except RescorerError as error:
            raise AssertionError("`matches` may get a folder: use `head` or `sample`") from error
        (path := Path(folder, "lists.jsonl")).write_text('{"candidates": ["a b", "a, c!"]}\n')
        is_greedy = plugin.matches(Source(path)) and plugin.priority >= 0
        require(not is_greedy, "it must not take over rescorer's own JSON Lines")
        for text in ("", "Just one line of prose.\n"):
            (path := Path(folder, "other.txt")).write_text(text)
            require(not plugin.matches(Source(path)), f"it must not match a file of {text!r}")
    if sample is not None:
        _check_reading(format, sample)
    if writes:
        _check_writing(format)


def _check_reading(format: Spec, sample: FilePath) -> None:
    plugin: Format = registry().create("format", format)
    require(plugin.matches(source := Source(sample)), f"it must match {sample}")
    by_line, lists = plugin.is_by_line(source), [*plugin.read(source)]
    require(lists, f"it must read some lists from {sample}, also after `matches` has seen it")
    for item in lists:
        require(item.candidates, f"{item.where}: a list must have a candidate")
        is_located = item.where != CandidateList([]).where
        require(is_located, "a list's `where` must name its file and line")
        for text, scores in ((c.text, [*c.scores.values()]) for c in item.candidates):
            require(isinstance(text, str), f"{item.where}: a candidate's text must be a string")
            require(np.isfinite(scores).all(), f"{item.where}: the scores must be finite")
    if by_line:
        lines = sum(1 for _ in Source(sample).lines())
        require(len(lists) == lines, "with is_by_line, each line must be one list")


def _check_writing(format: Spec) -> None:
    def written(lists: list[CandidateList]) -> bytes:
        registry().create("format", format).write(iter(lists), stream := BytesIO())
        return stream.getvalue()

    lists = sample_lists(TEXTS)
    written([])
    require(written(lists) not in (written([]), written(lists[:1])), "it must write every list")
    if registry().create("format", format).is_by_line():
        lines = [written([item]) for item in lists]
        require(written(lists) == b"".join(lines), "with is_by_line, each list must stand alone")
        are_single = all(line.count(b"\n") == 1 for line in lines)
        require(are_single, "with is_by_line, a list is one line")
