"""The things that hold a transcript: a text file, a JSON file, a folder, or a Python object."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from rescorer.errors import RescorerError, quote
from rescorer.io.json_text import as_json
from rescorer.io.lines import decode_exactly, exact_codec
from rescorer.io.source import Source
from rescorer.transcripts.ids import stem_of
from rescorer.transcripts.json_form import (
    MISSHAPEN,
    JsonForm,
    Values,
    edited_values,
    misshapen,
    values_in,
    written_like,
)
from rescorer.transcripts.lines import Lines, TextForm
from rescorer.transcripts.nist import FORMS_WITH_ALTERNATIVES
from rescorer.transcripts.objects import frozen, thawed
from rescorer.transcripts.segments import Segment, Utterance
from rescorer.transcripts.tokens import MARKERS, Slots

Changes = Mapping[int, Slots]
"""The slots of each segment that changes, by its number in the whole document."""

_LINE_END = re.compile(r"(\r\n|\r|\n)")
_MARK = "\ufeff"


class Holder(ABC):
    name: str
    stem = "recording"
    """The id of the one recording of a transcript without ids."""
    form: str
    has_ids: bool
    is_continuous = False
    """Whether this is one recording, whose segments need not be those of any other file."""
    utterances: Sequence[Utterance]

    @property
    def allows_alternatives(self) -> bool:
        """Whether, as a reference, it may have NIST's `{ a / b }` and `(uh)`."""
        return self.form in FORMS_WITH_ALTERNATIVES

    @abstractmethod
    def changed(self, changes: Changes) -> "Holder": ...

    @abstractmethod
    def value(self) -> Any: ...

    def content(self) -> bytes:
        raise RescorerError(f"{self.name} has no form as a file. Choose an output format.")

    def segments(self) -> list[Segment]:
        return [segment for utterance in self.utterances for segment in utterance.segments]


def numbered_lines(source: Source) -> Lines:
    for chunk in source.chunks():
        lines = chunk.lines()
        if _MARK in chunk.text:  # Files that were joined with cat may each have brought one.
            lines = [line.removeprefix(_MARK) for line in lines]
        yield from enumerate(lines, chunk.first_line)


class _File(Holder):
    """A file whose bytes are in memory, so that they can be written again exactly."""

    def __init__(self, source: Source) -> None:
        self._source, self.name, self.stem = source, source.name, stem_of(source.path)

    def content(self) -> bytes:
        return self._source.content or b""

    def value(self) -> str:
        pieces = [self.content(), b""] if self.content() else [b""]
        return "".join(decode_exactly(pieces, self.name, exact_codec(self._source.encoding)))

    def _with_text(self, text: str) -> Source:
        encoding = self._source.encoding
        try:
            content = text.encode(exact_codec(encoding))
        except UnicodeEncodeError as error:
            unfit = quote(text[error.start : error.end])
            raise RescorerError(
                f"{self.name}: {encoding} cannot hold {unfit}. Save the file as UTF-8."
            ) from error
        return Source(self._source.path, encoding=encoding, content=content)


class TextFile(_File):
    def __init__(self, source: Source, form: TextForm) -> None:
        super().__init__(source)
        self._form, self.form = form, form.name
        self.has_ids, self.is_continuous = form.has_ids, form.is_continuous

    @cached_property
    def utterances(self) -> Sequence[Utterance]:  # type: ignore[override]
        utterances = [*self._form.utterances(numbered_lines(self._source))]
        while self.form == "text" and len(utterances) > 1 and not utterances[-1].text:
            utterances.pop()
        if self.form == "text" and not utterances:
            return [Utterance(None, self.name, [Segment("", 1)])]
        return utterances

    def changed(self, changes: Changes) -> "TextFile":
        parts = _LINE_END.split(self.value())
        written, ends = ["", *parts[::2]], ["", *parts[1::2], ""]
        lines, segments = [line.removeprefix(_MARK) for line in written], self.segments()
        result = [line + end for line, end in zip(lines, ends, strict=True)]
        for number, slots in changes.items():
            for old, new in self._form.rewritten(segments[number], slots, lines):
                result[old.start : old.stop] = [""] * len(old)
                if new:
                    line_end = ends[old.start] or ends[1] or "\n"
                    result[old.start] = line_end.join(new) + ends[old.stop - 1]
        marks = (_MARK * line.startswith(_MARK) for line in written)
        text = "".join(mark + line for mark, line in zip(marks, result, strict=True))
        return TextFile(self._with_text(text), self._form)


