import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import rescorer
from rescorer.io.pairs import read_pairs
from rescorer_plugins.spelling.correction import metrics
from rescorer_plugins.spelling.correction.alignment import word_edits
from rescorer_plugins.spelling.noisy_channel.deletion_index import DeletionIndex, Spelled
from rescorer_plugins.spelling.noisy_channel.error_model import ErrorModel, learn_costs
from samples import EXAMPLES, write


@pytest.mark.parametrize(
    ("text", "expected", "kind"),
    [
        ("I ma happy", "I am happy", "real-word"),
        (
            "Well,  Anna (my freind) can’t go.\r\n",
            "Well,  Anna (my friend) can’t go.\r\n",
            "non-word",
        ),
        (
            "Opne 9/5 at https://example.org/teh, build 3fa9c1e",
            "Open 9/5 at https://example.org/teh, build 3fa9c1e",
            "non-word",
        ),
        ("Is their a bus?", "Is there a bus?", "homophone"),
        ("Is\ntheir a bus?", "Is\nthere a bus?", "homophone"),
        ("I dont think it’s so.", "I don’t think it’s so.", "apostrophe"),
        ("Thank you verymuch.", "Thank you very much.", "split"),
        ("It was a beau tiful day.", "It was a beautiful day.", "merge"),
        ("I took a fotograf of it.", "I took a photograph of it.", "non-word"),
        ("WE WILL RECIEVE IT SOON", "WE WILL RECEIVE IT SOON", "non-word"),
    ],
)
def test_each_kind_of_edit(text, expected, kind):
    result = rescorer.correct(text)
    assert (result.text, [edit.kind for edit in result.edits]) == (expected, [kind])


@pytest.mark.parametrize(
    "text",
    [
        "Where were the keys?",
        "The colour of the centre was organised by my favourite neighbour, who travelled.",
        "The color of the center was organized by my favorite neighbor, who traveled.",
        "Write to teh@exmaple.org about /usr/lcoal/teh, teh.py, teh_file, parseTeh or `teh end`.",
        "Pass --recieve to recieve() at 3rd and 4x4.",
        "We met Jonh Smyth of the TEH in Bristl.",
        "The café sells 豆腐 and борщ.",
        "It is here.\nTheir house is there.",
        "",
        " \n",
    ],
)
def test_what_is_left_alone(text):
    assert rescorer.correct(text).text == text


def test_offsets_are_code_points_of_the_original():
    result = rescorer.correct("teh cat ate alot of teh fish")
    assert [(e.start, e.replacement) for e in result.edits] == [
        (0, "the"),
        (12, "a lot"),
        (20, "the"),
    ]
    assert [(e.start, e.end) for e in rescorer.correct("🙂 teh").edits] == [(2, 5)]


pieces = st.sampled_from(
    ["teh", "Thier", "alot", "in deed", "dont", " ", " ", "\n", ". ", "’", "`", "-"]
)


@settings(max_examples=150)
@given(st.lists(pieces | st.text(max_size=3), max_size=25).map("".join), st.sampled_from([0, 0.5]))
def test_applying_the_edits_gives_the_output(text, threshold):
    result, expected = rescorer.correct(text, threshold=threshold), text
    for edit in reversed(result.edits):
        assert expected[edit.start : edit.end] == edit.original != edit.replacement
        assert threshold <= edit.confidence == edit.alternatives[0].confidence <= 1
        expected = expected[: edit.start] + edit.replacement + expected[edit.end :]
    assert result.text == expected


def test_long_input_is_corrected_in_parts():
    text = "I recieve it and " * 40_000 + "x" * 10_000
    result = rescorer.correct(text)
    assert result.text == text.replace("recieve", "receive")
    assert text[result.edits[-1].start :].startswith("recieve it and x")


def test_doubtful_edits_and_unknown_words_are_suggestions():
    result = rescorer.correct("I hav a qxzvwk.", threshold=1)
    assert result.edits == [] and [e.original for e in result.suggestions] == ["hav", "qxzvwk"]
    [edit] = rescorer.correct("Is their a bus?").edits
    keep = 1 - sum(alternative.confidence for alternative in edit.alternatives)
    assert sum(edit.features.values()) == pytest.approx(np.log(edit.confidence / keep), abs=0.3)


def test_own_words_are_accepted_and_suggested(cli):
    options = ["--words", write("words.txt", ["Zorvik", "recieve"])]
    text = "Zorvik left. I recieve it.\n"
    assert cli("correct", *options, stdin=text).out == text
    for text in ("Zorvk left", "Then we saw Zorvk."):
        result = json.loads(cli("correct", *options, "--json", stdin=text).out)
        assert [e["replacement"] for e in result["edits"] + result["suggestions"]] == ["Zorvik"]


