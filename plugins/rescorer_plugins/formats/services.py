"""The JSON of Azure's and Deepgram's speech services.

Their confidence is not a likelihood, so it is a score of its own, and the rank is the first pass.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, convert

from rescorer import RescorerError
from rescorer_plugins.formats.json_dialects import Dialect, Record, list_record


class _Phrase(Struct):
    confidence: float = 0.0
    lexical: str = ""
    display: str = ""


class Azure(Dialect):
    """Azure's detailed results, from its SDK, its REST API or a batch: a list for each phrase."""

    keys = ("NBest|nBest|RecognitionStatus",)
    is_service = True
    priority = 1

    def __init__(self, text: Literal["lexical", "display"] = "lexical") -> None:
        self._text = text

    def records(self, value: object) -> Iterator[Record]:
        result = convert(value, Record)
        for phrase in convert(result.get("recognizedPhrases", [result]), list[Record]):
            # A batch has its keys in camel case, and the other results start theirs with a capital.
            given = convert(phrase.get("NBest") or phrase.get("nBest") or [], list[Record])
            lowered = [{key.lower(): item for key, item in each.items()} for each in given]
            found = convert(lowered, list[_Phrase], strict=False)
            texts = [getattr(each, self._text) for each in found]
            if any(map(str.strip, texts)):
                others = {key: item for key, item in phrase.items() if key.lower() != "nbest"}
                yield list_record(others, texts, confidence=[each.confidence for each in found])
            elif phrase.get("DisplayText"):
                raise RescorerError("this result has no alternatives. Ask for format=detailed.")


class _Alternative(Struct):
    transcript: str = ""
    confidence: float = 0.0


class _Channel(Struct):
    alternatives: list[_Alternative] = []


class _Results(Struct):
    channels: list[_Channel]


class _Response(Struct):
    results: _Results | None = None
    channel: _Channel | list[int] | None = None
    """A live result's alternatives. Other live messages have the channel's numbers here."""
    is_final: bool = True


class Deepgram(Dialect):
    """Deepgram's results: a list for each channel of a recording, or for each final live result."""

    keys = ("channels?", "alternatives", "transcript", "request_id|channel_index|words")
    is_service = True
    priority = 1

    def records(self, value: object) -> Iterator[Record]:
        response, given = convert(value, _Response, strict=False), convert(value, Record)
        channels = response.results.channels if response.results else [response.channel]
        times: Record = {k: given[k] for k in ("start", "duration", "channel_index") if k in given}
        for number, channel in enumerate(channels if response.is_final else []):
            found = channel.alternatives if isinstance(channel, _Channel) else []
            texts = [each.transcript for each in found]
            if any(map(str.strip, texts)):
                fields = times or {"channel": number}
                yield list_record(fields, texts, confidence=[each.confidence for each in found])
