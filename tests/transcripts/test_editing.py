"""Whatever is written with edits is read back as the edited words, in every form."""

import copy
import gzip
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from transcript_samples import FORMS, OBJECTS, stretches, whisper_segments

from rescorer import RescorerError
from rescorer.plugins.registry import registry
from rescorer.transcripts.reading import read_transcript
from rescorer.transcripts.tokens import split, texts_of
from rescorer.transcripts.words import Edit, Word, with_edits

VOCABULARY = 'the cat Sat, on 4.5 mats. AT&T "so" it\'s café 今 天， 好。'.split()
PARTS = stretches([["Ask", "Sore", "Vic,", "please."], ["It", "is", "4.5", "now."]])


def saved(name, text):
    Path(name).write_bytes(text.encode())
    return Path(name)


def written(transcript):
    transcript.write(stream := io.BytesIO())
    return stream.getvalue().decode()


def words(*texts):
    return [*map(Word, texts)]


def edited(given, *edits):
    transcript = read_transcript(given)
    return transcript.edited({next(iter(transcript.recordings)): edits})


def random_parts(random):
    lines = [
        random.choices(VOCABULARY, k=random.randrange(7)) for _ in range(random.randrange(1, 4))
    ]
    return stretches([["First", "line", "here"], *lines])


def random_edits(random, count):
    """Make edits of every kind, whose words have no times, or any times at all."""

    def word():
        start = random.uniform(0, 40)
        return Word(random.choice(VOCABULARY), *random.choice([(), (start, start + 0.3, 0.5)]))

    cuts = sorted(random.choices(range(count + 1), k=2 * random.randrange(4)))
    pairs = zip(cuts[::2], cuts[1::2], strict=True)
    return [Edit(a, b, [word() for _ in range(random.randrange(4))]) for a, b in pairs]


@pytest.mark.parametrize("name", FORMS)
def test_what_is_written_reads_as_the_edited_words(name):
    random = Random(name)
    for _ in range(60):
        text = FORMS[name](random_parts(random))
        text = random.choice([text, "\ufeff" + text.replace("\r", "").replace("\n", "\r\n")])
        transcript = read_transcript(saved(name, text))
        assert written(transcript) == text
        edits = {id: random_edits(random, len(old)) for id, old in transcript.recordings.items()}
        expected = {id: texts_of(with_edits(transcript.recordings[id], edits[id])) for id in edits}
        if not any(expected.values()):
            continue
        changed = transcript.edited(edits)
        again = read_transcript(saved(name, written(changed)))
        assert "\r" not in text or name == "a.csv" or "\n" not in changed.value.replace("\r\n", "")
        for result in changed, again:
            assert {id: texts_of(new) for id, new in result.recordings.items()} == expected
            for new in result.recordings.values():
                times = [time for word in new for time in word[1:3] if time is not None]
                assert times == pytest.approx(sorted(times), abs=1e-3)


@pytest.mark.parametrize("name", FORMS)
def test_a_damaged_file_is_read_or_refused(name):
    random = Random(name)
    for _ in range(40):
        pieces = re.findall(r'"[^"\n]*"|[\w.]+|\W', FORMS[name](PARTS))
        for _ in range(random.randrange(1, 3)):
            others = [*pieces, *["", "null", "[]", "{}", "7", '"x"', "1e999", "-1", "\n"] * 9]
            pieces[random.randrange(len(pieces))] = random.choice(others)
        try:
            transcript = read_transcript(saved(name, "".join(pieces)))
            edits = {id: random_edits(random, len(w)) for id, w in transcript.recordings.items()}
            changed = transcript.edited(edits)
            assert isinstance(changed.value, str) and len([*changed.as_lists()]) >= len(edits)
        except RescorerError as error:
            assert str(error).startswith(name) and str(error).endswith(".")


