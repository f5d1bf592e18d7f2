"""The reports that `rescorer correct` prints, made from a text's sections as they arrive."""

import os
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from rescorer.errors import log_line, printable
from rescorer_plugins.spelling.correction.contracts import Correction, Edit, moved


class Section(NamedTuple):
    """A run of whole lines of a text, and its correction."""

    text: str
    correction: Correction


def joined(sections: Iterable[Section]) -> Section:
    """Join sections into one, with the offsets of their edits counted from its start."""
    texts, corrected, edits, suggestions, offset, foreign = [], [], [], [], 0, 0
    for text, correction in sections:
        texts.append(text)
        corrected.append(correction.text)
        edits += [moved(edit, offset) for edit in correction.edits]
        suggestions += [moved(edit, offset) for edit in correction.suggestions]
        offset += len(text)
        foreign += correction.foreign
    return Section("".join(texts), Correction("".join(corrected), edits, suggestions, foreign))


def diff(name: str, sections: Iterable[Section]) -> Iterator[str]:
    """Yield a unified diff, with a hunk for each run of changed lines and a line of context."""
    header = "--- {0}\n+++ {0}\n".format(_name_in_diff(name))
    for shown, run in groupby(_lines_to_show(sections), lambda line: line[0]):
        if shown:
            _, numbers, olds, news = zip(*run, strict=True)
            yield header + "@@ -{0},{1} +{0},{1} @@\n".format(numbers[0], len(numbers))
            yield "".join(map(_diff_lines, olds, news))
            header = ""


def _name_in_diff(name: str) -> str:
    """Write a file's name so that git and patch read it back: if need be, quoted as in C."""
    if name == printable(name).strip() and not name.startswith('"'):
        # Without the tab, patch would end the name at its first space.
        return f"{name}\t" if " " in name else name
    special = re.compile(rb'[^ -~]|["\\]')
    return '"{}"'.format(special.sub(lambda c: b"\\%03o" % ord(c[0]), os.fsencode(name)).decode())


def _lines_to_show(sections: Iterable[Section]) -> Iterator[tuple[bool, int, str, str]]:
    """Yield for each line whether the diff shows it, its number, and its old and new text.

    Old and new lines pair up, because no edit changes the number of lines.
    """
    pairs = chain.from_iterable(
        zip(StringIO(text, "\n"), StringIO(correction.text, "\n"), strict=True)
        for text, correction in sections
    )
    after_change = False
    for number, ((old, new), following) in enumerate(pairwise(chain(pairs, [("", "")])), 1):
        yield after_change or old != new or following[0] != following[1], number, old, new
        after_change = old != new


def _diff_lines(old: str, new: str) -> str:
    end = "" if old.endswith("\n") else "\n\\ No newline at end of file\n"
    return f" {old}{end}" if old == new else f"-{old}{end}+{new}{end}"


def explanation(name: str, sections: Iterable[Section]) -> Iterator[str]:
    """Yield each edit and suggestion as `name:line:column:`, followed by its reasons."""
    line = 1
    for text, correction in sections:
        counted, line_start = 0, int(text.startswith("\ufeff"))
        marked = [(edit, "applied") for edit in correction.edits]
        marked += [(edit, "suggested") for edit in correction.suggestions]
        for edit, status in sorted(marked, key=lambda pair: pair[0].start):
            line += text.count("\n", counted, edit.start)
            line_start = text.rfind("\n", counted, edit.start) + 1 or line_start
            counted = edit.start
            first, *more = _reasons(edit, status)
            lines = f"{name}:{line}:{edit.start - line_start + 1}: {first}", *more
            yield "".join(f"{log_line(each)}\n" for each in lines)
        line += text.count("\n", counted)


def _reasons(edit: Edit, status: str) -> Iterator[str]:
    if not edit.alternatives:
        yield f"{edit.original} is unknown"
        return
    yield f"{edit.original} -> {edit.replacement} ({edit.kind}, {edit.confidence:.0%}, {status})"
    if others := edit.alternatives[1:]:
        yield f"    or: {', '.join(f'{a.text} {a.confidence:.1%}' for a in others)}"
    parts = sorted(edit.features.items(), key=lambda part: -part[1])
    yield f"    log odds: {', '.join(f'{key} {value:+.1f}' for key, value in parts)}"
