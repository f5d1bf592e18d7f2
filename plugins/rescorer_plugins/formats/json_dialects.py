"""The JSON of data sets and speech services."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, ClassVar

from msgspec import Struct, ValidationError, convert

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, Source, log, quote
from rescorer.ranking.inputs.records import RecordParser
from rescorer_plugins.formats.json_values import is_json, json_values

Record = dict[str, Any]

_REMEDY = "Correct it, or check the --format"


class Dialect(Format, ABC):
    """A JSON format that is read by converting each of its values to rescorer's own records."""

    keys: ClassVar[Sequence[str]]
    """Patterns for the JSON keys by which the format is recognised."""
    is_service: ClassVar[bool] = False
    """Whether the lists are the phrases of a recording, and so make one document."""

    @abstractmethod
    def records(self, value: Any) -> Iterator[Record]:
        """Yield a record, as in rescorer's own JSON Lines, for each list in a JSON value."""

    def matches(self, source: Source) -> bool:
        return is_json(source, *self.keys)

    def read(self, source: Source) -> Iterator[CandidateList]:
        parser = RecordParser()
        for where, value in json_values(source):
            try:
                records = list(self.records(value))
            except ValidationError as error:
                raise RescorerError(f"{where}: {error}. {_REMEDY}.") from error
            except RescorerError as error:
                raise RescorerError(f"{where}: {error}") from error
            # A value with several lists is a whole result, and single ones are parts of a stream.
            document = where if len(records) > 1 else source.name
            for number, record in enumerate(records, 1):
                if self.is_service:
                    record = {"document": record.get("uri", document)} | record
                yield parser.parse(record, f"{where}, list {number}" if len(records) > 1 else where)


def list_record(
    fields: Record, texts: Sequence[str], first_pass: Sequence[float] = (), **others: list[float]
) -> Record:
    """Make a list's record. Without `first_pass`, each candidate gets minus its rank from 0."""
    scores = {"first_pass": first_pass or range(0, -len(texts), -1), **others}
    candidates = [
        {"text": text.strip(), "scores": {name: values[n] for name, values in scores.items()}}
        for n, text in enumerate(texts)
    ]
    return fields | {"candidates": candidates}


def without(record: Record, *keys: str) -> Record:
    return {key: item for key, item in record.items() if key not in keys}


class _Hypotheses(Struct):
    input: list[str]
    output: str | None = None
    score: list[float] | None = None
    am_score: list[float] | None = None


class HyPoradise(Dialect):
    """HyPoradise: records with input, output, and perhaps score or am_score."""

    keys = ("input",)

    def records(self, value: Any) -> Iterator[Record]:
        given = convert(value, _Hypotheses, strict=False)
        scores = given.score or given.am_score
        if scores and len(scores) != len(given.input):
            raise RescorerError(
                "the texts and the scores differ in number. Give one for each text."
            )
        fields = without(value, *_Hypotheses.__struct_fields__, "input1", "input2")
        reference = {} if given.output is None else {"reference": given.output}
        yield list_record(fields | reference, given.input, scores or ())


class _ScoredText(Struct):
    text: str
    score: float


class MlmScoring(Dialect):
    """mlm-scoring: for each id, ref and hyp_1, hyp_2 and so on."""

    keys = (r"hyp_\d+", "text")

    def records(self, value: Any) -> Iterator[Record]:
        for id, entry in convert(value, dict[str, Record]).items():
            keys = [key for key in entry if re.fullmatch(r"hyp_\d{1,9}", key)]
            keys.sort(key=lambda key: int(key[4:]))
            found = convert({key: entry[key] for key in keys}, dict[str, _ScoredText], strict=False)
            texts, scores = [h.text for h in found.values()], [h.score for h in found.values()]
            reference = {"reference": entry["ref"]} if "ref" in entry else {}
            yield list_record({"id": id, **reference}, texts, scores)


class _EspnetHypothesis(Struct):
    rec_text: str | None = None
    score: float = 0.0
    text: str | None = None
    """The reference, which every hypothesis repeats."""


class _Utterance(Struct):
    output: list[_EspnetHypothesis]