class _Json(Holder):
    """JSON values, which are read only when they are needed."""

    _is_reference: bool

    @abstractmethod
    def _values(self) -> Values: ...

    @cached_property
    def _form(self) -> JsonForm:
        return JsonForm(self._values(), self.stem, self._is_reference)

    @cached_property
    def utterances(self) -> Sequence[Utterance]:  # type: ignore[override]
        return [*self._form.utterances()]

    def _edit(self, copies: Values, changes: Changes) -> set[int]:
        try:
            return edited_values(copies, self._is_reference, self.segments(), changes)
        except MISSHAPEN as error:
            raise misshapen(self.name, self.form, error) from error

    form = property(lambda self: self._form.name)
    has_ids = property(lambda self: self._form.has_ids)
    is_continuous = property(lambda self: self._form.is_continuous)


class JsonFile(_File, _Json):
    def __init__(self, source: Source, is_reference: bool) -> None:
        super().__init__(source)
        self._is_reference = is_reference

    def _values(self) -> Values:
        text = "".join(chunk.text for chunk in self._source.chunks())
        return (each[:2] for each in values_in(text, self.name))

    def changed(self, changes: Changes) -> "JsonFile":
        text = self.value()
        values = [*values_in(text, self.name)]
        placed = [each[:2] for each in values]
        parts: list[str] = []
        done = 0
        for number in sorted(self._edit(placed, changes)):
            _, value, extent = values[number]
            parts += text[done : extent.start], written_like(text[extent], value)
            done = extent.stop
        return JsonFile(self._with_text("".join([*parts, text[done:]])), self._is_reference)


class RecogniserResult(_Json):
    """What a recogniser returned in Python. `beside` is anything that came in a tuple with it."""

    def __init__(self, given: Any, is_reference: bool, beside: Sequence[Any] = ()) -> None:
        self.name, self._is_reference, self._beside = "the given result", is_reference, beside
        self._value = thawed(given)

    def _values(self) -> Values:
        return [(self.name, self._value)]

    def changed(self, changes: Changes) -> "RecogniserResult":
        result = RecogniserResult(frozen(self._value), self._is_reference, self._beside)
        self._edit(result._values(), changes)
        return result

    def value(self) -> Any:
        return (frozen(self._value), *self._beside) if self._beside else frozen(self._value)

    def content(self) -> bytes:
        return as_json(self._value).encode()


class GivenTexts(Holder):
    """One text, in which each line is a segment, or a list of texts, each of which is one."""

    name, form, has_ids = "the given text", "text", False

    def __init__(self, given: str | Sequence[str]) -> None:
        self._given, self.is_continuous = given, isinstance(given, str)
        self._texts = given.split("\n") if isinstance(given, str) else given
        segments = [Segment(text.strip()) for text in self._texts]
        groups = [segments] if self.is_continuous else [[segment] for segment in segments]
        self.utterances = [Utterance(None, f"text {n}", each) for n, each in enumerate(groups, 1)]

    def changed(self, changes: Changes) -> "GivenTexts":
        texts = [
            MARKERS.edited(text, changes[number]) if number in changes else text
            for number, text in enumerate(self._texts)
        ]
        return GivenTexts("\n".join(texts) if isinstance(self._given, str) else texts)

    def value(self) -> str | list[str]:
        return self._given if isinstance(self._given, str) else [*self._given]

    def content(self) -> bytes:
        return "".join(f"{text}\n" for text in self._texts).encode()


class Collection(Holder):
    """A recording for each file of a folder, or for each key of a dict."""

    has_ids = True

    def __init__(self, name: str, form: str, parts: Mapping[Any, Holder]) -> None:
        self.name, self.form, self.parts = name, form, parts

    @cached_property
    def utterances(self) -> Sequence[Utterance]:  # type: ignore[override]
        return [self._whole(str(id), part) for id, part in self.parts.items()]

    @property
    def allows_alternatives(self) -> bool:
        return all(part.allows_alternatives for part in self.parts.values())

    def _whole(self, id: str, part: Holder) -> Utterance:
        if part.has_ids and len(part.utterances) > 1:
            raise RescorerError(
                f"{part.name} has several ids, but each part of {self.name} is one recording. "
                "Give it alone."
            )
        columns = zip(*(utterance.references for utterance in part.utterances), strict=False)
        return Utterance(id, part.name, part.segments(), [*map(" ".join, columns)])

    def changed(self, changes: Changes) -> "Collection":
        parts, first = {}, 0
        for id, part in self.parts.items():
            count = len(part.segments())
            own = {n: changes[first + n] for n in range(count) if first + n in changes}
            parts[id], first = part.changed(own) if own else part, first + count
        return Collection(self.name, self.form, parts)

    def value(self) -> dict[Any, Any]:
        return {id: part.value() for id, part in self.parts.items()}

    def content(self) -> bytes:
        raise RescorerError(
            f"{self.name} has a part for each recording. Write a folder, or another format."
        )
