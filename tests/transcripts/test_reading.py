"""Every form gives the same words, and a file of no known form is refused."""

import gzip
import json
import tracemalloc
from pathlib import Path

import pytest
from transcript_samples import FORMS, OBJECTS, all_words, stretches

from rescorer import RescorerError
from rescorer.io.source import Source
from rescorer.transcripts.by_id import TextsById
from rescorer.transcripts.reading import read_together, read_transcript
from rescorer.transcripts.tokens import split, texts_of
from rescorer.transcripts.words import Word
from samples import write

PARTS = stretches([["Ask", "AT&T,", "please."], ["It", "is", "4.5", "now."]])
WITH_CONFIDENCES = "a.ctm whisper.json whisperx whisper_cpp.json aws azure deepgram vosk ranked"
WITH_CONFIDENCES += " assemblyai"
WITH_TIMES = f"{WITH_CONFIDENCES} whisper_api faster whisper_cpp_words pipeline_words google"
WITH_SPEAKERS = "a.stm a.vtt whisperx aws google azure deepgram assemblyai"


def read(text, name="a", **options):
    Path(name).write_bytes(text.encode())
    return read_transcript(Path(name), **options)


def texts(transcript):
    return {id: " ".join(texts_of(words)) for id, words in transcript.recordings.items()}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_is_known_by_its_content_and_gives_the_same_words(name):
    Path("a.gz").write_bytes(gzip.compress(FORMS[name](PARTS).encode() + b"\n\n"))
    words = [word for own in read_transcript(Path("a.gz")).recordings.values() for word in own]
    assert texts_of(words) == texts_of(all_words(PARTS))
    if name.startswith(tuple(WITH_TIMES.split())):
        assert [word[:3] for word in words] == all_words(PARTS)
    if name.startswith(tuple(WITH_CONFIDENCES.split())):
        assert {word.confidence for word in words} == {0.75}
    if name.startswith(tuple(WITH_SPEAKERS.split())):
        assert {word.speaker for word in words} == {"ann"}
    streamed = " ".join(each.text for each in TextsById(Source("a.gz")))
    assert [word for word in streamed.split() if "s>" not in word] == texts_of(words)


@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_is_read_as_its_file_is(name):
    file = read(FORMS[f"{name}.json"](PARTS), "recording.json")
    assert read_transcript(OBJECTS[name](PARTS)).recordings == file.recordings


def test_the_words_of_a_cue_share_its_time():
    cues = "1\n00:00:01,000 --> 00:00:02,000\n- a\n- b\n\n2\n00:01:00,000 --> 00:01:02,000\n7\n"
    transcript = read(cues)
    assert transcript.recordings == {"a": [Word("a", 1, 1.5), Word("b", 1.5, 2), Word("7", 60, 62)]}
    assert (transcript.breaks("a"), transcript.has_ids) == ([0, 2], False)


@pytest.mark.parametrize("end", ["2", "2.0", "2000", "2000.0", "00:00:02"])
def test_a_table_has_seconds_or_milliseconds(end):
    assert read(f"start,end,text\n0,{end},so it").recordings["a"][1] == Word("it", 1, 2)


def test_two_voices_in_a_cue():
    words = read("WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann>a b</v>\n<v.loud Bo Li>c").recordings[
        "a"
    ]
    assert [word.speaker for word in words] == ["Ann", "Ann", "Bo Li"]


def test_a_word_that_whisperx_could_not_align_gets_the_gap():
    words = [
        {"word": "in", "start": 0, "end": 1},
        {"word": "1999"},
        {"word": "we", "start": 3, "end": 4},
    ]
    given = {"segments": [{"start": 0, "end": 4, "text": " in 1999 we", "words": words}]}
    assert read_transcript(given).recordings["recording"][1] == Word("1999", 1, 3)


def test_the_last_chunk_of_a_pipeline_may_have_no_end():
    given = {"text": " so it is", "chunks": [{"text": " so it is", "timestamp": (2.0, None)}]}
    assert read_transcript(given).recordings["recording"][2] == Word("is", 2, 2)