def copies_in(value, path=""):
    """Yield each string that has some of the text, with the keys that lead to it."""
    keys = "text word punctuated_word transcript content display lexical itn".split()
    if isinstance(value, dict | list):
        path += "/diarised" * ("speakerLabel" in value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "tokens":
                yield from copies_in(item, f"{path}/{key}" if isinstance(key, str) else path)
    elif path.rpartition("/")[2] in keys:
        yield path, value


@pytest.mark.parametrize("name", OBJECTS)
def test_all_copies_of_the_text_agree_and_the_callers_object_stays(name):
    random = Random(name)
    for _ in range(60):
        parts = stretches([random.choices(VOCABULARY, k=random.randrange(2, 7)) for _ in range(3)])
        given = OBJECTS[name](parts)
        before, old = copy.deepcopy(given), read_transcript(given).recordings["recording"]
        edits = random_edits(random, len(old))
        copies = {}
        for path, text in copies_in(edited(given, *edits).value):
            copies[path] = copies.get(path, "") + "".join(filter(str.isalnum, text.lower()))
        expected = "".join(filter(str.isalnum, "".join(texts_of(with_edits(old, edits))).lower()))
        assert copies == dict.fromkeys(copies, expected) and (copies or not expected)
        assert given == before


@pytest.mark.parametrize("name", FORMS)
def test_a_name_changes_nothing_else(name):
    """The result is the file that the tool would have written, had it heard the name."""
    heard = stretches([["Ask", "Zorvik,", "please."], ["It", "is"]])
    misheard = stretches([["Ask", "Sorvic,", "please."], ["It", "is"]])
    result = edited(saved(name, FORMS[name](misheard)), Edit(1, 2, words("Zorvik,"))).value
    expected = FORMS[name](heard)
    if name.endswith((".json", ".jsonl")):

        def parsed(text):
            parts = text.splitlines() if name.endswith("l") else [text]
            return [
                json.loads(part, object_hook=lambda each: each | {"tokens": 0}) for part in parts
            ]

        result, expected = parsed(result), parsed(expected)
    assert result == expected


def test_subtitles_keep_their_styles_and_lose_a_cue_with_no_words():
    cues = [
        "WEBVTT\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
        "<v Bob><i>Ask Sore</i>\nVic &amp; co\n\n",
        "00:02.000 --> 00:03.000\n<b>um</b>\n\n",
        "NOTE ask him\n\n00:04.000 --> 00:05.000\nnow",
    ]
    edits = Edit(1, 3, words("<Zorvik>")), Edit(5, 6, []), Edit(6, 6, [Word("right", 4.0, 4.2)])
    assert edited(saved("a.vtt", "".join(cues)), *edits).value == (
        cues[0].replace("Sore", "&lt;Zorvik&gt;").replace("Vic ", "")
        + cues[2].replace("now", "right now")
    )


def test_new_words_take_the_times_of_the_old_or_of_the_gap():
    edits = Edit(1, 3, words("a", "b", "c")), Edit(4, 4, [Word("d"), Word("e", 10.2, 10.4)])
    result = edited(OBJECTS["whisper"](PARTS), *edits).value["segments"]
    assert [(w["word"], w["start"], w["end"]) for w in result[0]["words"]] == [
        *[(" Ask", 1, 1.5), (" a", 2, 2.5), (" b", 2.5, 3), (" c", 3, 3.5)],
        *[(" please.", 4, 4.5), (" d", 4.5, 9)],
    ]
    assert (result[1]["text"], result[1]["words"][0]["start"]) == (" e It is 4.5 now.", 10.2)


def test_only_a_changed_segment_loses_its_tokens():
    segments = edited(OBJECTS["whisper"](PARTS), Edit(0, 1, [])).value["segments"]
    assert [segment["tokens"] for segment in segments] == [[], [50364, 7]]


def test_amazons_items_are_numbered_again():
    results = edited(OBJECTS["aws"](PARTS), Edit(1, 3, words("Zorvik"))).value["results"]
    assert [item["id"] for item in results["items"]] == [*range(9)]
    assert [part["items"] for part in results["audio_segments"]] == [[0, 1, 2, 3], [4, 5, 6, 7, 8]]
    assert [len(turn["items"]) for turn in results["speaker_labels"]["segments"]] == [3, 4]


def test_a_spoken_form_follows_the_written_one():
    best = {"Display": "Pay $21 to Sore Vic.", "Lexical": "pay twenty one dollars to sore vic"}
    value = edited({"NBest": [best]}, Edit(3, 5, words("Zorvik."))).value["NBest"][0]
    assert value == {"Display": "Pay $21 to Zorvik.", "Lexical": "pay twenty one dollars to zorvik"}


def test_faster_whispers_objects_come_back_as_such():
    class Piece(NamedTuple):
        word: str
        start: float
        end: float
        probability: float

    @dataclass
    class Part:
        id: int
        start: float
        end: float
        text: str
        tokens: list
        words: list

    parts = [
        Part(**s | {"words": [Piece(**w) for w in s["words"]]}) for s in whisper_segments(PARTS)
    ]
    info = SimpleNamespace(language="en")
    segments, same = edited((iter(parts), info), Edit(1, 3, words("Zorvik,"))).value
    assert same is info and segments[1] == parts[1] and parts[0].text == " Ask Sore Vic, please."
    assert segments[0].words[1] == Piece(" Zorvik,", 2, 3.5, 0.75)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("a b\nc", "a x\nc"),
        (["a b", "c"], ["a x", "c"]),
        ({"u1": "a b", 2: "c"}, {"u1": "a x", 2: "c"}),
        ({"u1": {"text": "a b"}}, {"u1": {"text": "a x"}}),
        ("我用派森写。", "我x派森写。"),
    ],
)
def test_texts_come_back_in_their_shape(given, expected):
    assert edited(given, Edit(1, 2, words("x"))).value == expected


