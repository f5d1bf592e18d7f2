import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

from rescorer import RescorerError
from rescorer.plugin_api import Candidate, CandidateList, Format, Source, log, quote
from rescorer_plugins.formats.beams import NEGATIVE_SCORE
from rescorer_plugins.formats.rows import Row, grouped, id_of, number, one_line

_MAX_FEATURES = 400  # This leaves room for the ranker's own features within tuning's limit.
_SPAN = re.compile(r"(?<!\S)\|\d+-\d+(?:,[^|]*)?\|\s*")
_LABEL = re.compile(r"[=:]\S+")  # This searches reversed text, which is quicker.
_NOT_IN_LABEL = re.compile(r"[\W_]+")
_LINE_NUMBER = re.compile("0|[1-9][0-9]{0,17}")
_NUMBER = re.compile(r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|inf|nan)", re.IGNORECASE)


class Moses(Format):
    """The ||| lists of Moses, Joshua and Marian. It writes them with our features added."""

    application = "translation"
    numbered = True

    def matches(self, source: Source) -> bool:
        return any(re.match(r"[^\s|{]+\s*\|\|\|", line) for line in source.sample[:5])

    def read(self, source: Source) -> Iterator[CandidateList]:
        # Decoders leave out a feature that is 0, so only the whole input shows which there are.
        names = _feature_names(chunk.text for chunk in source.preview())
        return grouped(_with_scores(source.lines(), names))

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        seen = set()
        for place, item in enumerate(lists):
            if (id := id_of(item, place, "|{[")) in seen:
                raise RescorerError(
                    f"{item.where}: the id {quote(id)} has come before, and in Moses's format "
                    "that would join two lists. Give each an id of its own, or write jsonl."
                )
            if NEGATIVE_SCORE.match(f"{id} |||"):
                raise RescorerError(
                    f"{item.where}: the id {id} would be read as a score. Change it."
                )
            seen.add(id)
            stream.write("".join(f"{id} ||| {_line(c)}\n" for c in item.candidates).encode())


def _feature_names(chunks: Iterable[str]) -> list[str]:
    """Return the commonest features. Only a chunk that seems to have a new label is parsed."""
    seen, labels = Counter[str](), set[str]()
    for chunk in chunks:
        if (new := {*_LABEL.findall(chunk[::-1])} - labels) or not seen:
            labels |= new
            for line in chunk.split("\n"):
                with suppress(RescorerError):
                    seen.update(_row("", line).candidate["scores"].keys())
    return [name for name, _ in seen.most_common(_MAX_FEATURES)]


def _with_scores(lines: Iterable[tuple[str, str]], names: list[str]) -> Iterator[Row]:
    """Yield the rows of a file, each with exactly the named scores. A missing score is 0."""
    warned = False
    for where, line in lines:
        row = _row(where, line)
        scores = row.candidate["scores"]
        if "first_pass" in names and "first_pass" not in scores:
            raise RescorerError(f"{where}: no total score. If the file is cut off, copy it again.")
        if not warned and (rare := scores.keys() - names):
            log.warning("%s: rare features, such as %s, count only in the total.", where, min(rare))
            warned = True
        row.candidate["scores"] = {name: scores.get(name, 0.0) for name in names}
        yield row


def _row(where: str, line: str) -> Row:
    id, *fields = (field.strip() for field in line.split("|||"))
    if not fields or not id:
        raise RescorerError(
            f"{where}: {quote(line)} is not `id ||| text ||| features ||| score`. Remove the line."
        )
    if NEGATIVE_SCORE.match(line):
        raise RescorerError(
            f"{where}: {id} is a score, and not an id. Give --format ctranslate2:beam_size=N."
        )
    text, columns = _SPAN.sub("", fields[0]).strip(), fields[1:]
    _, features, total, _ = _parts(columns)
    scores = {"first_pass": number(total, where)} if total else {}
    scores |= _features(features, where) | scores  # The total comes first, and no label hides it.
    raw = {"raw": fields[0]} if text != fields[0] else {}
    candidate = {"text": text, "scores": scores, "columns": columns, **raw}
    return Row(int(id) if _LINE_NUMBER.fullmatch(id) else id, where, candidate)


def _parts(columns: list[str]) -> tuple[list[str], str, str, list[str]]:
    """Return the columns before the features, the features, the total, and the columns after it.

    Marian puts alignments and word scores before the features, and Moses puts them after the total.
    """
    for index in range(1, len(columns)):
        if _NUMBER.fullmatch(columns[index]):
            return columns[: index - 1], columns[index - 1], columns[index], columns[index + 1 :]
    if len(columns) == 1 and _NUMBER.fullmatch(columns[0]):
        return [], "", columns[0], []
    return [], "".join(columns[:1]), "", columns[1:]


def _features(field: str, where: str) -> dict[str, float]:
    """Parse features that are written as `lm: x y`, `lm= x y`, `lm=x` or bare numbers.

    Several values under one label are numbered, as `lm_0` and `lm_1`.
    """
    label, values = "f", []
    for word in field.split():
        name, equals, value = word.rpartition("=")
        if word.endswith(":") and not equals:
            label = word[:-1]
            continue
        label = name or label
        if value:
            values.append((label, number(value, where, f"the feature {label}")))
    sizes, seen = Counter(label for label, _ in values), Counter[str]()
    features = {}
    for label, score in values:
        features[f"{label}_{seen[label]}" if sizes[label] > 1 else label] = score
        seen[label] += 1
    return features


def _line(candidate: Candidate) -> str:
    columns = candidate.fields.get("columns")
    is_from_moses = isinstance(columns, list) and all(isinstance(c, str) for c in columns)
    before, given, _, after = _parts(columns if is_from_moses else [])  # type: ignore[arg-type]
    # The features that an earlier run added are dropped, so that they are not written twice.
    given = given.partition(" length= ")[0] if " rank= " in given else given
    added = [
        f"{_NOT_IN_LABEL.sub('_', name.removeprefix('score:'))}= {value:.7g}"
        for name, value in candidate.features.items()
        if not (is_from_moses and name.startswith("score:"))
    ]
    text = one_line(str(candidate.fields.get("raw", candidate.text))).replace("|||", "&#124;" * 3)
    if not is_from_moses:  # Escape whatever would be read back as the span of a phrase.
        text = _SPAN.sub(lambda span: span[0].replace("|", "&#124;"), text)
    features = " ".join([given, *added]).strip()
    return " ||| ".join([text, *before, features, f"{candidate.total:.7g}", *after])
