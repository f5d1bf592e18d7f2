"""What the ranker asks a slow model."""

import pytest

import rescorer
from rescorer.plugin_api import Scorer
from samples import EXAMPLES, scored

WEIGHTS = {"score:first_pass": 1, "lm:slow": 0.5}
CLOSE = scored("red fox", ("red hen", -1), ("red fox", -1.1), ("fox red", -90))


class Slow(Scorer):
    """Gives another model's scores, and records what it was asked."""

    name, is_slow = "slow", True

    def __init__(self, model):
        self._model, self.lists, self.contexts = model, [], []

    def score_tokens(self, texts, **options):
        return self._model.score_tokens(texts, **options)

    def score_rivals(self, lists, contexts, *, exact):
        self.lists += lists
        self.contexts += contexts
        return super().score_rivals(lists, contexts, exact=exact)


@pytest.fixture
def slow(en):
    return Slow(en)


def test_only_candidates_that_can_win_are_scored(slow):
    settled = scored(None, ("red hen", -1), ("red hen", -1), ("red fox", -80))
    close, _ = rescorer.rescore([CLOSE, settled], slow, weights=WEIGHTS)
    assert slow.lists == [["red hen", "red fox"]]
    assert close.candidates[-1].text == "fox red" and close.candidates[-1].features["lm:slow"] < 0


@pytest.mark.parametrize("options", [{"weights": WEIGHTS, "exact": True}, {"tune": [CLOSE]}])
def test_exact_ranking_and_tuning_ask_about_all(slow, options):
    list(rescorer.rescore([CLOSE], slow, **options))
    assert slow.lists[0] == ["red hen", "red fox", "fox red"]


def test_a_model_that_agrees_with_its_guide_has_the_exact_winners(en, slow):
    def winners(exact):
        weights = WEIGHTS | {"lm:en": 0.1, "oov:en": 0, "oov:slow": 0}
        job = rescorer.rescore(EXAMPLES / "nbest.jsonl", [en, slow], weights=weights, exact=exact)
        return [item.candidates[0].text for item in job]

    estimated, asked = winners(False), sum(map(len, slow.lists))
    assert estimated == winners(True) and asked < 1_200


def test_the_context_is_the_given_one_or_the_earlier_winners(slow):
    long = " ".join(map(str, range(70)))
    records = [
        scored("never this", ("not this", -50), ("one two", -1)) | {"document": "a"},
        scored("never this", ("three", -1)) | {"document": "a"},
        CLOSE | {"document": "a"},
        CLOSE | {"document": "a", "context": long},
        CLOSE | {"document": "b"},
    ]
    list(rescorer.rescore(records, slow, weights=WEIGHTS, exact=True))
    assert slow.contexts == ["", "one two", "one two\nthree", long[long.index("10") :], ""]


def test_a_context_may_be_several_texts_and_nothing_else(slow):
    list(rescorer.rescore([CLOSE | {"context": ["one", "two"]}], slow, weights=WEIGHTS))
    assert slow.contexts == ["one\ntwo"]
    with pytest.raises(rescorer.RescorerError, match='list 1: "context" is not text'):
        list(rescorer.rescore([CLOSE | {"context": {"a": 1}}], slow, weights=WEIGHTS))


def test_no_estimate_speaks_for_a_model_that_has_no_say(slow):
    foreign = scored(None, *((f"xqzj kwvx zzkq {n}", -1 - 9 * (n == "c")) for n in "abc"))
    [item] = rescorer.rescore([foreign], slow)
    assert {candidate.features["lm:slow"] for candidate in item.candidates} == {0}
