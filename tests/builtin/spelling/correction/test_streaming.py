"""`correct` reads a text in sections, and the cuts do not show."""

import json
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from rescorer_plugins.spelling.correction import excerpts
from rescorer_plugins.spelling.markup.code_fences import without_code

LINES = ["Take teh bus.\n", "\n", "\r\n", "```\n", "~~~\n", "a word", "Fine.\r\n"]
TEXT = "Take teh bus.\n\nAll is well.\n\n```\nteh = 1\n\nteh = 2\n```\n\n" * 20 + "My freind left."


@pytest.fixture(autouse=True)
def _short_sections(monkeypatch):
    monkeypatch.setattr(excerpts, "_SECTION_LENGTH", 40)


@given(st.lists(st.sampled_from(LINES), max_size=60).map("".join), st.sets(st.integers(0, 300)))
def test_sections_do_not_depend_on_how_the_text_arrives(text, cuts):
    found = [*excerpts.sections(text[a:b] for a, b in pairwise([0, *sorted(cuts), None]))]
    assert found == [*excerpts.sections([text])] and "".join(found) == text
    assert all(section.endswith("\n") for section in found[:-1])
    assert "".join(map(without_code, found)) == without_code(text)


def test_a_fence_that_never_closes_is_not_held_for_ever(monkeypatch):
    monkeypatch.setattr(excerpts, "_MAX_CODE_LENGTH", 100)
    assert max(map(len, excerpts.sections(["```\n", *["a line\n"] * 1_000]))) <= 200


def test_every_report_counts_across_sections(cli, en):
    Path("a").write_text(TEXT)
    expected = TEXT.replace("teh bus", "the bus").replace("freind", "friend")
    assert cli("correct", "a").out == rescorer.correct(TEXT).text == expected
    edits = json.loads(cli("correct", "a", "--json").out)["edits"]
    assert [TEXT[e["start"] : e["end"]] for e in edits] == ["teh"] * 20 + ["freind"]
    assert "a:201:4: freind -> friend" in cli("correct", "a", "--explain").out
    diff = cli("correct", "a", "--diff").out
    subprocess.run(["git", "apply", "-p0"], input=diff, text=True, check=True)
    assert Path("a").read_text() == expected


def test_a_late_error_leaves_the_file_as_it_was(refused, en, monkeypatch):
    monkeypatch.setattr("rescorer.io.lines._CHUNK_BYTES", 200)
    Path("a").write_bytes(content := TEXT.encode() + b"\0")
    assert refused("correct", "a", "--in-place").startswith("a")
    assert Path("a").read_bytes() == content and len([*Path().iterdir()]) == 1