def test_homophones_alone_and_own_confusions(cli, refused):
    text = "Is their a buss? It is more then a weak ago."
    assert rescorer.correct(text, app="homophones").text.startswith("Is there a bus")
    assert rescorer.correct("I recieve it.", app="homophones").text == "I recieve it."
    options = ["--app", "homophones", "--confusions", write("a", ["# mine", "", "Much, many"])]
    assert cli("correct", *options, stdin="Thank you very many.").out == "Thank you very much."
    assert "a, line 1" in refused("correct", "--confusions", write("a", ["much"]))


def test_a_model_in_another_language():
    lines = ["Der Bär schläft im Wald.", "Die Straße führt durch den Wald.", "Wir mögen Bären."]
    model = rescorer.train(lines * 20 + [f"wort{n}" for n in range(3_000)])
    assert rescorer.correct("Der Bär schläfft im Wald.", model).text == lines[0]
    assert rescorer.correct(" ".join(lines), model).edits == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_in_place_keeps_every_other_byte(cli, encoding):
    text = "Café\r\n\r\nI recieve  it.\t"
    Path("a").write_bytes(text.encode(encoding))
    Path("a").chmod(0o640)
    Path("link").symlink_to("a")
    cli("correct", "link", "--in-place", *([] if "utf-8" in encoding else ["--encoding", encoding]))
    assert Path("a").read_bytes() == text.replace("recieve", "receive").encode(encoding)
    assert Path("link").is_symlink() and Path("a").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("end", ["", "\n"])
def test_the_diff_applies(cli, end):
    Path("a").write_text(text := "I recieve it.\nYes.\n\nNo.\nSo.\nIs their a bus?" + end)
    diff = cli("correct", "a", "--diff").out
    subprocess.run(["git", "apply", "-p0"], input=diff, text=True, check=True)
    assert Path("a").read_text() == rescorer.correct(text).text != text


def test_explain(cli):
    lines = cli("correct", write("a", ["Yes.", "Is their a bus?"]), "--explain").out.splitlines()
    assert lines[0].startswith("a:2:4: their -> there (homophone, ") and "lm +" in lines[-1]


def test_bad_input(refused, tiny):
    Path("a").write_bytes(b"yes\ncaf\xe9")
    assert refused("correct", "a").startswith("a, line 2: this is not UTF-8 text")
    assert "no such model" in refused("correct", "-m", "absent.rlm")
    assert "from 0 to 1" in refused("correct", "--threshold", 50)
    assert "corrects nothing" in refused("correct", "--app", "asr")
    assert "rescorer correct" in refused(
        "rescore", "--app", "spelling", stdin='{"candidates": ["a"]}'
    )
    assert "b, line 1" in refused("tune", write("b", ["a,b"]), "--app", "spelling", "-o", "w.yaml")
    rescorer.train(["a b"], tokenizer="characters").save("c.rlm")
    assert "not words" in refused("correct", "-m", "c.rlm")


def test_tuning_learns_a_writers_own_slips(cli):
    lines = (EXAMPLES / "sentences.txt").read_text().splitlines()
    pairs = [f"{line.replace('e', 'q', 2).replace('a', 'z', 1)}\t{line}" for line in lines]
    files = write("pairs.tsv", ["Source\tTarget", *pairs[:60]]), "-o", "w.yaml"
    figures = json.loads(cli("tune", *files, "--app", "spelling", "--json").out)
    assert figures["after"]["correct_sentences_changed"] <= 2
    typed, meant = zip(*(pair.split("\t") for pair in pairs[60:]), strict=True)
    command = ["correct", write("a", typed), "--reference", write("b", meant), "--json"]
    before, after = (json.loads(cli(*command, *more).out) for more in ([], ["--weights", "w.yaml"]))
    assert after["f1"] > before["f1"] + 2


@pytest.mark.parametrize(
    ("source", "target", "edits"),
    [
        ("a teh b", "a the b", {(1, 2, "the")}),
        ("alot of teh", "a lot of the", {(0, 1, "a lot"), (2, 3, "the")}),
        ("to day wsa", "today was", {(0, 2, "today"), (2, 3, "was")}),
        ("a a b", "a b", {(0, 1, "")}),
    ],
)
def test_edits_between_texts(source, target, edits):
    assert word_edits(source, target) == edits


