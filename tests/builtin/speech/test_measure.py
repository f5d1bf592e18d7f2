"""`rescorer measure`, beside jiwer and sacrebleu."""

import json
from pathlib import Path

import jiwer
import pytest
import sacrebleu

from samples import EXAMPLES, read_lists, write

LISTS = read_lists(EXAMPLES / "nbest.jsonl")
REFERENCES = [item["reference"] for item in LISTS]
FIRST, SECOND = ([item["candidates"][n]["text"] for item in LISTS] for n in (0, 9))


def figures(cli, *arguments):
    return json.loads(cli("measure", *arguments, "--reference", "ref", "--json").out)


def of_pair(cli, reference, transcript, *options):
    write("ref", [reference])
    write("hyp", [transcript])
    return figures(cli, "hyp", *options)


def test_each_metric_is_that_of_its_peer(cli):
    write("ref", REFERENCES)
    write("hyp", FIRST)
    expected = {
        "wer": 100 * jiwer.wer(REFERENCES, FIRST),
        "cer": 100 * jiwer.cer(REFERENCES, FIRST),
        "bleu": sacrebleu.corpus_bleu(FIRST, [REFERENCES]).score,
        "chrf": sacrebleu.corpus_chrf(FIRST, [REFERENCES]).score,
    }
    for name, value in expected.items():
        found = figures(cli, "hyp", "--metric", name)
        assert found["interval"][0] < found[name] == pytest.approx(value)


def test_several_transcripts_get_a_paired_test(cli):
    write("ref", [f"spk{n % 3}-{n} {text}" for n, text in enumerate(REFERENCES)])
    write("a", [f"{text} (spk{n % 3}-{n})" for n, text in enumerate(FIRST)][::-1])
    write("b", SECOND)
    write("same", FIRST)
    a, b, same = figures(cli, "a", "b", "same")["transcripts"]
    assert b["difference"]["value"] == pytest.approx(b["wer"] - a["wer"])
    assert b["difference"]["p"] < 0.05 and same["difference"]["p"] == 1
    assert a["speakers"]["spk1"]["wer"] == pytest.approx(
        100 * jiwer.wer(REFERENCES[1::3], FIRST[1::3])
    )


def test_alignments_errors_and_listed_words(cli):
    write("names", ["New York", "Oslo", "Rome"])
    found = of_pair(cli, "to new york or to oslo", "do new york or rome do", "--words", "names")
    assert found["commonest_errors"][0] == {"reference": "to", "transcript": "do", "count": 1}
    assert found["words"].items() >= {"recall": 50, "found": 1, "false_alarms": 1}.items()
    write("hyp", ["new york or to too oslow"])
    assert cli("measure", "hyp", "--reference", "ref", "--alignments").out.endswith(
        "REF to new york or to *** oslo\n"
        "HYP ** new york or to too oslow\n"
        "    D                 I   S\n"
    )


@pytest.mark.parametrize(
    ("reference", "transcript", "options"),
    [
        (
            "well uh i um agree",
            "Well, I agree.",
            "--ignore-fillers --ignore-case --ignore-punctuation",
        ),
        ("twenty-one dollars or three point five percent", "$21 or 3.5%", "--spell-numbers"),
        ("the second of nineteen eighty four q four", "the 2nd of 1984 q4", "--spell-numbers"),
        ("one thousand two hundred and 1.2.3", "1,200 and 1.2.3", "--spell-numbers"),
        ("嗯我有二十一本书", "我有21本书", "--spell-numbers --ignore-fillers"),
    ],
)
def test_what_can_be_ignored(cli, reference, transcript, options):
    strict = of_pair(cli, reference, transcript, "--normalise", "none")
    assert strict[strict["metric"]] > 0 == figures(cli, "hyp", *options.split())[strict["metric"]]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (str.title, "Pass --ignore-case."),
        (lambda text: text.replace(" ", ", "), "Pass --ignore-punctuation."),
        (lambda text: f"{text.capitalize()}.", "Pass --ignore-case --ignore-punctuation."),
        (str, None),
    ],
)
def test_case_and_punctuation_are_named_as_causes(cli, change, advice):
    write("ref", REFERENCES)
    write("hyp", map(change, FIRST))
    write("lists", [json.dumps({"candidates": [change(text)]}) for text in FIRST])
    # Without these options, the texts would be normalised instead.
    written, own = ["--app", "translation", "--metric", "wer"], ["--ignore-fillers"]
    for command in (["measure", "hyp", *own], ["rescore", "lists", "-o", "out", *written]):
        notes = cli(*command, "--reference", "ref").err
        assert advice in notes if advice else "--ignore" not in notes


