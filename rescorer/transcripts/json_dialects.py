"""Says where each recogniser's JSON keeps its text, and all the other copies of that text."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any

from msgspec import Struct

from rescorer.errors import RescorerError
from rescorer.transcripts.json_copies import (
    Record,
    Strings,
    TextCopy,
    Tokens,
    WordLists,
    speaker_of,
    spoken,
    times_of,
    unpunctuated,
)
from rescorer.transcripts.words import Word


class JsonSegment(Struct):
    holder: Any
    key: str | int
    """The text is `holder[key]`."""
    about: Record = {}
    """The object that has the segment's times and speaker."""
    copies: Sequence[TextCopy] = ()


class JsonUtterance(Struct):
    """Some segments, and the copies of their whole text."""

    segments: Sequence[JsonSegment]
    copies: Sequence[TextCopy] = ()
    id: object = None
    channel: object = None
    references: Sequence[str] = ()
    after_edit: Callable[[], None] | None = None


def dialect_of(value: Any) -> str | None:
    """Name the dialect of a value: a whole result, or one of a stream or an array of them."""
    if not isinstance(value, dict):
        return None
    results = value.get("results", value.get("response", {}))
    if "candidates" in value:
        return "jsonl"
    if {"RecognitionStatus", "recognizedPhrases", "combinedPhrases", "NBest"} & value.keys():
        return "azure"
    if _has(results, "transcripts"):
        return "aws"
    if _has(results, "channels") or _has(value.get("channel"), "alternatives"):
        return "deepgram"
    if isinstance(value.get("transcription"), list):
        return "whisper.cpp"
    if "pred_text" in value:
        return "nemo"
    if {"audio_url", "text", "words"} <= value.keys():
        return "assemblyai"
    parts = value.get("segments", value.get("chunks"))
    if isinstance(parts, list) and (not parts or _has(parts[0], "text")):
        return "whisper"
    has_list = isinstance(value.get("result", value.get("alternatives")), list)
    if ("partial" in value or has_list) and _id(value) is None:
        return "vosk"
    if isinstance(value.get("text"), str):
        is_segment = {"start", "end"} <= value.keys() or isinstance(value.get("timestamp"), list)
        is_named = isinstance(value.get("id"), str) or "audio_filepath" in value
        return "segments" if is_segment and not is_named else "manifest"
    return "google" if _is_googles(results) else None


def _is_googles(results: Any) -> bool:
    """Say whether this is a list of results, an operation that has one, or a batch of files."""
    if isinstance(results, dict):
        keys = {"transcript", "inlineResult", "inline_result", "cloudStorageResult"}
        is_batch = any(isinstance(file, dict) and keys & file.keys() for file in results.values())
        return is_batch or _is_googles(results.get("results"))
    return isinstance(results, list) and any(_has(each, "alternatives") for each in results)


def _has(value: Any, key: str) -> bool:
    return isinstance(value, dict) and key in value


def _id(value: Record) -> object:
    if (id := value.get("id")) is not None or (id := value.get("audio_filepath")) is None:
        return id
    return f"{id}@{value['offset']}" if value.get("offset") else id  # It is a part of that audio.


