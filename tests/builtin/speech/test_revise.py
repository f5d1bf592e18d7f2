"""`rescorer revise` with several transcripts: the vote, and the form of its result."""

import json
import random
from pathlib import Path

import jiwer
import pytest
import yaml

import rescorer
from rescorer.transcripts.reading import read_transcript
from samples import EXAMPLES, write

SENTENCES = (EXAMPLES / "everyday.txt").read_text().splitlines()
SAID = [" ".join(filter(str.isalpha, line.lower().split())) for line in SENTENCES[:300]]
WORDS = " ".join(SAID).split()

pytestmark = pytest.mark.usefixtures("en")


def misheard(lines, rate, seed):
    """Substitute, delete and insert words at random."""
    rng = random.Random(seed)

    def heard(word):
        wrong = [rng.choice(WORDS), "", f"{word} {rng.choice(WORDS)}"]
        return rng.choice(wrong) if rng.random() < rate else word

    return [" ".join(" ".join(map(heard, line.split())).split()) or line for line in lines]


def kaldi(name, lines):
    return write(name, [f"u{n} {line}" for n, line in enumerate(lines)])


def timed(*words, start=0.0):
    """A result as Whisper's, from texts, or from pairs of a text and its time."""
    pairs = [each if isinstance(each, tuple) else (each, n / 2) for n, each in enumerate(words)]
    items = [{"word": f" {w}", "start": start + t, "end": start + t + 0.4} for w, t in pairs]
    text = "".join(item["word"] for item in items)
    segment = {"start": items[0]["start"], "end": items[-1]["end"], "text": text, "words": items}
    return {"text": text, "segments": [segment]}


@pytest.mark.parametrize("models", [None, "none"])
@pytest.mark.parametrize(
    ("first", "majority", "expected"),
    [
        ("Sails rose, he said.", "sales rose he said", "Sales rose, he said."),
        ("We met the buyer.", "we met the seller", "We met the seller."),
        (
            "We met the buyer. It rained.",
            "we met the buyer it snowed",
            "We met the buyer. It snowed.",
        ),
        ("Go home. We stay here.", "go home but we stay here", "Go home. But we stay here."),
        ("Thank you. We begin.", "Thank you all. We begin.", "Thank you all. We begin."),
        (
            "Thank you. We begin.",
            "Thank you. Good day. We begin.",
            "Thank you. Good day. We begin.",
        ),
        ("Stop. And we left early.", "stop we left early", "Stop. We left early."),
        ("We left early you. It rained.", "we left early it rained", "We left early. It rained."),
        ('He said "no way" twice.', "he said go away twice", 'He said "go away" twice.'),
        ("Then eye left the room.", "then i left the room", "Then I left the room."),
        ("We flew to parts today.", "We flew to Paris today.", "We flew to Paris today."),
        ("we flew to parts today", "We flew to Paris, today.", "we flew to paris today"),
        ("WE FLEW TO PARTS", "We flew to Paris.", "WE FLEW TO PARIS"),
        ("It cost $5 million in 2020.", "it cost five million dollars in twenty twenty", None),
        ("It cost $5 million.", "It cost $9 million.", "It cost $9 million."),
        ("It cost $5 million.", "it cost five billion dollars", "It cost five billion dollars."),
        ("It grew 5 times.", "It grew 5.2 times.", "It grew 5.2 times."),
        ("It grew 5 times.", "it grew five point two times", "It grew five point two times."),
        ("It took 5 ears.", "it took five years", "It took 5 years."),
        ("it grew fifty percent", "It grew 15%.", "it grew fifteen percent"),
        ("We, uh, left the year-end party.", "we left the year end um party", None),
        ("We sell in the U.S. now.", "we sell in the us now", None),
        ("Good & well done.", "good and well done", None),
        ("We left early.", "we <unk> left %HESITATION early", None),
        ("", "we left", ""),
        ("We asked Mr. Smith.", "we asked mister smith", "We asked mister Smith."),
        ('He said, "Go home." We left.', "he said we left", "He said. We left."),
        (">> We left. [door slams] ♪ It rained.", "we left it rained", None),
        ("We left early.", "[BLANK_AUDIO] >> we left [a loud noise] early ♪", None),
    ],
)
def test_a_majority_wins_in_the_style_of_the_first(first, majority, expected, models):
    revision = rescorer.revise([first, majority, majority], models=models)
    assert revision.text == (first if expected is None else expected or majority)
    assert bool(revision.changes) == (expected is not None)


def test_chinese_is_voted_by_character():
    texts = [
        "今天天汽很好，我们去食堂。",
        "今天 天气 很 好 我们 去 食堂",
        "今天天气很好，我门去食堂。",
    ]
    assert rescorer.revise(texts, models="none").text == "今天天气很好，我们去食堂。"