def test_ctm_words_fall_into_stm_segments(cli):
    write(
        "ref",
        [
            ";; a comment",
            "call A ann 0.0 2.0 <o,f0,female> hello there",
            "call A gap 2.0 3.0 ignore_time_segment_in_scoring",
            "call A bob 3.0 5.0 (uh) { good / fine } morning",
            "call B cy 0.0 1.0 yes",
        ],
    )
    rows = [
        "A 3.1 0.4 good 0.9",
        "A 0.1 0.4 hello 1",
        "A 0.6 0.3 there",
        "A 2.2 0.2 er",
        "B 0.1 0.2 yes",
    ]
    write("hyp", [f"call {row}" for row in rows])
    found = figures(cli, "hyp")
    assert found["wer"] == pytest.approx(100 / 6)  # The optional word counts as correct.
    assert {who: own["wer"] for who, own in found["speakers"].items()} == {
        "ann": 0,
        "bob": pytest.approx(100 / 3),
        "cy": 0,
    }
    write("lists", [json.dumps({"id": "call-B", "candidates": ["yes"]})])
    assert (
        json.loads(cli("rescore", "lists", "--reference", "ref", "--json", "-o", "o").out)[
            "rescored"
        ]
        == 0
    )


@pytest.mark.parametrize(
    ("transcript", "message"),
    [
        (["u1 a", "u9 b"], "the id 'u9' is not in ref"),
        (["u1 a", "u1 b", "u2 b"], "hyp, line 2: the id 'u1' is repeated"),
        (["a", "b", "c"], "hyp has 3 lines, and ref has 2"),
        ([], "no text"),
    ],
)
def test_files_that_do_not_line_up(refused, transcript, message):
    write("ref", ["u1 a", "u2 b"])
    Path("hyp").write_text("".join(f"{line}\n" for line in transcript))
    assert message in refused("measure", "hyp", "--reference", "ref")


def test_the_page_keeps_text_as_text(cli, browser):
    write("ref", ["a <script>document.title=1</script> c"])
    write("hyp", ["a <b>b</b> c"])
    cli("measure", "hyp", "--reference", "ref", "--normalise", "none", "-o", "report.html")
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(Path("report.html").resolve().as_uri())
    assert page.inner_text("dd ins") == "<b>b</b>" and "33.33" in page.inner_text("table")
    assert (
        page.title().startswith("WER")
        and page.evaluate("document.documentElement.scrollWidth") == 390
    )


def test_one_channel_of_two_and_whole_seconds(cli):
    write("ref.stm", ["call A ann 0 2 hello there", "call A bob 0 2 oh", "call B cy 0 1 yes"])
    write("hyp", ["call B 0.1 0.2 yes"])
    found = json.loads(
        cli("measure", "hyp", "--reference", "ref.stm", "--json", "--alignments").out
    )
    assert found["wer"] == 75
    assert len(found["transcripts"][0]["alignments"]) == 3


@pytest.mark.parametrize("line", ['{"id": "intro", "text": "hello"}', "intro 1 0.1 0.2 hello"])
def test_an_id_without_digits_is_known_by_the_transcript(cli, line):
    assert of_pair(cli, "intro hello", line)["wer"] == 0


def test_a_name_is_found_beside_punctuation(cli):
    write("names", ["Zorvik"])
    found = of_pair(cli, 'Ask "Zorvik", please.', "Ask Zorvik.", "--words", "names")
    assert (found["words"]["found"], found["words"]["false_alarms"]) == (1, 0)


def test_a_space_that_does_not_count_is_not_shown_as_an_error(cli):
    found = of_pair(cli, "我用 Python 写", "我用Python写", "--lang", "zh")
    assert (found["cer"], found["commonest_errors"]) == (0, [])
