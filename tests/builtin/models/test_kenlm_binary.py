import subprocess
import sys
from pathlib import Path

import pytest

import rescorer
from rescorer import testing
from samples import zipf_corpus


@pytest.mark.parametrize("kind", ["probing", "trie"])
def test_it_scores_like_its_arpa_file(cli, refused, kenlm, lmplz, kind):
    model = rescorer.train(zipf_corpus(500), tokenizer="whitespace")
    model.save("m.arpa")
    builder = Path(lmplz).with_name("build_binary")
    subprocess.run([builder, kind, "m.arpa", "m.binary"], check=True, capture_output=True)
    peer, lines = rescorer.load("m.binary"), [*zipf_corpus(50, seed=1), "", "<s> w1 </s> w2 </s>"]
    testing.check_model(peer)
    assert peer.score(lines) == pytest.approx(model.score(lines), abs=1e-3)
    assert peer.perplexity(lines).hits == model.perplexity(lines).hits
    folded = cli("score", "-m", "m.binary", "--tokenizer", "words", stdin="W1!")
    assert float(folded.out.split()[0]) == pytest.approx(model.score(["w1"])[0], abs=1e-3)
    assert "can only score" in refused("predict", "-m", "m.binary")
    Path("cut.binary").write_bytes(Path("m.binary").read_bytes()[:500])
    assert refused("score", "-m", "cut.binary").startswith("cut.binary: KenLM cannot read it")


def test_the_missing_extra_is_named(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    Path("m.binary").write_bytes(b"mmap lm http")
    assert refused("score", "-m", "m.binary").endswith("pip install '.[kenlm]'")


def test_a_python_without_kenlm_is_named(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    monkeypatch.setattr(sys, "version_info", (3, 13, 0))
    Path("m.binary").write_bytes(b"mmap lm http")
    assert "Python 3.13" in refused("score", "-m", "m.binary")
