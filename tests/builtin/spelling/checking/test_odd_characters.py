"""Control characters and undecodable bytes in names and words stay text, in every output."""

import json
import os
import re
import sys
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer.io.json_text import as_json
from rescorer.text.columns import as_table
from rescorer_plugins.spelling.correction import reports
from rescorer_plugins.spelling.correction.contracts import Correction, Edit
from samples import git, write

pytestmark = [pytest.mark.usefixtures("en"), pytest.mark.linux]
WRONG = "Take teh bus.\n"
NAMES = [
    os.fsdecode(b"caf\xe9.md"),
    "a\n::notice::b.md",
    "::notice::c.md",
    "d##[error]e.md",
    "f\x1b[2J\x9b\r\u2028\u202e.md",
    '"g\\h".md',
    "i j.md",
]
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff]")
COMMAND = re.compile(r"^\s*::|##\[", re.MULTILINE)


def is_harmless(text):
    return not CONTROL.search(text) and not COMMAND.search(text)


@pytest.fixture
def files():
    for name in NAMES:
        Path(name).write_text(WRONG)


def test_each_finding_is_one_harmless_line(cli, files):
    report = cli("check", ".", status=1).out
    assert is_harmless(report) and len(report.splitlines()) == len(NAMES)
    assert "caf\\xe9.md:1:6:" in report and "a\\n::notice::b.md:1:6:" in report
    annotations = cli("check", ".", "--format", "github", status=1).out
    assert not CONTROL.search(annotations)
    assert [line[:15] for line in annotations.splitlines()] == ["::warning file="] * len(NAMES)
    told = cli("check", ".", "--fix").err
    assert is_harmless(told)
    assert len(re.findall("^fixed .*:1:6:", told, re.MULTILINE)) == len(NAMES)


@pytest.mark.parametrize("format", ["json", "sarif"])
def test_a_strict_parser_reads_the_report(cli, files, format):
    report = cli("check", ".", "--format", format, status=1).out
    assert is_harmless(report)
    content = msgspec.json.decode(report.encode())
    if format == "json":
        assert {each["file"] for each in content["findings"]} == {"caf\\xe9.md", *NAMES[1:]}


@given(st.text(st.characters() | st.sampled_from('#[\\"\x9b\u2028')))
def test_json_keeps_any_text(text):
    written = as_json({text: [text]})
    assert is_harmless(written)
    if not re.search(r"[\ud800-\udfff]", text):
        assert msgspec.json.decode(written.encode()) == {text: [text]}


def test_the_diff_applies_to_any_name(cli, files):
    patch = cli("check", ".", "--diff", status=1).out
    assert not CONTROL.search(patch.replace("\t", "")) and "\n::" not in patch
    Path("fix.patch").write_text(patch)
    git("apply", "-p0", "fix.patch")
    assert {Path(name).read_text() for name in NAMES} == {"Take the bus.\n"}


@pytest.mark.parametrize(("content", "kind"), [(b"caf\xe9", "error"), (b"\0", "note")])
def test_an_error_or_a_note_is_one_harmless_line(cli, content, kind):
    for name in NAMES:
        Path(name).write_bytes(content)
    Path("fine.md").write_text("Fine.")
    told = cli("check", ".", status=2 if kind == "error" else 0).err
    assert is_harmless(told)
    assert [line.partition(":")[0] for line in told.splitlines()[:-1]] == [kind] * len(NAMES)


def test_a_word_with_an_escape_is_explained_and_kept(cli):
    edit = Edit(0, 3, "a\x1bb", "a\x1bb", "unknown", 0.0, [], {})
    [line] = reports.explanation("x\ny", [reports.Section("a\x1bb", Correction("", [], [edit]))])
    assert line == "x\\ny:1:1: a\\x1bb is unknown\n"
    text = "Take teh \x1b[1mbus\x1b[0m to zz\x1bqxv.\n"
    assert cli("correct", stdin=text).out == text.replace("teh", "the")
    assert is_harmless(cli("check", "--list-unknown", stdin=text).out)


def test_a_table_stays_aligned():
    assert as_table([("a\x1b\n", "1"), ("b", "2")], "<<") == "a\\x1b\\n  1\nb        2\n"


def test_only_a_terminal_gets_escapes_in_a_diff(cli, monkeypatch):
    write("a.txt", ["Take teh bus.", "\t\x1b[2J"])
    assert "\t\x1b[2J" in cli("check", "a.txt", "--diff", status=1).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\t\\x1b[2J" in cli("check", "a.txt", "--diff", status=1).out


@pytest.mark.parametrize(("format", "lines"), [("ctm", 2), ("srt", 4), ("vtt", 6)])
def test_subtitles_and_ctm_hold_no_control_characters(cli, format, lines):
    words = [{"word": w, "start": n, "end": n + 1} for n, w in enumerate(["a\x1b[2J", "b\n\nc"])]
    record = {"id": "x\x1b", "candidates": [{"text": "a b", "score": 0, "words": words}]}
    written = cli("rescore", write("a.jsonl", [json.dumps(record)]), "--output-format", format).out
    assert is_harmless(written) and "a\ufffd[2J" in written and written.count("\n") == lines
    if format == "ctm":
        assert [len(line.split()) for line in written.splitlines()] == [6, 6]
