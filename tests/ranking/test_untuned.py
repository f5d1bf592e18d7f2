"""Ranking with the default weights does no harm, whatever the scores and the language are."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from samples import EXAMPLES, read_lists, scored, write, write_lists

LISTS = read_lists(EXAMPLES / "nbest.jsonl")
FRENCH = scored(
    None, ("Il est allé au marché ce matin.", -1), ("Il est a le o march say matin.", -1.1)
)


def winners(records, *models, **options):
    return [item.candidates[0].text for item in rescorer.rescore(records, *models, **options)]


def with_scores(records, score, name="first_pass"):
    """Replace each score with `score(old score, rank)`, or drop it if that is None."""

    def candidate(rank, old):
        new = score(old["scores"]["first_pass"], rank)
        return {"text": old["text"], "scores": {} if new is None else {name: new}}

    return [
        r | {"candidates": [candidate(*c) for c in enumerate(r["candidates"])]} for r in records
    ]


@pytest.mark.parametrize("app", ["asr", "translation"])
@given(st.integers(-30, 30), st.sampled_from(["first_pass", "mean_per_token", "am"]))
def test_the_scale_of_the_scores_changes_no_winner(en, app, power, name):
    scaled = with_scores(LISTS[:20], lambda score, _: score * 2.0**power, name)
    assert winners(scaled, en, app=app) == winners(LISTS[:20], en, app=app)


@pytest.mark.parametrize("count", [1, 19, 20])
def test_the_other_lists_change_no_winner(en, count):
    rng = random.Random(0)
    means = with_scores(LISTS, lambda _, rank: -0.3 - 0.02 * rank - 0.01 * rng.random())
    assert winners(means[:count], en) == winners(means, en)[:count]


@pytest.mark.parametrize(
    "score",
    [
        lambda score, rank: score,
        lambda score, rank: -score,
        lambda score, rank: -rank,
        lambda score, rank: 0.9**rank,
        lambda score, rank: 0,
        lambda score, rank: None,
    ],
    ids=["log probabilities", "costs", "ranks", "probabilities", "equal", "none"],
)
def test_any_kind_of_score_gains_on_a_weak_recogniser(en, score):
    summary = rescorer.rescore(with_scores(LISTS, score), en).summary()
    assert summary["rescored"] < summary["first_pass"]


@pytest.mark.parametrize("score", [lambda _, rank: -rank, lambda *_: None], ids=["ranks", "none"])
def test_speech_is_not_dropped_for_a_likelier_sentence(en, score):
    """The decoder is right, and its other candidates each lack some of the words."""
    rng, records = random.Random(0), []
    for line in (EXAMPLES / "everyday.txt").read_text().splitlines():
        cuts = [rng.randrange(len(words := line.split())) for _ in range(4)]
        texts = [line, *(" ".join(words[:n] + words[n + 2 :]) for n in cuts)]
        records.append(scored(line, *((text, 0) for text in dict.fromkeys(texts))))
    assert rescorer.rescore(with_scores(records, score), en).summary()["changed"] == 0


def test_a_model_without_digits_scores_the_spoken_form(en):
    written = "Revenue grew 21% in 2021."
    [item] = rescorer.rescore([scored(None, (written, -0.1), ("Revenue grew in.", -0.35))], en)
    spoken = en.score(["revenue grew twenty one percent in twenty twenty one"])[0]
    assert (item.candidates[0].text, item.candidates[0].features["lm:en"]) == (written, spoken)


def test_a_model_with_digits_scores_them():
    model = rescorer.train(["room 7 is free", "room 12 is taken"])
    [item] = rescorer.rescore([scored(None, ("room 12 is free", -1))], model)
    assert item.candidates[0].features["lm:model"] == model.score(["room 12 is free"])[0]


def test_a_model_of_another_language_has_no_say(cli):
    result = cli("rescore", "--output-format", "text", stdin=json.dumps(FRENCH))
    assert result.out == "Il est allé au marché ce matin.\n"
    assert "en does not know the language of these lists" in result.err


def test_nor_has_it_in_one_foreign_list_among_others(en, caplog):
    assert winners([*LISTS, FRENCH], en) == [*winners(LISTS, en), FRENCH["candidates"][0]["text"]]
    assert "does not know the language" not in caplog.text


def test_ranking_without_a_model(cli):
    write_lists("a.jsonl", LISTS)
    summary = json.loads(cli("rescore", "a.jsonl", "-m", "none", "-o", "out.jsonl", "--json").out)
    assert summary["changed"] == 0 and not any("lm:" in name for name in summary["weights"])
    cli("tune", "a.jsonl", "-m", "none", "--lang", "fr", "-o", "w.yaml")
    cli("rescore", "a.jsonl", "-m", "none", "--weights", "w.yaml")


def test_only_tuned_weights_give_a_confidence(cli):
    record = json.dumps(LISTS[0] | {"confidence": 0.99})
    assert "confidence" not in json.loads(cli("rescore", stdin=record).out)
    tuned = cli("rescore", "--tune", EXAMPLES / "dev.jsonl", stdin=record).out
    assert 0 < json.loads(tuned)["confidence"] < 0.99


def test_a_letter_that_the_model_lacks_shows_another_language(en):
    spanish = "mañana vamos a la playa con los amigos"
    record = scored(None, (spanish, -5), (spanish.replace("ñ", "n"), -5.1))
    assert winners([record], en) == [spanish]


@pytest.mark.parametrize("is_file", [False, True])
def test_chinese_lists_are_measured_by_character(en, is_file):
    lists = [{"reference": "我们在北京", "candidates": ["我们再北京", "我们在背景"]}] * 2
    if is_file:
        lists = write("a.jsonl", map(json.dumps, lists))
    summary = rescorer.rescore(lists).summary()
    assert (summary["lists"], summary["metric"], summary["rescored"]) == (2, "cer", 20)
    assert rescorer.fit(lists).summary()["metric"] == "cer"


@pytest.mark.parametrize(
    "scores",
    [
        [{"cost": 10}, {"cost": 25}],
        [{"cost": 0.2}, {"cost": 0.4}],
        [{"cost": 0}, {"cost": 15}, {"cost": 16}],
        [{"cost": 10}, {"cost": 25}, {"cost": 24}],
        [{"ac": -363, "lm": -26}, {"ac": -321, "lm": -30}, {"ac": -318, "lm": -32}],
    ],
)
@pytest.mark.parametrize("model", ["en", "none"])
def test_the_order_of_a_list_tells_what_its_scores_mean(en, scores, model):
    texts = ["the cat sat", "the cap sat", "the cap sap"]
    item = {"candidates": [{"text": t, "scores": s} for t, s in zip(texts, scores, strict=False)]}
    assert next(rescorer.rescore([item], model)).candidates[0].text == "the cat sat"


@pytest.mark.parametrize("corpus", [None, ["the red fox and a hen"]])
def test_the_first_pass_stands_where_no_model_has_a_say(corpus):
    def with_copies(item):
        first, second = ({"text": each["text"]} for each in item["candidates"][:2])
        return {"candidates": [first, second, second, second]}

    model = rescorer.train(corpus) if corpus else "none"
    assert rescorer.rescore(map(with_copies, LISTS), model).summary()["changed"] == 0
