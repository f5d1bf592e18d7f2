"""No command replaces one of its inputs, or spoils a file that it rewrites."""

import json
import os
import shutil
from pathlib import Path

import pytest

from rescorer.io import lines
from rescorer.io.rewriting import rewriting
from rescorer_plugins.spelling.checking import fix_job
from samples import EXAMPLES, write


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def inputs(tiny):
    for folder in ("dec", "systems"):
        Path(folder).mkdir()
    write("dec/text", ["u-1 red fox", "u-2 red hen"])
    for costs in ("dec/ac_cost", "dec/lm_cost"):
        write(costs, ["u-1 1", "u-2 2"])
    for system in ("a", "b"):
        write(f"systems/{system}.txt", ["red fox", "red hen"])
    Path("link").symlink_to("dec/ac_cost")
    os.link("systems/b.txt", "hard")
    write("words.txt", ["zorvik"])
    tiny.save("t.rlm")
    shutil.copy(EXAMPLES / "nbest.jsonl", "results.csv")
    task = {"test": "results.csv", "format": "jsonl"}
    write("config.yaml", [json.dumps({"models": {"t": "t.rlm"}, "tasks": {"asr": task}})])


@pytest.mark.parametrize(
    "command",
    [
        "rescore dec -m t.rlm --output-format kaldi -o dec/text",
        "rescore dec/text -m t.rlm -o dec/lm_cost",
        "rescore dec -m t.rlm -o link",
        "rescore systems -m t.rlm -o systems/a.txt",
        "rescore systems -m t.rlm -o hard",
        "rescore systems -m t.rlm -o t.rlm",
        "correct systems/a.txt -m t.rlm --words words.txt -o words.txt",
        "train systems/a.txt -o systems/../systems/a.txt",
        "evaluate config.yaml -o .",
    ],
)
def test_an_output_is_never_an_input(refused, inputs, command):
    before = snapshot()
    assert "also an input" in refused(*command.split())
    assert snapshot() == before


@pytest.mark.parametrize("command", ["correct --in-place", "correct --diff", "check --fix"])
def test_a_word_stays_if_the_encoding_cannot_hold_its_fix(cli, command):
    pytest.importorskip("pypinyin", reason="the extra zh is not installed")
    Path("a.txt").write_bytes(content := "我今天非常高心。\n".encode("big5"))
    options = "--lang", "zh", "--encoding", "big5", "--threshold", "0.2"
    result = cli(*command.split(), "a.txt", *options, status=int("check" in command))
    assert Path("a.txt").read_bytes() == content and "?" not in result.out
    assert "big5 cannot hold" in result.err


def test_a_file_that_is_saved_during_a_fix_is_left_alone(cli, en, monkeypatch):
    def fix_after_a_save(*arguments):
        write("a.txt", ["Take teh car."])
        return rewriting(*arguments)

    monkeypatch.setattr(fix_job, "rewriting", fix_after_a_save)
    result = cli("check", "--fix", write("a.txt", ["Take teh bus."]), status=1)
    assert "a.txt changed" in result.err and Path("a.txt").read_text() == "Take teh car.\n"


def test_a_read_only_file_is_left_alone(cli, refused, en):
    Path(write("a.txt", ["Take teh bus."])).chmod(0o444)
    assert "a.txt is read-only" in refused("correct", "--in-place", "a.txt")
    result = cli("check", "--fix", "a.txt", write("b.txt", ["Take teh bus."]), status=1)
    assert "a.txt is read-only" in result.err
    assert [Path(name).read_text()[5:8] for name in ("a.txt", "b.txt")] == ["teh", "the"]


@pytest.mark.parametrize("end", ["", "\n", "\r\nred\n"])
@pytest.mark.parametrize("command", ["score", "correct"])
def test_the_limit_on_a_line_is_exact(cli, refused, tiny, monkeypatch, command, end):
    tiny.save("t.rlm")
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 100)
    monkeypatch.setattr(lines, "_CHUNK_BYTES", 64)
    Path("a.txt").write_bytes(f"red\n{'red ' * 25}{end}".encode())
    cli(command, "-m", "t.rlm", "a.txt")
    Path("a.txt").write_bytes(f"red\n{'red ' * 25}x{end}".encode())
    assert refused(command, "-m", "t.rlm", "a.txt").startswith("a.txt, line 2: the line is longer")