def _ranked_list(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    references = value.get("references") or [value.get("reference")]
    references = [text for text in references if text is not None]
    best = value["candidates"][0]
    if is_reference and references:
        segment = JsonSegment(
            *((value, "reference") if "reference" in value else (value["references"], 0))
        )
    elif isinstance(best, str):
        segment = JsonSegment(value["candidates"], 0)
    else:
        segment = JsonSegment(best, "text", copies=[WordLists([best], "words")])
    yield JsonUtterance([segment], id=value.get("id"), references=references)


def _nemo(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    """Read a line of a manifest to which NeMo has added what it heard."""
    references = [] if value.get("text") is None else [value["text"]]
    segment = JsonSegment(value, "text" if is_reference and "text" in value else "pred_text")
    yield JsonUtterance([segment], id=_id(value), references=references)


def _manifest(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    """Read any object with a `text`, which may have words beside it."""
    if "pred_text" in value and not is_reference:
        raise RescorerError("this line has `pred_text`, and the first ones do not. Give it to all.")
    first = words[0] if isinstance(words := value.get("words"), list) and words else None
    spell = unpunctuated if _has(first, "word") else str if _has(first, "text") else None
    copies = [WordLists([value], "words", spell)] if spell else []
    yield JsonUtterance([JsonSegment(value, "text")], copies, _id(value))


def _segment(value: Record) -> JsonSegment:
    copies = [Tokens([value], "tokens"), WordLists([value], "words")]
    # WhisperX can also time each character, and those go stale as tokens do.
    return JsonSegment(
        value, "text", value, [*copies, Tokens([value], "chars")] if "chars" in value else copies
    )


def _segments(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    yield JsonUtterance([_segment(value)])


def _whisper(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    """Read Whisper, its API, WhisperX, whisper.cpp, or a pipeline of transformers."""
    key = next(k for k in ("segments", "chunks", "transcription") if isinstance(value.get(k), list))
    parts, id = value[key], _id(value)
    copies: list[TextCopy] = [
        WordLists([value], "words", unpunctuated),
        WordLists([value], "word_segments"),
    ]
    if not parts:
        yield JsonUtterance([JsonSegment(value, "text")] if "text" in value else [], copies, id)
    elif key != "segments" and _are_words([part["text"] for part in parts]):
        whole = value if "text" in value else {"text": "".join(part["text"] for part in parts)}
        yield JsonUtterance([JsonSegment(whole, "text")], [WordLists([value], key)], id)
    else:
        yield JsonUtterance([*map(_segment, parts)], [*copies, Strings([value], "text")], id)


def _are_words(texts: Sequence[str]) -> bool:
    """Say whether segments are only words or parts of words. Unspaced ones must be short."""
    return all(
        len(text.split()) < 2 and (text.isascii() or len(text) < 5 or text[0] == " ")
        for text in texts
    )


def _vosk(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    best = (value.get("alternatives") or [value])[0]
    if "partial" not in value:
        yield JsonUtterance([JsonSegment(best, "text", copies=[WordLists([best], "result")])])


def _azure(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    phrases: Any = value.get("recognizedPhrases", value.get("phrases", [value]))
    wholes = value.get("combinedRecognizedPhrases") or value.get("combinedPhrases") or []
    for channel in dict.fromkeys(phrase.get("channel") for phrase in phrases):
        own = (_azure_phrase(phrase) for phrase in phrases if phrase.get("channel") == channel)
        whole = [each for each in wholes if each.get("channel", channel) == channel]
        copies = [Strings(whole, "display"), Strings(whole, "text"), *_azure_spoken(whole)]
        yield JsonUtterance([*filter(None, own)], copies, channel=channel)


def _azure_phrase(phrase: Record) -> JsonSegment | None:
    best = (phrase.get("NBest") or phrase.get("nBest") or [phrase])[0]
    if not (
        key := next((k for k in ("Display", "display", "DisplayText", "text") if k in best), "")
    ):
        return None
    copies = [
        *(WordLists([best], name, str if key == "text" else spoken) for name in ("Words", "words")),
        *(WordLists([best], name) for name in ("DisplayWords", "displayWords")),
        *_azure_spoken([best]),
        Strings([] if best is phrase else [phrase], "DisplayText"),
    ]
    return JsonSegment(best, key, phrase, copies)


def _azure_spoken(holders: Sequence[Record]) -> list[TextCopy]:
    keys = "Lexical", "lexical", "ITN", "itn", "MaskedITN", "maskedITN"
    return [Strings(holders, key, spoken) for key in keys]


def _deepgram(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    if "results" not in value:  # It is a message of a live stream.
        if _has(value.get("channel"), "alternatives") and value.get("is_final", True):
            best, channel = value["channel"]["alternatives"][0], value.get("channel_index", [0])[0]
            segment = JsonSegment(best, "transcript", value, [WordLists([best], "words")])
            yield JsonUtterance([segment], channel=channel)
        return
    results = value["results"]
    for number, channel in enumerate(results["channels"]):
        best = channel["alternatives"][0]
        layout = best.get("paragraphs") or {}
        sentences = [each for part in layout.get("paragraphs", []) for each in part["sentences"]]
        turns = [
            each for each in results.get("utterances") or [] if each.get("channel", 0) == number
        ]
        copies: list[TextCopy] = [
            WordLists([best], "words"),
            Strings([layout], "transcript"),
            Strings(sentences, "text"),
            Strings(turns, "transcript"),
            WordLists(turns, "words"),
        ]
        yield JsonUtterance([JsonSegment(best, "transcript")], copies, channel=number)


def _google(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    results = value.get("response", value).get("results", [])
    if isinstance(results, list):
        yield from _google_results(results, None)
        return
    for uri, file in results.items():  # A batch has an entry for each file of audio.
        inline = file.get("inlineResult") or file.get("inline_result") or file
        if "transcript" not in inline:
            raise RescorerError(f"the results for {uri} are not in this file. Give their own file.")
        yield from _google_results(inline["transcript"].get("results", []), uri)


def _google_results(results: Sequence[Record], id: str | None) -> Iterator[JsonUtterance]:
    channels: dict[object, list[Record]] = {}
    for result in results:
        is_final = result.get("isFinal", result.get("is_final", "stability" not in result))
        if is_final and result.get("alternatives"):
            channel = result.get("channelTag", result.get("channel_tag"))
            channels.setdefault(channel or 1, []).append(result["alternatives"][0])
    for channel, bests in channels.items():
        segments, repeats = [], []
        for best in bests:
            # With diarisation the last result repeats all the words, whatever its transcript is.
            is_last = best is bests[-1] and len(bests) > 1
            words = WordLists([best], "words")
            is_repeat = not best.get("transcript") or (is_last and _start_alike(best, bests[0]))
            repeats += [words] * is_repeat
            if best.get("transcript"):
                segments.append(
                    JsonSegment(best, "transcript", copies=[] if is_repeat else [words])
                )
        yield JsonUtterance(segments, repeats, id, channel)


def _start_alike(*results: Record) -> bool:
    """Say whether the first words of some results have the same times."""
    times = {times_of((each.get("words") or [{}])[0]) for each in results}
    return len(times) == 1 and times != {(None, None)}


class _WordsInMilliseconds(WordLists):
    def piece(self, item: Record) -> Word:
        return super().piece(item)._replace(start=item["start"] / 1000, end=item["end"] / 1000)

    def items(self, word: Word, model: Record, has_spaces: bool) -> list[Record]:
        (item,) = super().items(word._replace(start=None), model, has_spaces)
        if word.start is not None and word.end is not None:
            item |= {"start": round(word.start * 1000), "end": round(word.end * 1000)}
        return [item]


def _assemblyai(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    """Its `id` is that of a job, and not of the recording."""
    turns = value.get("utterances") or []
    copies: list[TextCopy] = [
        _WordsInMilliseconds([value], "words"),
        Strings(turns, "text"),
        _WordsInMilliseconds(turns, "words"),
    ]
    yield JsonUtterance([JsonSegment(value, "text")], copies)


class _AwsItems(WordLists):
    """Amazon's items, among which punctuation has its own. Most keep their text one level down."""

    def __init__(self, holders: Sequence[Record], turns: Sequence[Record] = ()) -> None:
        super().__init__(holders, "items")
        self._speakers = {i["start_time"]: speaker_of(i) for t in turns for i in t.get("items", [])}

    def text(self, item: Record) -> str:
        return str(item.get("alternatives", [item])[0]["content"])

    def piece(self, item: Record) -> Word:
        if item.get("type") == "punctuation":
            return Word(self.text(item))
        start, end = float(item["start_time"]), float(item["end_time"])
        given = item.get("alternatives", [item])[0].get("confidence")
        speaker = item.get("speaker_label") or self._speakers.get(item["start_time"])
        return Word(self.text(item), start, end, None if given is None else float(given), speaker)

    def items(self, word: Word, model: Record, has_spaces: bool) -> list[Record]:
        text = word.text.rstrip(".,?!。，？！、") or word.text
        flat = {"start_time": "0", "end_time": "0"} | model | model.get("alternatives", [{}])[0]
        made = super().items(word._replace(text=text), flat | {"type": "pronunciation"}, False)
        for mark in word.text[len(text) :]:
            untimed = {key: item for key, item in flat.items() if not key.endswith("_time")}
            made.append(untimed | {"type": "punctuation", "content": mark, "confidence": "0.0"})
        for item in made if "alternatives" in model else ():
            item["alternatives"] = [
                {k: item.pop(k) for k in ("confidence", "content") if k in item}
            ]
        return made


def _aws(value: Record, is_reference: bool) -> Iterator[JsonUtterance]:
    results = value["results"]
    turns = (results.get("speaker_labels") or {}).get("segments", [])
    bests = [
        each["alternatives"][0] for each in results.get("segments", []) if each["alternatives"]
    ]
    parts = results.get("audio_segments", [])
    copies: list[TextCopy] = [_AwsItems([results], turns), _AwsItems(bests)]
    copies.append(Strings(bests, "transcript"))
    if parts:
        copies.append(Strings(results["transcripts"][:1], "transcript"))
    segments = [
        JsonSegment(part, "transcript", part) for part in parts or results["transcripts"][:1]
    ]
    yield JsonUtterance(segments, copies, after_edit=lambda: _index_aws_items(results, turns))


def _index_aws_items(results: Record, turns: Sequence[Record]) -> None:
    """Number the items again, and renew the lists that refer to them."""
    items = results.get("items", [])
    numbers: dict[object, list[int]] = {}
    for number, item in enumerate(items):
        if "id" in item:  # A new item has the id of the one that it was modelled on.
            numbers.setdefault(item["id"], []).append(number)
            item["id"] = number
    for part in results.get("audio_segments", []):
        part["items"] = [new for old in part.get("items", []) for new in numbers.get(old, [])]
    for channel in (results.get("channel_labels") or {}).get("channels", []):
        if own := [i for i in items if i.get("channel_label") == channel["channel_label"]]:
            channel["items"] = deepcopy(own)
    timed = [item for item in items if "start_time" in item][::-1]
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        turn["items"] = []
        while timed and not (
            following and float(timed[-1]["start_time"]) >= float(following["start_time"])
        ):
            times = {key: timed[-1][key] for key in ("start_time", "end_time")}
            turn["items"].append(times | {"speaker_label": turn["speaker_label"]})
            timed.pop()


DIALECTS: dict[str, Callable[[Record, bool], Iterator[JsonUtterance]]] = {
    "jsonl": _ranked_list,
    "nemo": _nemo,
    "manifest": _manifest,
    "segments": _segments,
    "whisper": _whisper,
    "whisper.cpp": _whisper,
    "vosk": _vosk,
    "azure": _azure,
    "deepgram": _deepgram,
    "google": _google,
    "aws": _aws,
    "assemblyai": _assemblyai,
}
"""The function that finds the utterances of a value. It is told whether a reference is wanted."""
