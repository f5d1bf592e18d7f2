"""Writes the same segments in every form, laid out as each tool does it."""

import csv
import io
import json
from typing import NamedTuple

from rescorer.transcripts.tokens import joined


class Spoken(NamedTuple):
    text: str
    start: float
    end: float


class Stretch(NamedTuple):
    start: float
    end: float
    words: list[Spoken]

    @property
    def text(self):
        return joined([word.text for word in self.words])


def stretches(lines):
    """Give each list of words ten seconds, and each word half a second of those."""
    return [
        Stretch(
            10 * n,
            10 * n + 9,
            [Spoken(w, 10 * n + i + 1.0, 10 * n + i + 1.5) for i, w in enumerate(words)],
        )
        for n, words in enumerate(lines)
    ]


def all_words(parts):
    return [word for part in parts for word in part.words]


def whole(parts):
    return joined([word.text for word in all_words(parts)])


def bare(text):
    return text.strip(',.?"，。').lower()


def clock(seconds, mark=","):
    return f"00:{int(seconds) // 60:02}:{seconds % 60:06.3f}".replace(".", mark)


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def json_lines(values):
    return lines(json.dumps(value, ensure_ascii=False) for value in values)


def table(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def subtitles(parts, mark, styled):
    def cue(number, part):
        texts = [word.text for word in part.words]
        shown = "\n".join(styled(joined(half)) for half in (texts[:2], texts[2:]) if half)
        return f"{number}\n{clock(part.start, mark)} --> {clock(part.end, mark)}\n{shown}\n\n"

    return "".join(cue(number, part) for number, part in enumerate(parts, 1))


def whisper_segments(parts):
    def pieces(word):
        """Cut a word at a decimal point, as Whisper does."""
        head, point, tail = word.text.partition(".5")
        middle = word.start + 0.25 if point else word.end
        yield {"word": f" {head}", "start": word.start, "end": middle, "probability": 0.75}
        if point:
            yield {"word": point + tail, "start": middle, "end": word.end, "probability": 0.9}

    return [
        {"id": n, "start": p.start, "end": p.end, "text": f" {p.text}", "tokens": [50364, 7]}
        | {"words": [piece for word in p.words for piece in pieces(word)]}
        for n, p in enumerate(parts)
    ]


def whisper(parts):
    segments = whisper_segments(parts)
    return {"text": "".join(s["text"] for s in segments), "segments": segments, "language": "en"}


def whisper_api(parts):
    words = [{"word": w.text.strip(",."), "start": w.start, "end": w.end} for w in all_words(parts)]
    segments = [{"start": p.start, "end": p.end, "text": f" {p.text}"} for p in parts]
    return {"task": "transcribe", "text": whole(parts), "segments": segments, "words": words}


def whisperx(parts):
    def item(word):
        return {
            "word": word.text,
            "start": word.start,
            "end": word.end,
            "score": 0.75,
            "speaker": "ann",
        }

    segments = [
        {"start": p.start, "end": p.end, "text": p.text, "words": [*map(item, p.words)]}
        for p in parts
    ]
    return {"segments": segments, "word_segments": [w for s in segments for w in s["words"]]}


def whisper_cpp_part(text, start, end):
    offsets = {"from": round(start * 1000), "to": round(end * 1000)}
    return {
        "timestamps": {"from": clock(start), "to": clock(end)},
        "offsets": offsets,
        "text": text,
    }


def whisper_cpp(parts):
    def segment(p):
        tokens = [whisper_cpp_part(f" {w.text}", w.start, w.end) | {"p": 0.75} for w in p.words]
        first = whisper_cpp_part("[_BEG_]", p.start, p.start)
        return whisper_cpp_part(f" {p.text}", p.start, p.end) | {"tokens": [first, *tokens]}

    return {"result": {"language": "en"}, "transcription": [*map(segment, parts)]}


def pipeline(parts, chunks):
    pairs = [{"text": f" {each.text}", "timestamp": (each.start, each.end)} for each in chunks]
    return {"text": f" {whole(parts)}", "chunks": pairs}


def aws(parts):
    items, segments, turns = [], [], []
    for part in parts:
        first, turn = len(items), []
        for word in part.words:
            text, times = (
                word.text.rstrip(",."),
                {"start_time": str(word.start), "end_time": str(word.end)},
            )
            best = [{"confidence": "0.75", "content": text}]
            items.append({"id": len(items), "type": "pronunciation", "alternatives": best} | times)
            turn.append(times | {"speaker_label": "ann"})
            if text != word.text:
                best = [{"confidence": "0.0", "content": word.text[-1]}]
                items.append({"id": len(items), "type": "punctuation", "alternatives": best})
        times = {"start_time": str(part.start), "end_time": str(part.end)}
        segments.append(times | {"transcript": part.text, "items": [*range(first, len(items))]})
        turns.append(times | {"speaker_label": "ann", "items": turn})
    results = {"transcripts": [{"transcript": whole(parts)}], "items": items}
    others = {"audio_segments": segments, "speaker_labels": {"segments": turns}}
    return {"jobName": "job", "results": results | others}


def google(parts):
    def items(words, **more):
        return [
            {"startTime": f"{w.start}s", "endTime": f"{w.end}s", "word": w.text} | more
            for w in words
        ]

    results = [{"alternatives": [{"transcript": p.text, "words": items(p.words)}]} for p in parts]
    diarised = {"alternatives": [{"words": items(all_words(parts), speakerLabel="ann")}]}
    return {"results": [*results, diarised]}


def assemblyai(parts):
    def items(words):
        common = {"confidence": 0.75, "speaker": "ann"}
        return [
            {"text": w.text, "start": round(w.start * 1000), "end": round(w.end * 1000)} | common
            for w in words
        ]

    turns = [{"text": p.text, "words": items(p.words)} for p in parts]
    job = {"id": "6a9z", "audio_url": "a.wav", "utterances": turns}
    return job | {"text": whole(parts), "words": items(all_words(parts))}


def azure(parts):
    def times(each):
        ticks = {
            "offsetInTicks": each.start * 1e7,
            "durationInTicks": (each.end - each.start) * 1e7,
        }
        return {"offset": f"PT{each.start}S", "duration": f"PT{each.end - each.start}S"} | ticks

    def texts(words):
        lexical = " ".join(bare(word.text) for word in words)
        return {"lexical": lexical, "itn": lexical, "display": joined([w.text for w in words])}

    def phrase(part):
        words = [{"word": bare(w.text), "confidence": 0.75} | times(w) for w in part.words]
        best = texts(part.words) | {"words": words}
        return {"channel": 0, "speaker": "ann", "nBest": [best]} | times(part)

    combined = [{"channel": 0} | texts(all_words(parts))]
    return {"combinedRecognizedPhrases": combined, "recognizedPhrases": [*map(phrase, parts)]}


def deepgram_words(words):
    common = {"confidence": 0.75, "speaker": "ann"}
    return [
        {"word": bare(w.text), "start": w.start, "end": w.end, "punctuated_word": w.text} | common
        for w in words
    ]


def deepgram(parts):
    layout = {
        "transcript": f"\n{whole(parts)}",
        "paragraphs": [{"sentences": [{"text": p.text}]} for p in parts],
    }
    best = {
        "transcript": whole(parts),
        "words": deepgram_words(all_words(parts)),
        "paragraphs": layout,
    }
    turns = [{"channel": 0, "transcript": p.text, "words": deepgram_words(p.words)} for p in parts]
    return {
        "metadata": {},
        "results": {"channels": [{"alternatives": [best]}], "utterances": turns},
    }


def deepgram_live(parts):
    yield {"type": "Metadata"}
    for p in parts:
        times = {"start": p.start, "duration": p.end - p.start, "channel_index": [0, 1]}
        yield times | {"is_final": False, "channel": {"alternatives": [{"transcript": "so"}]}}
        best = {"transcript": p.text, "words": deepgram_words(p.words)}
        yield times | {"is_final": True, "channel": {"alternatives": [best]}}


def vosk(parts):
    for part in parts:
        words = [{"conf": 0.75, "start": w.start, "end": w.end, "word": w.text} for w in part.words]
        yield from ({"partial": "so"}, {"result": words, "text": part.text})


def ranked(parts):
    for n, part in enumerate(parts):
        words = [
            {"word": w.text, "start": w.start, "end": w.end, "confidence": 0.75} for w in part.words
        ]
        yield {"id": f"u{n}", "candidates": [{"text": part.text, "words": words}, {"text": "so"}]}


TEXT_FORMS = {
    "plain.txt": lambda parts: lines(part.text for part in parts),
    "kaldi.txt": lambda parts: lines(f"u{n} {p.text}".strip() for n, p in enumerate(parts)),
    "a.trn": lambda parts: lines(f"<s> {p.text} </s> (u{n})" for n, p in enumerate(parts)),
    "a.ctm": lambda parts: lines(
        f"u0 A {w.start:.2f} 0.50 {w.text} 0.75" for w in all_words(parts)
    ),
    "a.stm": lambda parts: lines(
        f"u0 A ann {p.start} {p.end} <o, f0, male> {p.text}" for p in parts
    ),
    "a.srt": lambda parts: subtitles(parts, ",", lambda text: f"{{\\an8}}<i>{text}</i>"),
    "a.vtt": lambda parts: (
        "WEBVTT\n\nNOTE so\n\n"
        + subtitles(parts, ".", lambda text: "<v ann>" + text.replace("&", "&amp;"))
    ),
    "printed.txt": lambda parts: lines(
        f"[{clock(p.start)} --> {clock(p.end)}]  {p.text}" for p in parts
    ),
    "metadata.csv": lambda parts: lines(f"LJ001-{n}|{p.text}|so" for n, p in enumerate(parts)),
    "a.csv": lambda parts: table(
        [("id", "text", "x"), *((f"u{n}", p.text, 1) for n, p in enumerate(parts))]
    ),
    "whisper.tsv": lambda parts: lines(
        ["start\tend\ttext", *(f"{p.start}000\t{p.end}000\t{p.text}" for p in parts)]
    ),
}
OBJECTS = {
    "whisper": whisper,
    "whisper_api": whisper_api,
    "whisperx": whisperx,
    "faster_whisper": whisper_segments,
    "whisper_cpp": whisper_cpp,
    "whisper_cpp_words": lambda parts: {
        "transcription": [whisper_cpp_part(f" {w.text}", w.start, w.end) for w in all_words(parts)]
    },
    "pipeline": lambda parts: pipeline(parts, parts),
    "pipeline_words": lambda parts: pipeline(parts, all_words(parts)),
    "aws": aws,
    "google": google,
    "assemblyai": assemblyai,
    "azure": azure,
    "deepgram": deepgram,
}
STREAMS = {
    "deepgram_live": deepgram_live,
    "vosk": vosk,
    "ranked": ranked,
    "nemo": lambda parts: [
        {"audio_filepath": f"{n}.wav", "text": "so", "pred_text": p.text}
        for n, p in enumerate(parts)
    ],
}
FORMS = {
    **TEXT_FORMS,
    **{f"{name}.json": lambda p, f=f: json.dumps(f(p), indent=2) for name, f in OBJECTS.items()},
    **{f"{name}.jsonl": lambda p, f=f: json_lines(f(p)) for name, f in STREAMS.items()},
}
"""For the name of a file, the function that makes its text."""