class Espnet1(Dialect):
    """The data.json that ESPnet1's decoding writes."""

    keys = ("utts", "output")
    priority = 1

    def records(self, value: Any) -> Iterator[Record]:
        for id, entry in convert(convert(value, Record).get("utts"), dict[str, Record]).items():
            found = convert(entry, _Utterance, strict=False).output
            texts = [h.rec_text.replace("<eos>", "") for h in found if h.rec_text is not None]
            if not found or len(texts) < len(found):
                raise RescorerError(
                    f"{quote(id)} has no rec_text. Give the data.json of a decoding folder."
                )
            reference = {} if found[0].text is None else {"reference": found[0].text}
            yield list_record({"id": id, **reference}, texts, [h.score for h in found])


class _Word(Struct):
    type: str = "pronunciation"
    confidence: float = 0.0


class _Alternative(Struct):
    transcript: str = ""
    items: list[_Word] = []


class _Result(Struct):
    alternatives: list[_Alternative] = []


class Google(Dialect):
    """Google Cloud Speech-to-Text: a list for each final result."""

    _STORED = "cloudStorageResult|cloud_storage_result"
    keys = ("results", f"alternatives|{_STORED}", f"transcript|{_STORED}")
    is_service = True
    _is_stream = False

    def read(self, source: Source) -> Iterator[CandidateList]:
        self._is_stream = is_json(source, "isFinal|is_final|stability")
        return super().read(source)

    def records(self, value: Any) -> Iterator[Record]:
        response = convert(value, Record)
        response = convert(response.get("response", response), Record)  # A long-running operation.
        results = convert(response.get("results", []), list[Record] | dict[str, Record])
        if isinstance(results, list):
            yield from self._final(results)
            return
        for uri, file in results.items():  # BatchRecognize has an entry for each audio file.
            yield from ({"uri": uri} | record for record in self._final(_inline_results(uri, file)))

    def _final(self, results: list[Record]) -> Iterator[Record]:
        for result in results:
            texts = [a.transcript for a in convert(result, _Result).alternatives]
            # Google's JSON leaves out what is false, so an interim result may have no such key.
            is_final = result.get("isFinal", result.get("is_final", not self._is_stream))
            # Diarisation adds a result that repeats all the words, and has no transcript.
            if is_final and any(map(str.strip, texts)):
                yield list_record(without(result, "alternatives"), texts)


def _inline_results(uri: str, file: Record) -> list[Record]:
    """Return the results of one file of a batch. The keys may be in camel case or snake case."""
    inline = convert(file.get("inlineResult") or file.get("inline_result") or file, Record)
    if results := convert(inline.get("transcript") or {}, Record).get("results"):
        return convert(results, list[Record])
    if error := convert(file.get("error") or {}, Record).get("message"):
        log.warning("%s is left out, since its recognition failed: %s", uri, error)
    elif file.get("cloudStorageResult") or file.get("cloud_storage_result"):
        raise RescorerError(
            f"the results for {uri} are in Cloud Storage. Download their file, and give that."
        )
    return []


class Aws(Dialect):
    """Amazon Transcribe, run with ShowAlternatives: a list for each segment."""

    keys = ("results", "jobName|transcripts")
    is_service = True
    priority = 1

    def records(self, value: Any) -> Iterator[Record]:
        results = convert(convert(value, Record).get("results"), Record)
        if "segments" not in results:
            raise RescorerError(
                "this transcript has no alternatives. Run the job again with the settings "
                "ShowAlternatives and MaxAlternatives."
            )
        for segment in convert(results["segments"], list[Record]):
            if found := convert(segment, _Result, strict=False).alternatives:
                texts, means = [a.transcript for a in found], [*map(_mean_confidence, found)]
                yield list_record(without(segment, "alternatives"), texts, word_confidence=means)


def _mean_confidence(alternative: _Alternative) -> float:
    return fmean([w.confidence for w in alternative.items if w.type == "pronunciation"] or [0])


class _VoskAlternative(Struct):
    text: str
    confidence: float
    """Despite its name, this is a log likelihood."""


class Vosk(Dialect):
    """Vosk, after SetMaxAlternatives: its results, one after another."""

    keys = ("alternatives", "confidence", "text")
    is_service = True

    def records(self, value: Any) -> Iterator[Record]:
        result = convert(value, Record)
        found = convert(result.get("alternatives", []), list[_VoskAlternative], strict=False)
        # A partial result has no alternatives, and one for silence has only an empty one.
        if any(alternative.text.strip() for alternative in found):
            yield list_record({}, [a.text for a in found], [a.confidence for a in found])
        elif result.get("text"):
            raise RescorerError("this result has no alternatives. Call SetMaxAlternatives(10).")
