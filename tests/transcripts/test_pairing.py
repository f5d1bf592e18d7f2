"""Lining up transcripts with references of other forms."""

import json
from pathlib import Path

import pytest
from transcript_samples import FORMS, stretches

from rescorer import RescorerError
from rescorer.io.source import Source
from rescorer_plugins.speech.measuring.pairing import pair_up
from samples import write

WORDS = "Ask AT&T, please. It is 4.5 now."
OURS = stretches([WORDS.split()[:3], WORDS.split()[3:]])
THEIRS = stretches([WORDS.split()[:2], WORDS.split()[2:4], WORDS.split()[4:]])
REFERENCES = {
    **{name: FORMS[name](THEIRS) for name in ("plain.txt", "kaldi.txt", "a.stm", "a.ctm", "a.vtt")},
    "one line": f"{WORDS}\n\n",
    "one id": f"talk {WORDS}\n",
}


def paired(transcript, *references, name="hyp", **options):
    files = [Source(write(f"ref{n}", [text])) for n, text in enumerate(references)]
    return pair_up([Source(write(name, [transcript]))], files, **options)


def pairs(*arguments, **options):
    return [(*row.references, *row.transcripts) for row in paired(*arguments, **options)]


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize("name", ["a.srt", "whisper.json", "whisper.tsv", "aws.json", "vosk.jsonl"])
def test_one_recording_meets_a_reference_of_any_segments(name, reference):
    assert pairs(FORMS[name](OURS), REFERENCES[reference], name="talk.out") == [(WORDS, WORDS)]


def test_plain_lines_meet_one_line_or_subtitles():
    for reference in "one line", "a.vtt":
        assert pairs(FORMS["plain.txt"](OURS), REFERENCES[reference]) == [(WORDS, WORDS)]


def test_words_in_an_ignored_stretch_do_not_count():
    stm = "u 1 ann 0.0 9.0 Ask AT&T, please.\nu 1 x 10.0 19.0 IGNORE_TIME_SEGMENT_IN_SCORING"
    assert pairs(FORMS["a.srt"](OURS), stm) == [("Ask AT&T, please.",) * 2]


@pytest.mark.parametrize(
    ("transcript", "name"), [("u2 b", "hyp"), ('{"text": "b", "segments": []}', "u2.json")]
)
def test_one_transcript_for_three_references_is_an_error_unless_a_part_is_asked_for(
    transcript, name
):
    with pytest.raises(RescorerError, match=r"lacks 2 of the 3 ids of ref0, .* --partial"):
        paired(transcript, "u1 a\nu2 b\nu3 c", name=name)
    assert pairs(transcript, "u1 a\nu2 b\nu3 c", name=name, partial=True) == [("b", "b")]


@pytest.mark.parametrize(
    ("transcript", "reference"),
    [
        ("2nd quarter", "2nd quarter"),
        ("2nd quarter (S1_01)\n\n", "<s> 2nd quarter </s> (s1_01)"),
        (
            "CALL a 0.1 0.1 2nd\nCALL a 0.2 0.1 <sil>\nCALL a 0.3 0.1 quarter",
            "call A x 0.0 1.0 <o, f0> 2nd quarter",
        ),
        ('{"audio_filepath": "/x/LJ1.wav", "pred_text": "2nd quarter"}', "LJ1|2nd quarter"),
        ("id,text\nintro,2nd quarter", "intro 2nd quarter"),
        ("2nd quarter\n\n\n", "id\ttext\nx\t2nd quarter\n\n"),
    ],
)
def test_only_words_count(transcript, reference):
    assert pairs(transcript, reference) == [("2nd quarter", "2nd quarter")]


def test_a_file_may_bring_its_own_references(cli):
    assert pairs('{"audio_filepath": "a.wav", "text": "x", "pred_text": "y"}') == [("x", "y")]
    assert pairs(json.dumps({"references": ["x", "z"], "candidates": ["y"]})) == [("x", "z", "y")]
    with pytest.raises(RescorerError, match=r"hyp has no reference\. Give --reference"):
        paired("u1 so")


def test_only_nists_references_have_alternatives():
    rows = [
        "* * <ALT_BEGIN>",
        "0.3 0.1 a",
        "* * <ALT>",
        "0.2 0.1 b",
        "* * <ALT_END>",
        "0.5 0.1 (uh)",
    ]
    for reference in "{ a / b } (uh) (u_1)", "\n".join(f"u_1 A {row}" for row in rows):
        [row] = paired("u_1 a", reference)
        assert (row.references, row.has_alternatives) == (["{ a / b } (uh)"], True)
        [row] = paired("u_1 a", reference, "u_1 (so)")
        assert (row.references, row.has_alternatives) == (["a", "(so)"], False)


def test_folders_are_matched_by_the_names_of_their_files():
    for path, text in {
        "h/A.srt": FORMS["a.srt"](OURS),
        "h/b.txt": "x",
        "r/a.txt": WORDS,
        "r/b.txt": "y",
    }.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    rows = pair_up([Source("h")], [Source("r")])
    assert [row[::2] for row in rows] == [("a", [WORDS], False), ("b", ["y"], False)]
    assert [row.transcripts for row in rows] == [[WORDS], ["x"]]


def test_the_channels_of_a_reference_take_turns():
    stm = "u A ann 0.0 1.0 a b\nu A ann 4.0 5.0 d\nu B bo 2.0 3.0 c"
    assert pairs('{"text": "a b c d"}', stm) == [("a b c d", "a b c d")]


def test_a_folder_of_stm_files_has_alternatives():
    Path("r").mkdir()
    write("r/u1.stm", ["u1 A ann 0.0 1.0 { a / b }"])
    [row] = pair_up([{"u1": "a"}], [Source("r")])
    assert (row.references, row.has_alternatives) == (["{ a / b }"], True)
