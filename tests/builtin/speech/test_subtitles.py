"""Where subtitles are cut, and how a stream saves them."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import rescorer


def cues(text, times=None):
    """Return the times and the lines of each cue of a text, whose words take 0.3 seconds each."""
    words = text.split()
    spans = {n: (0.3 * n, 0.3 * (n + 1)) for n in range(len(words))} | (times or {})
    chunks = [{"text": f" {word}", "timestamp": spans[n]} for n, word in enumerate(words)]
    rescorer.revise({"chunks": chunks}, models="none").save("talk.srt")
    blocks = Path("talk.srt").read_text("utf-8").strip().split("\n\n")
    return [(lines[1].split(" --> "), lines[2:]) for lines in map(str.splitlines, blocks)]


def test_a_cue_ends_with_its_sentence_and_has_even_lines():
    found = cues(
        "Good morning and welcome to the quarterly meeting of Zorvik. My name is Dr. Maureen "
        "Mulholland and I run the northern office."
    )
    assert [lines for _, lines in found] == [
        ["Good morning and welcome to the", "quarterly meeting of Zorvik."],
        ["My name is Dr. Maureen Mulholland", "and I run the northern office."],
    ]


@pytest.mark.parametrize("count", range(17, 40, 4))
def test_no_word_is_lost_or_left_alone(count):
    found = [lines for _, lines in cues("word " * count)]
    sizes = [len(" ".join(lines).split()) for lines in found]
    assert sum(sizes) == count and max(sizes) - min(sizes) <= 1
    assert all(len(lines) <= 2 and max(map(len, lines)) <= 42 for lines in found)


def test_a_name_stays_in_one_cue():
    found = cues("word " * 9 + "Anika Drevensky " + "word " * 9)
    assert len(found) == 2 and any("Anika Drevensky" in " ".join(lines) for _, lines in found)


def test_a_word_that_whisper_stretched_over_a_pause_stays_in_its_sentence():
    found = cues("We use it. Any questions?", {2: (0.6, 20), 3: (20, 20.3), 4: (20.3, 21)})
    assert found == [
        (["00:00:00,000", "00:00:07,000"], ["We use it."]),
        (["00:00:20,000", "00:00:21,000"], ["Any questions?"]),
    ]


def test_cues_do_not_overlap():
    found = cues("word " * 11 + "end. " + "word " * 12, {11: (3.3, 3.8)})
    assert len(found) == 2 and all(a[1] <= b[0] for (a, _), (b, _) in pairwise(found))


def test_a_stream_saves_by_the_extension():
    labels = ["<pad>", "|", "a", "b"]
    Path("names.txt").write_text("Abba\n")
    stream = rescorer.Decoder(labels, "none", words="names.txt", frame_seconds=0.5).stream()
    stream.feed(20.0 * np.eye(4)[[0, 2, 3, 0, 3, 2]])
    for name in "talk.srt", "talk.ctm", "talk.jsonl":
        stream.save(name)
    assert stream.frame_seconds == 0.5
    assert Path("talk.srt").read_text() == "1\n00:00:00,500 --> 00:00:03,000\nAbba\n\n"
    assert Path("talk.ctm").read_text().startswith("talk 1 0.50 2.50 Abba ")
    assert json.loads(Path("talk.jsonl").read_text())["candidates"][0]["text"] == "Abba"
    with pytest.raises(rescorer.RescorerError, match="also an input"):
        stream.save("names.txt")


@pytest.mark.parametrize("letters", ["abc", "ABC"])
def test_names_are_boosted_without_a_model_whatever_the_case_of_the_labels(letters):
    frames = 20.0 * np.eye(5)[[2, 3, 0, 3, 4]]
    frames[-1, 2] = 19.5
    labels = ["<pad>", "|", *letters]
    assert rescorer.decode(frames, labels, "none")[0].text.lower() == "abbc"
    assert rescorer.decode(frames, labels, "none", words=["Abba"])[0].text == "Abba"
