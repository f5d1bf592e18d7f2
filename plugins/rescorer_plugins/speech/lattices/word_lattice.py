"""A recogniser's lattice, in the one form that the readers of all formats give."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from rescorer.errors import RescorerError
from rescorer.runtime.arrays import Array

MAX_ARCS = 2_000_000
_MAX_SCORE = 1e30

# These mark silence, noise, a sentence's ends and the parts of a grammar. Each corpus has its own
# names for noises, but all put them in brackets. Only <unk> stands for a word that was spoken.
_NOT_A_WORD = re.compile(
    r"(?i:![a-z_]+|sent[-_](start|end)|(?!<unk>)<\S+>)|\[\S+\]|\{\S+\}|\+\S+\+"
    r"|#\d+|#nonterm\S*|sil[BE]?|sp|SIL|SPN?|NSN"
)
_PRONUNCIATION = re.compile(r"(?<=.)\(\d+\)$")


class Arc(NamedTuple):
    source: Any
    target: Any
    word: str
    acoustic: float
    graph: float
    """The log score that the recogniser's own language model and lexicon gave the arc."""
    posterior: float = 1.0


class WordLattice(NamedTuple):
    """Arcs from node 0 to the last node, sorted by their sources. Each goes to a later node."""

    sources: Array
    targets: Array
    words: Array
    """Each arc's place in `vocabulary`, which starts with "" for no word."""
    vocabulary: list[str]
    acoustic: Array
    graph: Array
    times: Array | None
    """The time of each node in seconds, if the lattice has times."""
    posteriors: Array
    """The recogniser's own posterior of each arc, or 1 if it gave none."""
    acoustic_scale: float
    """The weight of the acoustic scores, where that of the language model is 1."""
    word_bonus: float = 0.0

    def text(self, arcs: Array) -> str:
        return " ".join(self.vocabulary[word] for word in self.words[arcs].tolist() if word)


def check_size(count: int, where: str) -> None:
    if count > MAX_ARCS:
        raise RescorerError(f"{where}: the lattice has over {MAX_ARCS:,} arcs. Prune it.")


def sorted_nodes(arcs: Sequence[Arc], start: Any, end: Any, where: str) -> list[Any]:
    """Return the nodes that lie on some path from the start to the end, in topological order."""
    useful = _reachable(start, ((arc.source, arc.target) for arc in arcs))
    useful &= _reachable(end, ((arc.target, arc.source) for arc in arcs))
    if start == end or end not in useful:
        raise RescorerError(
            f"{where}: no path leads from the lattice's start to its end. Write or copy it again."
        )
    sorter = TopologicalSorter[Any]()
    for arc in arcs:
        if arc.source in useful and arc.target in useful:
            sorter.add(arc.target, arc.source)
    try:
        return [*sorter.static_order()]
    except CycleError as error:
        raise RescorerError(
            f"{where}: the lattice has a cycle through node {error.args[1][0]}. Give a "
            "recogniser's output, and not its grammar."
        ) from None


def _reachable(first: Any, steps: Iterable[Sequence[Any]]) -> set[Any]:
    following = defaultdict(list)
    for source, target in steps:
        following[source].append(target)
    reached, waiting = {first}, [first]
    while waiting:
        new = {*following[waiting.pop()]} - reached
        reached |= new
        waiting += new
    return reached


def word_lattice(
    arcs: Sequence[Arc],
    nodes: Sequence[Any],
    times: Sequence[float] | None,
    scale: float,
    where: str,
) -> WordLattice:
    """Number the nodes from `sorted_nodes`, and keep only the arcs between them."""
    numbers = {node: number for number, node in enumerate(nodes)}
    kept = [arc for arc in arcs if arc.source in numbers and arc.target in numbers]
    kept.sort(key=lambda arc: numbers[arc.source])
    sources, targets, labels, *scores = zip(*kept, strict=True)
    if not (np.abs(scores) < _MAX_SCORE).all():
        raise RescorerError(f"{where}: a score is infinite or not a number. Remove its arc.")
    plain = {label: plain_word(label) for label in dict.fromkeys(labels)}
    places = {word: place for place, word in enumerate(dict.fromkeys(["", *plain.values()]))}
    return WordLattice(
        np.array([*map(numbers.get, sources)], np.int64),
        np.array([*map(numbers.get, targets)], np.int64),
        np.array([places[plain[label]] for label in labels], np.int64),
        [*places],
        np.array(scores[0], float),
        np.array(scores[1], float),
        None if times is None else np.array(times, float),
        np.array(scores[2], float),
        scale,
    )


def plain_word(label: str) -> str:
    """Return a label without the number of its pronunciation, or "" if it is no word."""
    return "" if _NOT_A_WORD.fullmatch(word := _PRONUNCIATION.sub("", label)) else word
