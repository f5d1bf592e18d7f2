"""The page of `measure`: the figures, then the worst stretches with the systems side by side."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from rescorer.io.pages import render
from rescorer.text.spacing import joined
from rescorer_plugins.speech.alignment import Pair
from rescorer_plugins.speech.measuring.stretches import Alignment, Stretch, agreed
from rescorer_plugins.speech.measuring.tables import Figures, conditions, details, overall_tables
from rescorer_plugins.speech.measuring.utterances import Utterance

_SHOWN = 200


class Place(NamedTuple):
    """Some words of the reference, and what the systems wrote there if any of them is wrong."""

    reference: str
    versions: dict[tuple[tuple[str, bool], ...], list[int]]
    """Each text, as runs of words and whether they are wrong, with the systems that wrote it."""


def as_page(figures: Figures, label: str, utterances: Sequence[Utterance], whole: bool) -> str:
    """Unless the page is to be `whole`, it has only the first stretches of each order."""
    stretches = [
        stretch
        for utterance in utterances
        for stretch in utterance.stretches()
        if any(each.errors for each in stretch.alignments)
    ]
    names = [each["name"] for each in figures["transcripts"]]
    orders = {
        title: order[: None if whole else _SHOWN] for title, order in _orders(stretches, names)
    }
    join = "".join if figures["metric"] == "cer" else joined
    shown = {
        n: (stretches[n], [*_places(stretches[n].alignments, join)])
        for n in dict.fromkeys(chain(*orders.values()))
    }
    return render(
        "rescorer_plugins.speech",
        "measure.html",
        figures=figures,
        label=label,
        names=names,
        conditions=conditions(figures),
        tables=overall_tables(figures, label),
        details=details(figures, most_names=None),
        total=len(stretches),
        is_cut=any(stretch.start for stretch in stretches),
        orders=orders,
        shown=shown,
    )


def _orders(stretches: Sequence[Stretch], names: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    """Yield each way to sort the stretches, without those that have nothing to show in it."""
    errors = [[each.errors for each in stretch.alignments] for stretch in stretches]
    lengths = [max(stretch.alignments[0].length, 1) for stretch in stretches]

    def by(sizes: Sequence[float]) -> list[int]:
        wanted = (n for n, size in enumerate(sizes) if size)
        return sorted(wanted, key=lambda n: (-sizes[n], lengths[n]))

    yield "Most errors", by([*map(sum, errors)])
    yield "Highest error rate", by([sum(own) / lengths[n] for n, own in enumerate(errors)])
    if len(names) > 1:
        yield "Largest gap between systems", by([max(own) - min(own) for own in errors])
        for n, name in enumerate(names):
            yield f"Most errors in {name}", by([own[n] for own in errors])
    yield "As in the reference", [*range(len(stretches))]


def _places(alignments: Sequence[Alignment], join: Callable[[list[str]], str]) -> Iterator[Place]:
    """Part a stretch into the runs that every system has right, and the places between them."""
    anchors = sorted(agreed(alignments))
    gaps = zip(*(_between(each, anchors) for each in alignments), strict=True)
    run: list[str] = []
    for gap, (_, word) in zip(gaps, [*anchors, (0, "")], strict=True):
        if any(meant != found for meant, found in chain(*gap)):
            if run:
                yield Place(join(run), {})
            yield _compared(gap, join)
            run = []
        else:  # The systems took different alternatives, if there is anything here.
            run += [meant for meant, _ in gap[0]]
        run += [word] if word else []
    if run:
        yield Place(join(run), {})


def _between(alignment: Alignment, anchors: Sequence[tuple[int, str]]) -> list[list[Pair]]:
    """Return the pairs before the first anchor, between each two, and after the last."""
    gaps: list[list[Pair]] = [[]]
    wanted = {*anchors}
    for position, (meant, found) in zip(alignment.positions, alignment.pairs, strict=True):
        if (position, meant) in wanted:
            gaps.append([])
        else:
            gaps[-1].append((meant, found))
    return gaps


def _compared(gap: Sequence[list[Pair]], join: Callable[[list[str]], str]) -> Place:
    writers = defaultdict(list)
    for system, pairs in enumerate(gap):
        runs = groupby(pairs, lambda pair: pair[0] != pair[1])
        text = tuple((join([found for _, found in run if found]), wrong) for wrong, run in runs)
        writers[text].append(system)
    readings = dict.fromkeys(join([meant for meant, _ in pairs if meant]) for pairs in gap)
    return Place(" / ".join(filter(None, readings)), writers)