def test_each_han_character_is_a_word():
    assert split("他说：“用Python，好。” ok") == ["他", "说：", "“用", "Python，", "好。”", "ok"]
    assert read("u 1 0.0 1.0 今天\n").recordings["u"] == [Word("今", 0, 0.5), Word("天", 0.5, 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2nd quarter was good", {"a": "2nd quarter was good"}),
        ("Q3 was good", {"a": "Q3 was good"}),
        ("1990s music\n3.5 percent", {"a": "1990s music 3.5 percent"}),
        ("[music] so it is", {"a": "[music] so it is"}),
        ("7 1 0,1 0,2 so 0,9\n7 1 0,3 0,2 it", {"7": "so it"}),
        ("ID text\nx so", {"x": "so"}),
        ("[SPEAKER_00]: so", {"a": "so"}),
        ("Detected language: Latin\n[0.00s -> 2.50s]  so", {"a": "so"}),
        ("0.0\t2.5\tso\n2.5\t3.0\tit", {"a": "so it"}),
        ("<unk> so", {"a": "<unk> so"}),
        ("call4320211 good morning", {"call4320211": "good morning"}),
        ('LJ001-0001|"the" cat|the cat', {"LJ001-0001": '"the" cat'}),
        ("utt1,the cat\nutt2,sat", {"utt1": "the cat", "utt2": "sat"}),
        ('Results\n\nID;Text\nx;"a;\nb"\n;\ny;c', {"x": "a; b", "y": "c"}),
        ("client_id\tpath\tsentence\n7\tx.mp3\tso", {"x.mp3": "so"}),
        ("u 1 0,10 0,20 so 0,9\nu 1 0,30 0,1 <eps>\nu 1 0,5 0,1 <SIL>", {"u": "so"}),
        ("u A 0.1 0.1 so\nu b 0.1 0.1 it\nu a 0.0 0.1 and", {"u-A": "and so", "u-b": "it"}),
        ("u 1 ann 0.0 1.0 <unk> so", {"u": "<unk> so"}),
        ('{"text": "so", "avg_logprob": NaN}', {"a": "so"}),
        ('{"text": "", "segments": []}', {"a": ""}),
        ('{"audio_filepath": "x.wav", "offset": 2, "text": "so"}', {"x.wav@2": "so"}),
    ],
)
def test_ids_are_told_from_words(text, expected):
    assert texts(read(text)) == expected


def test_other_files_help_to_tell_an_id():
    [plain], [kaldi] = read_together([Path(write("a", ["Intro so"]))], [{"intro": "so"}])
    assert (texts(plain), texts(kaldi)) == ({"Intro": "so"}, {"intro": "so"})


@pytest.mark.parametrize(
    "text",
    [
        '{"audio_filepath": "u1", "text": "right", "pred_text": "wrong"}',
        '{"id": "u1", "reference": "right", "candidates": ["wrong", "other"]}',
        "id,reference,hypothesis\nu1,right,wrong",
    ],
)
def test_a_file_with_both_texts(text):
    assert texts(read(text)) == {"u1": "wrong"}
    assert texts(read(text, is_reference=True)) == {"u1": "right"}


def test_the_words_of_a_reference_are_its_first_alternatives():
    text = "(uh) the { { colour / color } / hue } { @ / is } red (s1_01)"
    assert texts(read(text, is_reference=True)) == {"s1_01": "the colour red"}


def test_each_channel_of_a_service_is_a_recording():
    channels = [{"alternatives": [{"transcript": text}]} for text in ("so", "it is")]
    assert texts(read(json.dumps({"results": {"channels": channels}}))) == {
        "a-0": "so",
        "a-1": "it is",
    }


def test_a_folder_has_a_recording_for_each_stem(caplog):
    Path("f").mkdir()
    for name, text in {
        "x.json": '{"text": "so"}',
        "x.txt": "no",
        "y.wav.txt": "it\nis",
        "y.wav": "\0",
    }.items():
        Path("f", name).write_text(text)
    assert texts(read_transcript(Path("f"))) == {"x": "so", "y": "it is"}
    assert "only one is read" in caplog.text


