import lzma
import math
import random
from pathlib import Path

import pytest

import rescorer
from rescorer.io.cache import cached
from rescorer_plugins.languages.en import dictionaries
from rescorer_plugins.languages.en import model as english
from samples import EXAMPLES, zipf_corpus

SOURCE = "en-us/en-us.lm.bin"


def assert_agrees_with_pocketsphinx(model, peer, lines):
    for line in lines:
        history = ["<s>"]
        for token in model.explain(line):
            expected = peer.prob([token.text, *history[: model.order - 1]]) * math.log(1.0001)
            assert token.log_probability == pytest.approx(expected, abs=5e-4), line
            history.insert(0, token.text)


def test_it_agrees_with_pocketsphinx(en, pocketsphinx):
    rng, words = random.Random(0), [word for word in en.words()[3:] if word.isalpha()]
    lines = (EXAMPLES / "sentences.txt").read_text().splitlines()
    shuffled = [" ".join(rng.sample(line.split(), 4) + rng.sample(words, 2)) for line in lines]
    peer = pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path(SOURCE))
    assert_agrees_with_pocketsphinx(en, peer, lines + shuffled)
    assert en.info()["ngrams"][0] == 72_547 + 1


def test_the_shipped_files_are_those_of_pocketsphinx(en, pocketsphinx):
    source = rescorer.load(pocketsphinx.get_model_path(SOURCE))
    assert en.words() == source.words()
    assert en.tables.slots.tobytes() == source.tables.slots.tobytes()
    pronunciations = Path(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict")).read_text()
    assert lzma.decompress(dictionaries.PRONUNCIATIONS.read_bytes()).decode() == pronunciations


def test_the_model_never_changes_since_stored_weights_name_it(en):
    assert en.identity == "94db6b56"


def test_a_clone_that_is_not_installed_unpacks_the_model_into_the_cache(en, monkeypatch):
    monkeypatch.setenv("RESCORER_CACHE", "cache")
    monkeypatch.setattr(english, "MODEL", Path("absent.rlm"))
    assert rescorer.load("en").identity == en.identity
    assert len([*Path("cache").glob("en-*.rlm")]) == 1


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_a_sphinx_file_of_any_order_is_read(order, pocketsphinx):
    corpus = zipf_corpus(300)
    rescorer.train(corpus, order=order, tokenizer="whitespace").save("m.arpa")
    peer = pocketsphinx.NGramModel.readfile("m.arpa")
    peer.write("m.lm.bin", peer.str_to_type("bin"))
    lines = corpus[:30] + [" ".join(reversed(line.split())) for line in corpus[:30]]
    peer = pocketsphinx.NGramModel.readfile("m.lm.bin")
    assert_agrees_with_pocketsphinx(rescorer.load("m.lm.bin"), peer, lines)


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("the cat is cute", "cute is the cat"),
        ("to recognize speech", "to wreck a nice beach"),
        ("I am happy", "I ma happy"),
    ],
)
def test_preferences(better, worse):
    assert [candidate.text for candidate in rescorer.rank([worse, better])] == [better, worse]


def test_an_unknown_word(en):
    [token] = en.explain("Zorvik", bos=False, eos=False)
    assert token[:3] == ("zorvik", 0, 6) and token.unknown
    assert token.log_probability == pytest.approx(math.log(1e-7))


def test_a_damaged_cache_file_is_built_again(tiny, monkeypatch):
    monkeypatch.setenv("RESCORER_CACHE", "cache")
    builds = []

    def get():
        return cached("t.rlm", lambda: builds.append(1) or tiny, type(tiny).save, type(tiny).read)

    assert get().order == get().order == 2 and len(builds) == 1
    Path("cache/t.rlm").write_bytes(b"cut")
    assert get().order == 2 and len(builds) == 2


def test_it_works_where_the_cache_cannot_be_written(cli, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("RESCORER_CACHE", "file/cache")
    result = cli("rank", "I ma happy", "I am happy")
    assert result.out.splitlines()[0].endswith("\tI am happy")
    assert "Set RESCORER_CACHE" in result.err
