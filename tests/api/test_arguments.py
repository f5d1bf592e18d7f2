"""A natural call works, and a wrong one raises an error that gives the remedy."""

import logging

import pytest

import rescorer
from rescorer import RescorerError
from samples import write


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda model: rescorer.correct(None), "text"),
        (lambda model: rescorer.check(b"bytes"), "text"),
        (lambda model: rescorer.pinyin(["ni hao"]), "text"),
        (lambda model: rescorer.rank("one sentence", model), "list"),
        (lambda model: rescorer.correct("a", model, confusions=["a", "b"]), "lists of words"),
        (lambda model: rescorer.mix([model, model], "0.5,0.5"), "list of numbers"),
        (lambda model: rescorer.correct("a", 3), "name, path or loaded model"),
        (lambda model: rescorer.rescore(None), "records"),
        (lambda model: rescorer.tune(3), "records"),
        (lambda model: rescorer.evaluate(None, "out"), "config"),
        (lambda model: rescorer.train(["wiki.train.tokens", "corpus/dev"]), "No such file"),
        (lambda model: rescorer.load(None), "name, path or loaded model"),
        (lambda model: rescorer.train([["red", "fox"]]), "join a list of tokens"),
        (lambda model: model.score([None]), "text"),
        (lambda model: model.perplexity("a sentence"), "list of lines"),
    ],
)
def test_a_wrong_argument(tiny, call, remedy):
    with pytest.raises(RescorerError, match=remedy):
        call(tiny)


def test_models_may_come_from_a_generator(tiny):
    ranked = rescorer.rank(["fox red", "red fox"], (model for model in (tiny, tiny)))
    assert ranked[0].text == "red fox"
    assert rescorer.mix(model for model in (tiny, tiny)).order == 2


def test_a_model_says_whether_it_has_a_word(tiny):
    assert "fox" in tiny and "wolf" not in tiny


@pytest.mark.parametrize("missing", ["data/missing", "missing", "missing.txt"])
def test_a_missing_file_among_real_ones_is_not_taken_for_text(missing):
    for names in ([write("real.txt", ["red fox"]), missing], [missing, "real.txt"]):
        with pytest.raises(RescorerError, match="No such file"):
            rescorer.train(names)


def test_one_unknown_word_is_no_sign_of_a_wrong_tokenizer(tiny, caplog):
    tiny.score(["the red fox"])  # The first use may give a note on compiling.
    caplog.clear()
    with caplog.at_level(logging.WARNING):
        for word in ("wolf", "red", "cat"):
            tiny.score([word])
    assert caplog.messages == []