def test_the_model_and_the_confidences_decide_between_two():
    assert rescorer.revise(["thank yew very much", "thank you very much"]).text.split()[1] == "you"
    for sure in range(2):
        results = [timed("we", "saw", "the", word, "there") for word in ("cat", "dog")]
        for n, result in enumerate(results):
            for place, word in enumerate(result["segments"][0]["words"]):
                word["probability"] = 0.1 if place == 3 and n != sure else 0.95
        assert rescorer.revise(results).text == results[sure]["text"].strip()


def test_a_model_has_no_say_in_another_language(caplog):
    texts = ["il est allé au marché ce matin avec elle", "il est a le o march say matin avec elle"]
    assert rescorer.revise(texts).text == rescorer.revise(texts, models="none").text
    assert "no say" in caplog.text


@pytest.mark.parametrize("seed", range(5))
def test_the_result_is_nearer_the_truth_however_the_others_are_cut(seed):
    first, second, third = (misheard(SAID[:80], 0.15, 3 * seed + n) for n in range(3))
    words = " ".join(third).split()
    recut = {f"s{n}": " ".join(words[n : n + 17]) for n in range(0, len(words), 17)}
    by_id = {f"u{n}": line for n, line in enumerate(first)}
    revised = rescorer.revise([by_id, " ".join(second), recut]).value
    assert [*revised] == [*by_id]
    said, before, after = (" ".join(lines) for lines in (SAID[:80], first, revised.values()))
    assert jiwer.wer(said, after) < 0.5 * jiwer.wer(said, before)


@pytest.mark.parametrize("seed", range(20))
def test_any_written_text_is_kept_where_all_agree_and_is_valid_where_they_do_not(seed):
    rng = random.Random(seed)
    pieces = [
        *WORDS[:9],
        "$5",
        "million",
        "2020",
        "U.S.",
        "uh",
        "-",
        '"',
        "(a)",
        "1/2",
        "好，",
        "I.",
    ]
    texts = [
        [" ".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(4)] for _ in range(3)
    ]
    given = [dict(zip("abcd", lines, strict=True)) for lines in texts]
    same = rescorer.revise([given[0]] * 3)
    assert same.value == given[0] and not same.changes
    revision = rescorer.revise(given)
    written = read_transcript(revision.value).recordings.values()
    assert [w.text for words in written for w in words] == [
        word.text for word in read_transcript(revision.text).recordings["recording"]
    ]


def test_a_word_at_the_start_of_a_line_stays_on_that_line(cli):
    write("a", ["we left early", "rained all day"])
    write("b", ["we left early", "it rained all day"])
    assert cli("revise", "a", "b", "b").out == Path("b").read_text()


def test_transcripts_that_were_cut_short_delete_nothing():
    whole, half = " ".join(SAID[:40]), " ".join(SAID[:20])
    assert rescorer.revise([whole, half, half]).text == whole
    assert rescorer.revise([half, whole, whole]).text == whole


def test_a_loop_is_no_speech():
    clean = f"{SAID[0]} {SAID[1]}"
    stuck = f"{SAID[0]} {'thank you ' * 30}{SAID[1]}"
    assert rescorer.revise([stuck, clean]).text == rescorer.revise([clean, stuck]).text == clean


def test_missing_ids_have_no_vote(cli):
    write("a", ["u1 we left early", "u2 it rained"])
    write("b", ["U1 we left late", "u9 extra"])
    result = cli("revise", "a", "b", "b")
    assert result.out == "u1 we left late\nu2 it rained\n" and "lacks 1" in result.err


@pytest.mark.parametrize("shift", [0, 100])
def test_times_tell_repeated_words_apart(shift):
    start = [("we", 0), ("all", 0.5), ("said", 1), ("so", 1.5)]
    both = timed(*start, ("yes", 10), ("yes", 50), ("done", 60), start=shift)
    for own in (10, 50):
        first = timed(*start, ("yes", own), ("done", 60))
        [segment] = rescorer.revise([first, both, both]).value["segments"]
        assert [word["start"] for word in segment["words"][4:]] == pytest.approx([10, 50, 60])


def test_a_recogniser_that_has_failed_does_little_harm_in_either_place():
    good, bad = (" ".join(misheard(SAID, rate, seed=rate)) for rate in (0.02, 0.3))
    for order in ([good, bad], [bad, good]):
        assert jiwer.wer(" ".join(SAID), rescorer.revise(order).text) < 0.05


