import json
import multiprocessing
import pickle
from operator import methodcaller
from pathlib import Path

import pytest

import rescorer
from rescorer import RescorerError
from rescorer.ngram import mapping
from samples import zipf_corpus


@pytest.fixture
def content(tiny):
    tiny.save("t.rlm")
    return Path("t.rlm").read_bytes()


def test_info(cli, content):
    facts = json.loads(cli("info", "t.rlm", "--verify", "--json").out)
    assert facts.pop("bytes") < len(content)
    expected = {"order": 2, "ngrams": [6, 5], "tokenizer": "words", "verified": True}
    assert facts.items() >= expected.items()
    assert "modified-kneser-ney" in cli("info", "t.rlm").out


def test_convert_there_and_back(cli, content, tiny):
    Path("t.arpa").write_text(cli("convert", "t.rlm", "-").out)
    cli("convert", "t.arpa", "back.rlm", "--tokenizer", "words", "--lang", "de")
    model = rescorer.load("back.rlm")
    assert model.language == "de"
    assert model.score(["Red cat"]) == pytest.approx(tiny.score(["red cat"]))


def test_a_model_can_replace_the_file_that_it_maps(content):
    model = rescorer.load("t.rlm")
    model.save("t.rlm")
    assert Path("t.rlm").read_bytes() == content
    assert model.score(["red fox"])[0] == pytest.approx(-1.9914, abs=1e-4)


def test_every_cut_is_refused(content):
    for length in range(4, len(content)):
        Path("cut.rlm").write_bytes(content[:length])
        with pytest.raises(RescorerError, match=r"cut\.rlm: the model file is cut off or damaged"):
            rescorer.load("cut.rlm")


@pytest.mark.parametrize("large", [False, True])
def test_any_damaged_byte_is_found(content, monkeypatch, large):
    if large:
        monkeypatch.setattr(mapping, "_SMALL_BYTES", 0)
    for position in range(len(content)):
        damaged = bytearray(content)
        damaged[position] ^= 1 << position % 8
        Path(name := f"{position}.rlm").write_bytes(damaged)
        with pytest.raises(RescorerError, match=name):
            rescorer.load(name)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"", "the file is empty"),
        (b"\x1f\x8b\x08", "this is compressed"),
        (b"red fox\n", "not a model in a known format"),
        (pickle.dumps({}), "not a model in a known format"),
        (b"\x89RLM\r\n\x1a\n\x63" + bytes(40), "the model has format version 99"),
        (b"Trie Language Model\x03\x01", "the Sphinx model is cut off"),
    ],
)
def test_a_foreign_file_is_named(refused, start, message):
    Path("m.rlm").write_bytes(start)
    assert refused("score", "-m", "m.rlm", stdin="a").startswith(f"m.rlm: {message}")


def test_a_wrong_path_is_an_error(refused):
    assert refused("rank", "a", "b", "-m", "absent.rlm").startswith("absent.rlm: no such model")


def test_a_spawned_process_maps_the_same_file():
    lines = zipf_corpus(1_000)
    trained = rescorer.train(lines)
    trained.save("m.rlm")
    mapped = rescorer.load("m.rlm")
    assert len(pickle.dumps(mapped)) < 1_000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for scores in pool.map(methodcaller("score", lines[:5]), [mapped, trained]):
            assert scores.tolist() == trained.score(lines[:5]).tolist()


def test_a_file_that_changed_under_a_pickle_is_refused(content):
    sent = pickle.dumps(rescorer.load("t.rlm"))
    rescorer.train(["blue jay"]).save("t.rlm")
    with pytest.raises(RescorerError, match="has changed since it was loaded"):
        pickle.loads(sent)
