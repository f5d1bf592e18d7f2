"""Word lists, cut-offs, closed vocabularies, backward models and files of counts."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
import rescorer
from rescorer.io.word_lists import read_word_list
from samples import assert_sums_to_one, corpora, queries, write, write_lists, zipf_corpus

CORPUS = ["a b a c", "b a d"]


@pytest.mark.parametrize(
    "options", [{"min_count": 2}, {"max_words": 2}, {"vocabulary": ["A", "b"]}]
)
def test_other_words_are_trained_as_unk(options):
    model, by_hand = rescorer.train(CORPUS, **options), rescorer.train(["a b a <unk>", "b a <unk>"])
    assert model.words() == ["<unk>", "<s>", "</s>", "a", "b"]
    assert model.score([*CORPUS, "z a"]).tolist() == by_hand.score([*CORPUS, "z a"]).tolist()


def test_a_listed_word_that_never_occurs_is_known():
    model = rescorer.train(CORPUS, vocabulary=["z", "a"])
    assert model.perplexity(["z"]).oov == 0 and dict(model.predict("a"))["z"] > 0
    assert_sums_to_one(model, ["a", "z"])


@pytest.mark.parametrize(
    "text",
    [
        "a\nb",
        "\ufeff a \r\n\r\nb\r\n",
        "a 0\nb 1",
        "a\t5\nb\t2",
        "word,count\na,5\nb,2",
        '"a";5\n"b";2',
    ],
)
def test_word_lists_as_people_save_them(text):
    Path("w").write_bytes(text.encode())
    assert read_word_list("w") == ["a", "b"]


def test_a_list_of_phrases_is_refused(refused):
    error = refused(
        "train", "-o", "m.rlm", "--vocabulary", write("w", ["a", "new york"]), stdin="a"
    )
    assert error.startswith("w, line 2: 'new york' is not one word")


def test_a_closed_vocabulary_refuses_words_by_name(cli, refused):
    command = ["train", write("a.txt", CORPUS), "-o", "m.rlm", "--closed"]
    error = refused(*command, "--vocabulary", write("w", "abc"))
    assert error.startswith("a.txt, line 2: 'd' is not in the closed vocabulary")
    assert "need <unk>" in refused(*command, "--min-count", 2)
    cli(*command)
    assert "<unk>" not in dict(rescorer.load("m.rlm").predict("a", None))
    write("b.txt", ["a", "<s> a zebra b"])
    write_lists("c.jsonl", [{"candidates": ["a"]}, {"candidates": ["a", "zebra"]}])
    write_lists("d.jsonl", [{"candidates": ["a"]}, {"candidates": ["a"], "reference": "zebra"}])
    for name, path in zip(
        ["score", "perplexity", "rescore", "rescore"],
        ["b.txt", "b.txt", "c.jsonl", "d.jsonl"],
        strict=True,
    ):
        assert refused(name, path, "-m", "m.rlm").startswith(f"{path}, line 2: 'zebra' is not in")


def mirrored(lines):
    return [" ".join(reversed(line.split())) for line in lines]


@given(corpora, queries)
def test_a_backward_model_is_the_model_of_the_mirrored_text(corpus, lines):
    backward, forward = rescorer.train(corpus, backward=True), rescorer.train(mirrored(corpus))
    assert backward.score(lines) == pytest.approx(forward.score(mirrored(lines)), abs=1e-4)


def test_a_backward_model_in_use(cli):
    cli("train", "-o", "m.rlm", "--backward", stdin="the red fox")
    cli("convert", "m.rlm", "m.arpa")
    assert "convert --backward" in cli("convert", "m.rlm", "m.binary", "--to", "kenlm-trie").err
    cli("convert", "m.binary", "again.rlm", "--backward", "--tokenizer", "words")
    for model in map(rescorer.load, ["m.rlm", "m.arpa", "again.rlm"]):
        assert [token[:3] for token in model.explain("a fox")] == [
            ("fox", 2, 5),
            ("a", 0, 1),
            ("</s>", 0, 0),
        ]
        assert model.predict("fox")[0].word == model.predict("the _ fox")[0].word == "red"
        assert model.generate("Fox", temperature=0) == "the red Fox"
        assert [match.text for match in model.ngrams("<s> * *")] == ["<s> the red"]


def count_lines(corpus, order, lowest=1):
    counts = reference.Counts(corpus, order).plain
    return [
        f"{' '.join(ngram)}\t{count}" for ngram, count in counts.items() if len(ngram) >= lowest
    ]


@given(corpora, queries, st.integers(1, 3), st.integers(1, 3), st.booleans(), st.integers(1, 2))
def test_counts_give_the_model_of_their_text(corpus, lines, order, lowest, backward, min_count):
    corpus, options = (
        [*corpus, "a a"],
        {"order": order, "backward": backward, "min_count": min_count},
    )
    model = rescorer.train(sorted(count_lines(corpus, 3, lowest)), counts=True, **options)
    assert model.score(lines) == pytest.approx(rescorer.train(corpus, **options).score(lines))


@pytest.mark.parametrize("smoothing", ["modified-kneser-ney", "good-turing", "witten-bell"])
def test_counts_that_are_cut_off_repeated_and_huge(smoothing):
    lines = [line for line in count_lines(zipf_corpus(500), 3) if not line.endswith("\t1")]
    lines += ["w1 w2 90000000000", "w1 w2 90000000000", "w5 0"]
    model = rescorer.train(lines, counts=True, smoothing=smoothing)
    assert_sums_to_one(model, ["", "w1", "w1 w2", "w3 w21", "none"])
    assert smoothing == "modified-kneser-ney" or model.predict("w1", bos=False)[0][1] > 0.99


@pytest.mark.parametrize("line", ["red fox", "red 1.5", "red -1", "7", "red 1,000", "<s> <s> a 1"])
def test_a_wrong_line_of_counts_is_named(refused, line):
    error = refused("train", "--counts", write("c", ["a 1", "", line]), "-o", "m.rlm")
    assert error.startswith(f"c, line 3: '{line}'")


@pytest.mark.parametrize(
    ("zeros", "digits", "expected"),
    [(1, "0123456789", 10), (91, "0123456789", 63.69), (91, "0001000000", 1.725)],
)
def test_the_textbook_s_digit_models(cli, zeros, digits, expected):
    write("counts", [f"0 {zeros}", *(f"{digit} 1" for digit in "123456789")])
    options = ["--counts", "--smoothing", "mle", "--tokenizer", "characters"]
    assert "stop at order 1" in cli("train", "counts", "-o", "m.rlm", *options).err
    result = cli("perplexity", "-m", "m.rlm", "--no-eos", "--json", stdin=digits)
    assert json.loads(result.out)["perplexity"] == pytest.approx(expected, rel=3e-4)


def test_a_models_own_words_are_a_vocabulary_for_it():
    text, options = ["他来到了网易杭研大厦", "杭研"], {"tokenizer": "jieba"}
    words = rescorer.train(text, **options).words()
    assert {*words} <= {*rescorer.train(text, vocabulary=words, closed=True, **options).words()}


@pytest.mark.parametrize(
    ("lines", "words"),
    [(["the", "1,000"], {"the", "1,000"}), (["the,0.5", "cat,0.25"], {"the", "cat"})],
)
def test_numbers_in_a_word_list(lines, words):
    assert {*rescorer.train(["the cat"], vocabulary=write("v.txt", lines)).words()[3:]} == words


@pytest.mark.parametrize("lines", [["the", "cat 2"], ["the,5", "cat,4", "dog,"], ["---"]])
def test_an_unclear_word_list_is_refused(refused, lines):
    error = refused("train", "-o", "m.rlm", "--vocabulary", write("v.txt", lines), stdin="the")
    assert "one word a line" in error


@pytest.mark.parametrize("line", ["red fox\t1978\t335\t91", "red fox\t1 200", "red fox\t2.000"])
def test_other_numbers_in_counts_are_refused(refused, line):
    assert "must end in one count" in refused("train", "--counts", "-o", "m.rlm", stdin=line)


def test_counts_with_the_markers_of_web_1t():
    model = rescorer.train(["<S> red\t2", "red </S>\t2"], counts=True, order=2)
    assert model.words() == ["<unk>", "<s>", "</s>", "red"]