def test_the_figures():
    rows = [("a x y", "a b y", "a b z"), ("c", "c", "d"), ("e", "e", "e"), ("f", "g", "f")]
    figures = metrics.figures([metrics.edit_counts(*row) for row in rows])
    assert [*figures.values()][:4] == pytest.approx([100 / 3, 50, 40, 50])


short_words = st.text("abc", min_size=3, max_size=8)


@given(st.lists(short_words, min_size=1), short_words, st.integers(1, 2))
def test_the_index_misses_no_near_word(words, query, depth):
    _, found = DeletionIndex.of(Spelled.of(words), depth).near(Spelled.of([query]), depth)
    assert {n for n, word in enumerate(words) if OSA.distance(word, query) <= depth} <= {*found}


@given(short_words, short_words)
def test_with_equal_costs_the_channel_is_the_edit_distance(meant, typed):
    pairs = [(a, b) for a in "^abc" for b in "abc"]
    edits = [
        e for a, b in pairs for e in (f"{a}>{b}", f"{a}{b}>{a}", f"{a}>{a}{b}", f"{a}{b}>{b}{a}")
    ]
    model, first = ErrorModel({f"edit:{edit}": 1.0 for edit in edits}), np.zeros(1, np.int64)
    [cost] = model.costs(Spelled.of([meant]), first, Spelled.of([typed]), first)
    assert cost == OSA.distance(meant, typed)


def test_edits_are_learned_with_the_letter_before():
    pairs = [("untill", "until"), ("realy", "really"), ("teh", "the"), ("kat", "cat")]
    assert {*learn_costs(pairs, {})} == {"edit:l>ll", "edit:ll>l", "edit:he>eh", "edit:c>k"}


@pytest.mark.parametrize(
    "text",
    [
        "JSON, YAML, TOML",
        "I don´t know and don‘t care.",
        "It was a beau-\ntiful day.",
        "Zorvk left. We saw Zorvk.",
        "We are goin' home.",
        "We study maths on the second storey.",
        "````md\n```\nteh end\n```\n````\n",
        "> ~~~py\r\n> teh end\r\n> ~~~\r\n",
        "```\n" + "teh end\n" * 100_000 + "```",
    ],
    ids=lambda text: text[:20],
)
def test_parts_of_words_names_and_code_are_left_alone(text):
    assert rescorer.correct(text).text == text


@pytest.mark.parametrize(
    "frame",
    [
        "He said 'I {}' twice.",
        "See [what we {}](https://example.org/teh).",
        "```\nWe {} it.",
        "```\nteh\n```\nWe {} it.",
    ],
)
def test_words_beside_markup_are_corrected(frame):
    assert rescorer.correct(frame.format("recieve")).text == frame.format("receive")


def test_the_case_of_replacements():
    assert rescorer.correct("1. Teh cat\n- Teh dog").text == "1. The cat\n- The dog"
    assert rescorer.correct("Now im in londno.").text == "Now I'm in london."
    words = ["Will", "iPhone", '"Smyth-Jonez"']
    result = rescorer.correct("I wil call smyth-jonez on my Iphnoe.", words=words)
    assert result.text == "I will call smyth-jonez on my iPhone."


def test_confusions_are_sets_of_single_words(refused):
    assert "phrase" in refused("correct", "--confusions", write("a", ["a lot, allot"]))
    with pytest.raises(TypeError, match="lists of words"):
        rescorer.correct("much", confusions=["much", "many"])


def test_a_sentence_a_line_is_corrected_as_each_alone():
    lines = ["It is late.", "We went home", "its a good day", "So it is.", "Yes.", "Its cold."]
    together = rescorer.correct("\n".join(lines), threshold=0.1).edits
    alone = [edit for line in lines for edit in rescorer.correct(line, threshold=0.1).edits]
    assert [e.confidence for e in together] == [e.confidence for e in alone] != []


def test_pairs_as_a_spreadsheet_quotes_them():
    Path("pairs.tsv").write_text('"Oh, ""teh"" end"\t"Oh, ""the"" end"\n"A" or "b"\t"A" or "B"\n')
    expected = [('Oh, "teh" end', 'Oh, "the" end'), ('"A" or "b"', '"A" or "B"')]
    assert read_pairs("pairs.tsv", "utf-8") == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["meant\ttyped", "the\tteh"],
        ["Target\tSource", "the\tteh"],
        ["original\tmisspelled", "the\tteh"],
        ["word\ttypo", "the\tteh"],
        ["meant\twritten", "the\tteh"],
        ["id\twrong\tright", "1\tteh\tthe"],
    ],
)
def test_the_header_of_pairs_gives_their_order(lines):
    assert read_pairs(write("pairs.tsv", lines), "utf-8") == [("teh", "the")]
