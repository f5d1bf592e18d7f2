"""Files that KenLM built open with no KenLM installed, and bad ones are refused by name."""

import json
import math
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import rescorer
from kenlm_files.make_samples import SAMPLES
from rescorer import testing
from rescorer.compat import kenlm as stand_in
from rescorer.ngram import mapping

RECORDED = json.loads((SAMPLES / "scores.json").read_text())
LINES, SCORES = RECORDED["lines"], RECORDED["scores"]
TRIE, PROBING = SAMPLES / "trie-both.binary", SAMPLES / "probing.binary"


@pytest.mark.parametrize("name", SCORES)
def test_each_kind_has_kenlms_scores(name):
    model, peer = rescorer.load(SAMPLES / name), stand_in.Model(SAMPLES / name)
    assert model.score(LINES) / math.log(10) == pytest.approx(SCORES[name], abs=1e-4)
    assert [peer.score(line) for line in LINES] == pytest.approx(SCORES[name], abs=1e-4)
    assert [token.unknown for token in model.explain("naïve zebra")] == [False, True, False]
    assert "naïve" in model and "naïve" in peer and "zebra" not in model and "zebra" not in peer
    assert pickle.loads(pickle.dumps(model)).score(LINES).tolist() == model.score(LINES).tolist()


@pytest.mark.parametrize("path", [TRIE, PROBING], ids=lambda path: path.stem)
def test_the_contract_of_models(path):
    testing.check_model(rescorer.load(path))


@pytest.mark.parametrize("name", [n for n in SCORES if "trie" in n and "wordless" not in n])
def test_a_trie_converts_without_loss(cli, name):
    for target in ("m.arpa", "m.rlm"):
        cli("convert", SAMPLES / name, target)
        scores = rescorer.load(target).score(LINES) / math.log(10)
        assert scores == pytest.approx(SCORES[name], abs=1e-4)


@pytest.mark.parametrize(
    "command",
    [
        ["predict", "w1", "-m"],
        ["generate", "w1", "-m"],
        ["ngrams", "w1 *", "-m"],
        ["prune", "--size", "99", "-o", "out.rlm"],
        ["mix", "-o", "out.rlm", SAMPLES / "trie.binary"],
    ],
    ids=lambda command: command[0],
)
def test_what_needs_the_ngrams_or_the_words_says_so(cli, refused, command):
    assert "keeps only hashes of its n-grams" in refused(*command, PROBING)
    assert "without its words" in refused(*command, SAMPLES / "trie-wordless.binary")
    assert not Path("out.rlm").exists()
    cli(*command, TRIE)


@pytest.mark.parametrize("form", ["rlm", "arpa", "compact", "kenlm-trie", "kenlm-probing"])
def test_what_cannot_be_converted_says_so(refused, form):
    assert "only hashes" in refused("convert", PROBING, "out", "--to", form)
    wordless = SAMPLES / "trie-wordless.binary"
    assert "without its words" in refused("convert", wordless, "out", "--to", form)


@pytest.mark.parametrize("path", [TRIE, PROBING], ids=lambda path: path.stem)
def test_a_file_that_is_cut_off_anywhere_is_refused(path):
    whole = path.read_bytes()
    for size in [*range(8, 160, 7), *range(160, len(whole), 97), len(whole) - 1]:
        Path("cut.binary").write_bytes(whole[:size])
        with pytest.raises(rescorer.RescorerError, match=r"^cut\.binary: .* cut off or damaged"):
            rescorer.load("cut.binary")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"format version 5\n", b"format version 4\n", "another version of KenLM"),
        (b"format version 5\n", b"incomplete\n\0\0\0\0\0\0", "did not finish"),
        (b"\0\0\x80\x3f", b"\x3f\x80\0\0", "another byte order"),
        (b"\n", b"\r\n", "copied as text"),
        (b"\0w1\0", b"\0x1\0", "words do not have their hashes"),
    ],
)
def test_a_foreign_file_is_named(refused, old, new, message):
    Path("m.binary").write_bytes(TRIE.read_bytes().replace(old, new, 1))
    assert message in refused("score", "-m", "m.binary")


@pytest.mark.linux
@pytest.mark.parametrize("path", [TRIE, PROBING], ids=lambda path: path.stem)
def test_a_large_file_is_mapped_and_guarded(monkeypatch, path):
    monkeypatch.setattr(mapping, "_SMALL_BYTES", 0)
    model = rescorer.load(shutil.copy(path, "m.binary"))
    file_bytes = np.frombuffer(model._stored.content.data, np.uint8)
    assert model._stored.content.status and np.shares_memory(model.tables.arrays.data, file_bytes)
    Path("m.binary").write_bytes(b"short")
    with pytest.raises(rescorer.RescorerError, match="written over"):
        model.score(["w1"])