def test_clocks_that_drift_are_ignored():
    words = " ".join(SAID[:60]).split()
    slow = timed(*((word, n * 0.6) for n, word in enumerate(words)))
    first = timed(*words[:-5], "zebra", *words[-4:])
    assert rescorer.revise([first, slow, slow]).text == " ".join(words)


def test_subtitles_stay_subtitles_and_other_forms_are_written(cli):
    cues = "WEBVTT\n\nNOTE kept\n\n00:01.000 --> 00:03.000 line:0\n<v Ann><i>{}</i> rose.\n"
    Path("a.vtt").write_text(cues.format("Sails"))
    write("b", ["sales rose"])
    result = cli("revise", "a.vtt", "b", "b", "--explain")
    assert result.out == cues.format("Sales") and "0:01" in result.err
    assert "[Sails -> Sales] rose." in result.err
    for name, expected in ("o.srt", "1\n00:00:01,000 --> 00:00:03,000\n"), ("o.txt", ""):
        [change] = json.loads(cli("revise", "a.vtt", "b", "b", "-o", name, "--json").out)["changes"]
        assert Path(name).read_text().rstrip() == f"{expected}Sales rose."
        assert (change["old"], change["new"], change["cause"]) == ("Sails", "Sales", "vote")
        assert 0.5 < change["confidence"] < 1


def test_folders(cli):
    for folder, text in ("a", "Sails rose."), ("b", "Sales rose."):
        Path(folder).mkdir()
        write(f"{folder}/talk.txt", [text])
    cli("revise", "a", "b", "b", "-o", "out")
    assert Path("out/talk.txt").read_text() == "Sales rose.\n"
    assert "-o" in cli("revise", "a", "b", status=2).err
    cli("revise", "a", "b", "b", "-o", "a", status=2)
    assert Path("a/talk.txt").read_text() == "Sails rose.\n"


def test_one_transcript_without_names_is_unchanged(cli):
    text = "The  cat sat,\r\n\r\non teh mat\r\n"
    Path("a").write_bytes(text.encode())
    cli("revise", "a", "-o", "b")
    assert Path("b").read_bytes() == text.encode()


def test_tuning_learns_which_recogniser_to_trust(cli):
    bad, good = misheard(SAID, 0.3, 1), misheard(SAID, 0.02, 2)
    files = kaldi("bad", bad), kaldi("good", good), "--reference", kaldi("ref", SAID)

    def wer(*options):
        figure = json.loads(cli("revise", *files, *options, "-o", "out", "--json").out)["wer"]
        lines = [line.partition(" ")[2] for line in Path("out").read_text().splitlines()]
        assert figure == pytest.approx(100 * jiwer.wer(SAID, lines))
        return figure

    assert wer("--folds", "3", "--save-weights", "w.yaml") < 0.7 * wer("-m", "none")
    weights = yaml.safe_load(Path("w.yaml").read_text())["weights"]
    assert weights["transcript:2"] > weights["transcript:1"]
    tuned = wer("--tune", "bad", "--tune", "good", "--tune-reference", "ref")
    assert wer("--weights", "w.yaml") == tuned


