import gzip
import json
import math
from pathlib import Path

import pytest

import rescorer
from rescorer import RescorerError
from samples import write, zipf_corpus


def probability(model, context, word):
    return math.exp(model.explain(f"{context} {word}")[len(context.split())].log_probability)


def test_the_distribution_after_a_word(tiny):
    expected = {"fox": 0.35, "hen": 0.35, "</s>": 0.15, "red": 0.1, "<unk>": 0.05}
    assert {word: probability(tiny, "red", word) for word in expected} == pytest.approx(expected)


def test_the_figures_of_a_sentence(tiny):
    assert tiny.score(["red fox"])[0] == pytest.approx(math.log(0.1365))
    assert tiny.perplexity(["red fox"]).perplexity == pytest.approx(1.9422, abs=1e-4)


def test_perplexity_with_and_without_unknown_words(tiny):
    result = tiny.perplexity(["red cat", "", "  "])
    assert result.perplexity == pytest.approx(4.8075, abs=1e-4)
    assert result.perplexity_without_oov == pytest.approx(2.3570, abs=1e-4)
    assert (result.tokens, result.oov, result.sentences) == (3, 1, 1)


def test_maximum_likelihood_gives_the_textbook_values():
    corpus = ["I am Sam", "Sam I am", "I do not like green eggs and ham"]
    model = rescorer.train(corpus, order=2, smoothing="mle", tokenizer="whitespace")
    pairs = [("", "I"), ("am", "Sam"), ("Sam", "</s>"), ("I", "do"), ("I", "ham")]
    found = [probability(model, *pair) for pair in pairs]
    assert found == pytest.approx([2 / 3, 1 / 2, 1 / 2, 1 / 3, 0])


@pytest.mark.parametrize("corpus", [["red fox", "red hen"], ["a b a b"] * 50])
def test_a_small_corpus_trains_with_one_note(cli, corpus):
    err = cli("train", write("a.txt", corpus), "-o", "a.rlm", "--order", 2).err
    [note] = [line for line in err.splitlines() if "discounts" in line]
    assert "order 1, 2." in note


def test_unk_in_the_text_is_counted():
    model = rescorer.train(["the <unk> ran"], order=2, smoothing="mle")
    assert probability(model, "the", "<unk>") == probability(model, "<unk>", "ran") == 1
    assert probability(model, "the", "ran") == 0


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_markers_around_a_line_change_nothing(tokenizer):
    rescorer.train(["<s> red fox </s>"], tokenizer=tokenizer).save("marked.rlm")
    rescorer.train(["red fox"], tokenizer=tokenizer).save("plain.rlm")
    assert Path("marked.rlm").read_bytes() == Path("plain.rlm").read_bytes()
    marked, plain = rescorer.load("plain.rlm").score(["<s> red fox </s>", "red fox"])
    assert marked == plain


def test_a_marker_in_mid_line_is_named(refused):
    write("a.txt", ["red fox", "", "red </s> <s> hen"])
    assert refused("train", "a.txt", "-o", "a.rlm").startswith("a.txt, line 3: </s> in mid-line")


@pytest.mark.parametrize("order", [1, 7, 20])
@pytest.mark.parametrize("name", ["a.rlm", "a.arpa", "a.rlm.xz", "a.arpa.gz"])
def test_any_order_trains_saves_loads_and_scores(order, name):
    corpus = [" ".join(line.replace(" ", "_")) for line in zipf_corpus(30)]
    model = rescorer.train(corpus, order=order, tokenizer="whitespace")
    model.save(name)
    assert rescorer.load(name).order == order
    assert rescorer.load(name).score(corpus) == pytest.approx(model.score(corpus), abs=1e-3)


def test_the_stored_tokenizer_applies(cli, tiny):
    tiny.save("t.rlm")
    result = json.loads(cli("perplexity", "-m", "t.rlm", "--json", stdin="Red fox!").out)
    assert (result["oov"], result["tokens"]) == (0, 3)
    assert result["perplexity"] == pytest.approx(1.9422, abs=1e-4)


def test_paths_and_lines_give_the_same_model(tiny):
    write("a.txt", ["red fox"])
    Path("b.txt.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf\r\nred hen"))
    with Path(write("both.txt", ["red fox", "red hen"])).open() as lines:
        for corpus in (["a.txt", "b.txt.gz"], "both.txt", Path("both.txt"), lines):
            assert rescorer.train(corpus, order=2).score(["red hen"]) == tiny.score(["red hen"])


@pytest.mark.parametrize("name", ["absent.txt", "corpus.en", "my corpus.txt", "data/a.text"])
def test_a_missing_file_is_not_taken_for_a_sentence(name):
    with pytest.raises(RescorerError, match=f"{name}: No such file"):
        rescorer.train([name])


def test_a_sentence_that_names_a_file_is_not_taken_for_it(tiny):
    assert tiny.perplexity([write("red", ["a b c d"]), "red fox"]).words == 3


@pytest.mark.parametrize("lines", [[], ["", " "], ["?!"]])
def test_an_empty_corpus_is_refused(refused, lines):
    assert refused("train", write("a.txt", lines), "-o", "a.rlm").startswith("a.txt: no words")
    assert refused("perplexity", "a.txt").startswith("a.txt: no words")
    assert not Path("a.rlm").exists()


@pytest.mark.parametrize("name", ["t.rlm", "t.arpa", "t.arpa.gz"])
def test_a_model_is_not_a_corpus(refused, tiny, name):
    tiny.save(name)
    assert refused("train", name, "-o", "a.rlm").startswith(f"{name}: this is a language model")
    assert "after -m" in refused("score", name)


@pytest.mark.parametrize("order", [0, 101])
def test_the_order_has_limits(refused, order):
    assert "1 to 100" in refused("train", "-o", "a.rlm", "--order", order, stdin="a")