def test_an_edited_transcript_can_be_edited_again():
    once = edited("a b c", Edit(0, 2, words("x")))
    assert once.edited({"recording": [Edit(1, 2, words("y"))]}).value == "x y"


def test_a_folder_is_written_file_by_file():
    Path("in").mkdir()
    saved("in/a.srt", FORMS["a.srt"](PARTS))
    Path("in/b.txt.gz").write_bytes(gzip.compress(b"so it is\n"))
    result = read_transcript(Path("in")).edited({"b": [Edit(0, 1, [])]})
    result.write_folder("out")
    assert Path("out/a.srt").read_bytes() == Path("in/a.srt").read_bytes()
    assert gzip.decompress(Path("out/b.txt.gz").read_bytes()) == b"it is\n"
    with pytest.raises(RescorerError, match="Write a folder"):
        written(result)


def test_a_file_keeps_its_encoding():
    Path("a").write_bytes("café au lay\n".encode("cp1252"))
    transcript = read_transcript(Path("a"), encoding="cp1252")
    transcript.edited({"a": [Edit(2, 3, words("lait"))]}).write(stream := io.BytesIO())
    assert stream.getvalue() == "café au lait\n".encode("cp1252")
    with pytest.raises(RescorerError, match="cp1252 cannot hold '好'"):
        written(transcript.edited({"a": [Edit(2, 3, words("好"))]}))


@pytest.mark.parametrize("format", ["jsonl", "text", "kaldi", "trn", "ctm", "srt", "vtt"])
def test_any_format_can_be_written_and_read_again(format):
    source = read_transcript(saved("talk_1.json", FORMS["whisper_api.json"](PARTS)))
    with Path("out").open("wb") as stream:
        registry().create("format", format).write(source.as_lists(), stream)
    [result] = read_transcript(Path("out")).recordings.values()
    assert texts_of(result) == split("Ask Sore Vic, please. It is 4.5 now.")


def test_subtitles_keep_their_cues_in_another_format():
    text = "1\n00:00:00,000 --> 00:00:01,000\nso\n\n2\n00:00:01,000 --> 00:00:02,000\nit is\n\n"
    lists = read_transcript(saved("a.srt", text)).as_lists()
    registry().create("format", "vtt").write(lists, stream := io.BytesIO())
    assert stream.getvalue().decode() == "WEBVTT\n\n" + text.replace(",", ".")


def test_googles_last_result_may_have_a_transcript_beside_all_the_words():
    first, last, diarised = OBJECTS["google"](PARTS)["results"]
    diarised["alternatives"][0]["transcript"] = last["alternatives"][0]["transcript"]
    changed = edited({"results": [first, diarised]}, Edit(0, 1, words("Tell")))
    assert {word.speaker for word in changed.recordings["recording"]} == {"ann"}
    for result in changed.value["results"]:
        assert result["alternatives"][0]["words"][0]["word"] == "Tell"


def test_the_words_beside_any_text_follow_it():
    items = [{"text": "Ask"}, {"text": " "}, {"text": "her.", "start": 1.0, "end": 2.0}]
    value = edited({"text": "Ask her.", "words": items}, Edit(1, 2, words("him."))).value
    assert value == {"text": "Ask him.", "words": [*items[:2], items[2] | {"text": "him."}]}


def test_words_that_are_joined_beside_chinese_leave_no_space():
    assert edited("用team viewer和", Edit(1, 3, words("TeamViewer"))).value == "用TeamViewer和"
