"""Reads HTK's Standard Lattice Format, as HTK, SRILM, Sphinx and others write it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from rescorer.errors import RescorerError, quote
from rescorer.io.source import Source
from rescorer_plugins.speech.contracts import Utterance
from rescorer_plugins.speech.lattices.word_lattice import (
    Arc,
    WordLattice,
    check_size,
    plain_word,
    sorted_nodes,
    word_lattice,
)

SIGNATURE = re.compile(rb"(?m)(^|\s)(N|NODES)=\d+\s+(L|LINKS)=\d+|^I=\d+\s")

_FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"(?!\S)|\S*)')
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_SHORT_NAMES = {
    "NODES": "N",
    "LINKS": "L",
    "UTTERANCE": "U",
    "VERSION": "V",
    "WORD": "W",
    "START": "S",
    "END": "E",
    "time": "t",
    "acoustic": "a",
    "language": "l",
}
# PocketSphinx does not write its weights. These are its defaults, `bestpathlw` and `wip`.
_SPHINX_LM_SCALE, _SPHINX_WORD_PENALTY = 9.5, math.log(0.65)


@dataclass
class _Line:
    where: str
    fields: dict[str, str]

    def number(self, name: str, default: float | None = None) -> float:
        if name not in self.fields and default is not None:
            return default
        try:
            if math.isfinite(value := float(self.fields.get(name, ""))):
                return value
        except ValueError:
            pass
        problem = f"is {quote(self.fields[name])}" if name in self.fields else "is missing"
        raise RescorerError(f"{self.where}: {name}= {problem}. Give it a number.")


@dataclass
class _Sections:
    header: _Line
    nodes: dict[float, _Line] = field(default_factory=dict)
    links: list[_Line] = field(default_factory=list)


def read_slf(source: Source, stem: str) -> Iterator[Utterance]:
    """Yield a file's lattices. One without an `UTTERANCE` is named by the file's `stem`."""
    for number, parts in enumerate(_split(source)):
        id = parts.header.fields.get("U") or (f"{stem}-{number}" if number else stem)
        yield Utterance(id, parts.header.where, _lattice(parts))


def _split(source: Source) -> Iterator[_Sections]:
    parts = None
    for where, text in source.lines():
        if text.lstrip().startswith("#"):
            continue
        fields = {_SHORT_NAMES.get(key, key): _value(value) for key, value in _FIELD.findall(text)}
        if not fields:
            raise RescorerError(f"{where}: {quote(text)} is not a line of SLF. Remove it.")
        line, is_header = _Line(where, fields), fields.keys().isdisjoint("IJ")
        if parts and parts.links and is_header:
            yield parts
            parts = None
        parts = parts or _Sections(_Line(where, {}))
        if "SUBLAT" in fields or ("I" in fields and "L" in fields):
            raise RescorerError(f"{where}: this is a sub-lattice. Expand it with HBuild.")
        if is_header:
            parts.header.fields |= fields
            check_size(int(line.number("L", 0)), where)
        elif "J" in fields:
            parts.links.append(line)
            check_size(len(parts.links), where)
        else:
            parts.nodes[line.number("I")] = line
    if parts:
        yield parts


def _value(text: str) -> str:
    """Undo quotes and escapes. HTK writes each byte outside ASCII as an octal escape."""
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1]
    if "\\" not in text:
        return text
    plain = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if m[1][1:] else m[1], text.encode())
    return plain.decode(errors="replace")


def _lattice(parts: _Sections) -> WordLattice:
    header, where = parts.header, parts.header.where
    if len(parts.links) != header.number("L", len(parts.links)) or not parts.links:
        raise RescorerError(
            f"{where}: the lattice has {len(parts.links):,} links, and its header says "
            f"{header.fields.get('L', 'nothing')}. If the file is cut off, copy it again."
        )
    pairs = [(int(link.number("S")), int(link.number("E"))) for link in parts.links]
    sources, targets = ({*column} for column in zip(*pairs, strict=True))

    def outer_nodes(name: str, inferred: set[int]) -> list[int]:
        return [int(header.number(name))] if name in header.fields else sorted(inferred)

    starts, ends = outer_nodes("start", sources - targets), outer_nodes("end", targets - sources)

    def word_at(node: int) -> str:
        return parts.nodes[node].fields.get("W", "") if node in parts.nodes else ""

    # A node's word ends there, except in PocketSphinx's lattices, where it starts there.
    is_sphinx = [*map(word_at, starts)] == ["!SENT_START"] and "lmscale" not in header.fields
    pronunciation_scale = header.number("prscale", 1) / (header.number("lmscale", 1) or 1)
    arcs = []
    for link, (source, target) in zip(parts.links, pairs, strict=True):
        word = link.fields.get("W") or word_at(source if is_sphinx else target)
        acoustic, language, pronunciation = (_ln_score(link, name, header) for name in "alr")
        graph = language + pronunciation * pronunciation_scale
        arcs.append(Arc(source, target, word, acoustic, graph, link.number("p", 1)))
    # The outermost nodes may have words too.
    arcs += [Arc("start", node, "" if is_sphinx else word_at(node), 0, 0) for node in starts]
    arcs += [Arc(node, "end", word_at(node) if is_sphinx else "", 0, 0) for node in ends]
    lm_scale = header.number("lmscale", _SPHINX_LM_SCALE if is_sphinx else 1) or 1
    penalty = header.number("wdpenalty", 0) * _log_base(header)
    acoustic_scale = header.number("acscale", 1)
    if penalty and acoustic_scale:
        arcs = [_with_noise_penalty(arc, penalty / acoustic_scale) for arc in arcs]
    penalty += _SPHINX_WORD_PENALTY if is_sphinx else 0
    nodes, scale = sorted_nodes(arcs, "start", "end", where), acoustic_scale / lm_scale
    lattice = word_lattice(arcs, nodes, _times(parts, nodes[1:-1]), scale, where)
    return lattice._replace(word_bonus=penalty / lm_scale)


def _with_noise_penalty(arc: Arc, penalty: float) -> Arc:
    """Put the word penalty on silence and noise, as HTK does. The feature `length` omits them."""
    is_noise = arc.word not in ("", "!NULL") and not plain_word(arc.word)
    return arc._replace(acoustic=arc.acoustic + penalty) if is_noise else arc


def _times(parts: _Sections, nodes: list[int]) -> list[float] | None:
    """Return the nodes' times, with those of the added start and end nodes around them."""
    if not all(node in parts.nodes and "t" in parts.nodes[node].fields for node in nodes):
        return None
    times = [parts.nodes[node].number("t") * parts.header.number("tscale", 1) for node in nodes]
    return [0.0, *times, max(times)]


def _log_base(header: _Line) -> float:
    """Return the natural log of the base of the scores. The base 0 is for plain probabilities."""
    base = header.number("base", math.e)
    if base < 0 or base == 1:
        raise RescorerError(f"{header.where}: base= is {base:g}. Give the base of the logs.")
    return math.log(base) if base else 1.0


def _ln_score(link: _Line, name: str, header: _Line) -> float:
    if name not in link.fields:
        return 0.0
    if header.number("base", math.e) == 0:
        return math.log(max(link.number(name), 1e-300))
    return link.number(name) * _log_base(header)