ROLLING = "".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n<u>so</u> it is\n\n" for n in range(4))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"name": "x", "version": "1"}', "a, line 1: this JSON is no transcript"),
        ("[[0.1, 0.2], [0.3, 0.4]]", "this JSON is no transcript"),
        ('{"text": "so"}\n{"text": "it', "a, line 2: not valid JSON"),
        ('{"text": "so"}\n{"txt": "it"}', "a, line 2: there is no `text`"),
        ('{"segments": [{"start": "x", "end": 1, "text": "so"}]}', "cannot be read as whisper"),
        ("{'text': ' so'}", "a Python value"),
        ('<?xml version="1.0"?>\n<tt><p>so</p></tt>', "XML"),
        ("[Script Info]\nTitle: so", "ASS"),
        ("0:00:01.000,0:00:02.000\nso", "SBV"),
        ("VERSION=1.0\nN=2 L=1\nI=0 t=0.0", "a lattice"),
        ("utt1\n0 1 so 1.5,2.5,1_2\n1 0,0,", "a lattice"),
        ("0 ||| so ||| f=1 ||| -1", "candidate lists"),
        ("RIFF....WAVE", "audio"),
        (
            "1\n00:00:01,000 --> 00:00:02,000\nso\n\n2\n00:00:02,000 -> 00:00:03,000\nit",
            "a, line 6",
        ),
        ("0:00\nso\n0:04\nit\n0:09\nis\n1:00\nnow", "text among times"),
        ("[00:00.000 --> 00:01.000] so\nit", "a, line 2: 'it' has no times"),
        ('{"text": "so"}\n{"text": "it", "pred_text": "is"}', "a, line 1: there is no `pred_text`"),
        ('{"text": "so", "pred_text": null}', "a text is not a string"),
        ('```json\n{"text": "so"}\n```', "a code fence"),
        ("a|so\nb|it\nis", "a, line 3: 'is' has 1 cells"),
        ("start,end,text\n0,NaN,so", "a, line 2: '0 to NaN' is not a stretch of time"),
        (ROLLING, "repeat each line"),
        (
            "u 1 0.1 0.1 so\nu 1 0.2 0.1 it\nu 1 0.3 is",
            "a, line 3: 'u 1 0.3 is' is not a line of CTM",
        ),
        ("id,text\nx,so, it is", "a, line 2: 'x,so, it is' has 3 cells"),
        ('id,text\nx,"so\ny,it', 'a, line 2: a cell starts with "'),
        ("u1 so\nu1 it", "a, line 2: the id 'u1' is repeated"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(RescorerError) as error:
        read(text)
    assert message in str(error.value) and str(error.value).startswith("a")


@pytest.mark.parametrize("name", ["a.srt", "a.json", "a.csv", "a.ctm", "a.xml"])
def test_a_file_that_belies_its_name_is_not_plain_lines(name):
    with pytest.raises(RescorerError, match=name):
        read("clip words\nx so it is\n", name)


def test_an_object_of_another_kind_is_refused():
    with pytest.raises(TypeError, match="cannot be bytes"):
        read_transcript(b"so")


@pytest.mark.parametrize("line", ["u{} {}", '{{"id": "u{}", "text": "{}"}}'])
def test_texts_in_order_are_streamed(line):
    write("a", (line.format(n, "word " * 1000) for n in range(4_000)))
    file = TextsById(Source("a"))
    tracemalloc.start()
    assert all(file.pop(f"u{n}") for n in range(4_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Path("a").stat().st_size / 2


def test_an_id_may_be_in_another_case_or_the_name_of_its_audio():
    assert TextsById(Source(write("a", ["U1 so", "U2 it"]))).pop("u2").text == "it"
    write("m", [json.dumps({"audio_filepath": f"/x/{id}.wav", "text": id}) for id in ("b", "c")])
    assert TextsById(Source("m"), "c").pop("c").text == "c"
    assert TextsById(Source("m"), "other").pop("0").text == "b"


def test_a_name_and_a_colon_are_a_speaker_only_if_most_cues_have_them():
    def cues(*lines):
        return read("".join(f"00:0{n},000 --> 00:09,000\n{t}\n\n" for n, t in enumerate(lines)))

    named = cues("Ann Lee: yes", "Bo: no", "well").recordings["a"]
    assert [(w.text, w.speaker) for w in named] == [
        ("yes", "Ann Lee"),
        ("no", "Bo"),
        ("well", None),
    ]
    assert texts(cues("Note: yes", "no", "well")) == {"a": "Note: yes no well"}
