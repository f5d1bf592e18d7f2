import bz2
import gzip
import lzma
import os
import stat
from pathlib import Path

import pytest

from rescorer.io import lines
from rescorer.io.cache import cached_arrays
from rescorer.io.streams import writing
from samples import write

CODECS = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


@pytest.mark.parametrize("suffix", CODECS)
def test_compression_follows_the_extension(cli, refused, suffix):
    with writing(name := f"a{suffix}") as stream:
        stream.write(b"red fox\n")
    content = Path(name).read_bytes()
    assert CODECS[suffix].decompress(content) == b"red fox\n"
    assert cli("score", name).out.endswith("\tred fox\n")
    for wrong in (content[:-9], b"red fox\n"):
        Path(name).write_bytes(wrong)
        assert refused("score", name).startswith(f"{name}: cannot be decompressed")


@pytest.mark.parametrize("size", [1, 2, 3, 7, 100])
def test_chunks_hold_whole_numbered_lines(monkeypatch, size):
    monkeypatch.setattr("rescorer.io.lines._CHUNK_BYTES", size)
    Path("a").write_bytes("\ufeffé今\r\n\r\nb\u2028c\rlast".encode())
    found = [x for c in lines.read_chunks("a") for x in enumerate(c.lines(), c.first_line)]
    assert found == [(1, "é今"), (2, ""), (3, "b\u2028c"), (4, "last")]


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 2)])
def test_another_encoding_needs_the_option(cli, refused, encoding, line):
    Path("a.txt").write_text("the\ncafé\n", encoding=encoding)
    error = refused("score", "a.txt")
    assert error.startswith(f"a.txt, line {line}:") and "--encoding" in error
    assert cli("score", "a.txt", "--encoding", encoding).out.endswith("\tcafé\n")


def test_a_line_past_the_limit_is_refused(refused, monkeypatch):
    monkeypatch.setattr("rescorer.io.lines.MAX_LINE_LENGTH", 10)
    assert "line 2: the line is longer than" in refused("score", stdin="a\n" + "b" * 11)


def test_writing_keeps_the_mode_and_follows_a_link():
    Path(write("real", ["old"])).chmod(0o600)
    Path("link").symlink_to("real")
    with writing("link") as stream:
        stream.write(b"new")
    assert Path("link").is_symlink() and Path("real").read_text() == "new"
    assert stat.S_IMODE(Path("real").stat().st_mode) == 0o600


def test_paths_that_cannot_work(refused):
    write("a.txt", ["red fox"])
    assert refused("score", "absent.txt").startswith("absent.txt: No such file")
    assert refused("score", ".").startswith(".: Is a directory")
    assert refused("train", "a.txt", "-o", "no/m.rlm").startswith("no/m.rlm: cannot be written")
    assert refused("train", "a.txt", "-o", "a.txt").startswith("a.txt: this is also an input")
    assert "only once" in refused("rescore", "--tune", "-")
    assert "not a text encoding" in refused("score", "a.txt", "--encoding", "zlib")


def test_a_model_never_replaces_a_file_of_another_kind(cli, refused):
    write("a.txt", ["red fox"])
    assert "left alone" in refused("train", "-o", "a.txt", stdin="red hen")
    assert Path("a.txt").read_text() == "red fox\n"
    for _ in range(2):
        assert "in the .rlm format" in cli("train", "a.txt", "-o", "my.lm").err


def test_a_file_of_the_wrong_kind_is_named(refused, tiny):
    tiny.save("t.arpa")
    Path("a.txt").write_bytes(lzma.compress(b"red fox"))
    assert refused("score", "a.txt").startswith("a.txt: this is compressed")
    assert refused("rescore", "t.arpa").startswith("t.arpa: this is a language model")
    assert "candidate lists" in refused("perplexity", stdin='{"id": 1, "candidates": ["a"]}')
    assert "name is empty" in refused("rescore", "--tune", "")
    assert "Is a directory" in refused("convert", "t.arpa", "new/")


def test_correct_has_the_same_limit_on_a_line(refused, monkeypatch, en):
    monkeypatch.setattr("rescorer.io.lines._CHUNK_BYTES", 10)
    monkeypatch.setattr("rescorer.io.lines.MAX_LINE_LENGTH", 50)
    lines = ["a short line"] * 10 + ["a " * 50]
    assert refused("correct", write("a", lines)).startswith("a, line 11: the line is longer")


def test_decomposed_letters_count_once(tiny):
    assert tiny.perplexity(["cafe\u0301"]).characters == tiny.perplexity(["café"]).characters == 5


def test_weights_for_an_unknown_application_are_named(refused):
    weights = write("w", ["weights: {rank: 1}", "app: ASR"])
    assert refused("rescore", "--weights", weights, stdin='{"candidates": ["a"]}').startswith(
        "w, line 2: There is no application 'ASR'. Did you mean asr?"
    )


@pytest.mark.linux
def test_writing_keeps_the_owner():
    owner = (1234, 1234) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(write("a", ["earlier"]), *owner)
    with writing("a") as stream:
        stream.write(b"later")
    assert (Path("a").stat().st_uid, Path("a").stat().st_gid) == owner


def test_a_new_file_of_the_cache_removes_those_that_are_long_unused(monkeypatch):
    monkeypatch.setenv("RESCORER_CACHE", "cache")
    Path("cache").mkdir()
    recent, unused, not_ours = f"words-{'b' * 16}.arrays", f"en-1-{'c' * 16}.rlm", "words-1.txt"
    for name in (recent, unused, not_ours):
        Path("cache", name).touch()
    for name in (unused, not_ours):
        os.utime(Path("cache", name), (0, 0))
    cached_arrays("new", lambda: {})
    left = {path.name for path in Path("cache").iterdir() if not path.name.startswith("new-")}
    assert left == {recent, not_ours}
