"""Turns the graphs of Kaldi's archives into word lattices."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from rescorer.errors import RescorerError, quote
from rescorer.io.lines import read_small
from rescorer.io.source import Source
from rescorer.io.streams import paths_among
from rescorer.runtime.notes import log
from rescorer_plugins.speech.contracts import Options, Utterance
from rescorer_plugins.speech.lattices.kaldi_files import END, KaldiGraph, Transition
from rescorer_plugins.speech.lattices.word_lattice import (
    Arc,
    WordLattice,
    sorted_nodes,
    word_lattice,
)

ACOUSTIC_SCALE, FRAME_SECONDS = 0.1, 0.01
_NO_WORD = "0", "<eps>"


def kaldi_utterances(
    graphs: Iterable[KaldiGraph], path: Path, options: Options
) -> Iterator[Utterance]:
    @cache
    def table() -> tuple[Mapping[str, str], str]:
        if not (files := paths_among([options.labels]) or _nearby(path, "words.txt")):
            raise RescorerError(
                f"{path}: the lattices have ids for words. Give their words.txt with --labels."
            )
        return _read_symbols(Source(files[0], encoding=options.encoding)), str(files[0])

    frame_seconds = options.frame_seconds or _frame_seconds(path)
    for graph in graphs:
        labels = {step.label: step.label for step in graph.transitions if step.label != "0"}
        if labels and all(map(str.isdecimal, labels)):
            words, name = table()
            if missing := labels.keys() - words.keys():
                raise RescorerError(
                    f"{graph.where}: the word id {min(missing)} is not in {name}. Give the "
                    "words.txt of the decoding graph with --labels."
                )
            labels = {label: words[label] for label in labels}
        yield Utterance(graph.id, graph.where, _lattice(graph, labels, frame_seconds))


def _nearby(path: Path, name: str) -> list[Path]:
    """Return the files of this name that are beside an archive, or in the folder above."""
    return [folder / name for folder in path.absolute().parents[:2] if (folder / name).is_file()]


def _frame_seconds(path: Path) -> float:
    """Read the time between frames as Kaldi's scripts do, from the model's folder above."""
    for name, unit in (("frame_shift", 1), ("frame_subsampling_factor", FRAME_SECONDS)):
        for file in _nearby(path, name):
            try:
                return unit * float(read_small(file, "Give --frame-seconds"))
            except ValueError:
                raise RescorerError(f"{file}: not a number. Give --frame-seconds.") from None
    return FRAME_SECONDS


def _read_symbols(source: Source) -> dict[str, str]:
    words = {}
    for where, line in source.lines():
        if len(fields := line.split()) != 2 or not fields[1].isdecimal():
            raise RescorerError(f"{where}: {quote(line)} is not a word and its id. Give words.txt.")
        words[fields[1]] = fields[0]
    return words


def _lattice(graph: KaldiGraph, words: Mapping[str, str], seconds: float) -> WordLattice:
    if not graph.transitions:
        log.warning("%s: the lattice is empty, and so is its transcript.", graph.where)
        graph = graph._replace(start=0, transitions=[Transition(0, END, "0", 0, 0, 0)])
    # OpenFst writes a state that leads nowhere as one whose final cost is infinite.
    steps = [*_without_chains([s for s in graph.transitions if s.graph_cost != math.inf])]
    arcs = [
        Arc(source, target, words.get(label, ""), -acoustic_cost, -graph_cost)
        for source, target, label, graph_cost, acoustic_cost, _ in steps
    ]
    nodes = sorted_nodes(arcs, graph.start, END, graph.where)
    frames = _frames_before(nodes, steps)
    times = [frame * seconds for frame in frames] if frames[-1] else None
    return word_lattice(arcs, nodes, times, ACOUSTIC_SCALE, graph.where)


def _without_chains(steps: Sequence[Transition]) -> Iterator[Transition]:
    """Merge each unbranching chain of arcs without words into the arc before it.

    A plain lattice has an arc for each frame of a word, and only the first has the word.
    """
    arriving, leaving = Counter(s.target for s in steps), Counter(s.source for s in steps)
    links = {
        step.source: step
        for step in steps
        if step.label in _NO_WORD and step.frames <= 1 and step.target != END
        if arriving[step.source] == leaving[step.source] == 1
    }
    for step in steps:
        if step.source not in links:
            target, (graph, acoustic, frames) = step.target, step[3:]
            while link := links.get(target):
                target, frames = link.target, frames + link.frames
                graph, acoustic = graph + link.graph_cost, acoustic + link.acoustic_cost
            yield Transition(step.source, target, step.label, graph, acoustic, frames)


def _frames_before(nodes: Sequence[int], steps: Sequence[Transition]) -> list[int]:
    """Return the number of frames from the start to each node. The nodes are in order."""
    arriving = defaultdict(list)
    for step in steps:
        arriving[step.target].append(step)
    frames: dict[int, int] = {}
    for node in nodes:
        ways = (frames[s.source] + s.frames for s in arriving[node] if s.source in frames)
        frames[node] = max(ways, default=0)
    return [*frames.values()]