def test_names_follow_the_vote_and_can_be_tuned(cli):
    lines = ["we met Maureen Mullholland today", "it rained"] * 2
    files = kaldi("a", [line.replace("met", "net") for line in lines]), kaldi("b", lines), "b"
    options = "--words", write("names", ["Maureen Mulholland"]), "--reference", "ref"
    expected = Path(kaldi("ref", [line.replace("Mull", "Mul") for line in lines])).read_text()
    assert cli("revise", *files, *options).out == expected
    assert cli("revise", *files, *options, "--folds", "2", "--save-weights", "w").out == expected
    assert cli("revise", "b", *options, "--weights", "w").out == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a other", "other has almost no phrase in common with a"),
        ("a a --folds 2", "--folds needs references"),
        ("a a --reference a --folds 99", "Choose from 2"),
        ("a a --reference short", "short lacks the id"),
        ("a a --tune a --tune-reference a", "once for each recogniser"),
        ("a a --weights w.yaml", "w.yaml: there is a weight for"),
        ("a a -o a", "a"),
        ("a a --output-format srt", "times"),
        ("a a --normalise wisper", "whisper"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    before = Path(kaldi("a", SAID[:20])).read_text()
    kaldi("other", [" ".join(random.Random(n).choices(WORDS, k=8)) for n in range(20)])
    kaldi("short", SAID[:2])
    write("w.yaml", ["weights: {margin: 1}"])
    assert message in cli("revise", *arguments.split(), status=2).err
    assert Path("a").read_text() == before


def test_python_takes_segments_as_one_transcript_and_no_string_as_a_file():
    segments = [
        {"start": 0.0, "end": 1.0, "text": " a b"},
        {"start": 1.0, "end": 2.0, "text": " c"},
    ]
    assert rescorer.revise(segments).text == "a b c"
    with pytest.raises(rescorer.RescorerError, match="Path"):
        rescorer.revise(["talk.srt", "other.json"])


def test_as_many_lines_may_still_be_cut_at_other_places():
    first = Path(write("a.txt", ["the cat sat", "on the mat and then we", "went home"]))
    other = Path(write("b.txt", ["the cat", "sat on the mat", "and then we went home"]))
    revision = rescorer.revise([first, other, other], references=other)
    assert not revision.changes
    assert revision.summary()["wer"] == 0


def test_a_reference_that_is_cut_differently_gives_the_figures_of_measure(cli):
    write("a.txt", misheard(SAID[:60], 0.3, 1))
    write("b.txt", [" ".join(misheard(SAID[:60], 0.3, 2))])
    write("said.txt", [" ".join(SAID[:60])])
    options = "a.txt", "b.txt", "--reference", "said.txt", "--json"
    revised = json.loads(cli("revise", *options, "-o", "out.txt").out)["transcripts"][1:]
    measured = json.loads(cli("measure", *options).out)["transcripts"]
    assert [each["wer"] for each in revised] == [each["wer"] for each in measured]


def test_a_voice_that_loses_its_words_loses_its_dash():
    cue = "1\n00:00:01,000 --> 00:00:02,000\n- We left early.\n"
    first = Path(write("a.srt", [f"{cue}- You."]))
    assert rescorer.revise([first, "we left early", "we left early"]).value == cue


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("a.txt --reference a.txt --folds 0", "--folds is 0"),
        ("one.txt --reference one.txt --folds 2", "one.txt is one recording"),
        ("a.txt --reference empty.txt", "empty.txt: the references have no words"),
        ("a.txt -o out.json", "cannot be written as .json"),
        ("a.txt -o out.srt", "a.txt lacks the times that srt needs"),
        ("a.txt -o out.csv", "cannot be written as .csv"),
    ],
)
def test_what_would_mislead_is_refused(options, message, refused):
    write("a.txt", SAID[:2]), write("one.txt", SAID[:1]), write("empty.txt", [])
    assert message in refused("revise", *options.split())


def test_a_first_transcript_without_recordings_is_refused():
    with pytest.raises(rescorer.RescorerError, match="no recording"):
        rescorer.revise([{}, "we left"])


def test_channels_are_mixed_by_time_for_a_transcript_that_has_none(refused):
    write("two.ctm", ["f A 0 1 sales", "f B 1 1 yes", "f A 2 1 rose", "f B 3 1 good"])
    mixed = Path(write("mixed.txt", ["sails yes rose good"]))
    assert rescorer.revise([mixed, Path("two.ctm"), Path("two.ctm")]).text == "sales yes rose good"
    assert "without channels first" in refused("revise", "two.ctm", mixed)


@pytest.mark.parametrize(
    "text",
    [
        "Speaker 1: Sails rose a lot.\nSpeaker B: That is good.\n",
        "WEBVTT\n\n00:01.000 --> 00:02.000\nAnn Lee: Sails rose a lot.\n\n"
        "00:02.000 --> 00:04.000\nDr. Éva Ray: That is good.\n",
    ],
)
def test_the_names_of_speakers_are_not_voted_away(text):
    Path("first").write_text(text, encoding="utf-8")
    other = "sales rose a lot that is good"
    revised = rescorer.revise([Path("first"), other, other]).value
    assert revised.splitlines() == text.replace("Sails", "Sales").splitlines()


def test_a_reference_with_alternatives_is_counted_as_by_measure(cli):
    write("a", ["u1 the color is uh bed"])
    write("b", ["u1 the color is red"])
    write("ref.trn", ["the { colour / color } is (uh) red (u1)"])
    options = "--reference", "ref.trn", "--json"
    revised, first = json.loads(cli("revise", "a", "b", "b", "-o", "o", *options).out)[
        "transcripts"
    ]
    assert revised["wer"] == 0
    assert first["wer"] == json.loads(cli("measure", "a", *options).out)["wer"] > 0


def test_weights_for_fewer_transcripts_are_refused(cli):
    cli("revise", write("a", ["we left"]), write("b", ["we lift"]), "--save-weights", "w")
    assert "for 2 transcripts" in cli("revise", "a", "b", "b", "--weights", "w", status=2).err


def test_one_name_does_not_make_a_short_text_foreign(caplog):
    rescorer.revise(["we net Mullholland today", "we met Mullholland today"])
    assert "no say" not in caplog.text
