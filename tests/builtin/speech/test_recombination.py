"""--recombine and --words on candidate lists."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from samples import EXAMPLES, read_lists, scored, write, write_lists

TWO_ERRORS = scored(
    "the cat sat on the floor",
    ("the cap sat on the flaw", -1),
    ("the cat sat on the flaw", -1.25),
    ("the cap sat on the floor", -1.5),
)


def mixtures(record, model="none"):
    [item] = rescorer.rescore([record], model, recombine=True)
    found = sorted(item.candidates, key=lambda candidate: candidate.position)
    return {c.text: c.scores for c in found if c.fields.get("recombined")}


def test_a_mixture_has_the_sum_of_its_edits_costs_and_can_win(cli):
    assert mixtures(TWO_ERRORS) == {"the cat sat on the floor": {"first_pass": -1.75}}
    weights = write("w.yaml", ["version: 1", "weights: {margin: 1, lm:en: 2, recombined: -0.1}"])
    # The weight of `recombined` turns the option on.
    result = cli("rescore", write_lists("a.jsonl", [TWO_ERRORS]), "--weights", weights, "--json")
    winner = json.loads(result.out)["candidates"][0]
    assert winner["recombined"] is True and winner["text"] == TWO_ERRORS["reference"]


def test_costs_several_scores_and_no_scores():
    def record(*scores):
        texts = [each["text"] for each in TWO_ERRORS["candidates"]]
        return {
            "candidates": [{"text": t, "scores": s} for t, s in zip(texts, scores, strict=True)]
        }

    assert [*mixtures(record(*({"cost": n} for n in (5, 6, 8)))).values()] == [{"cost": 9}]
    both = record({"am": -5, "lm": -1}, {"am": -7, "lm": 0}, {"am": -5, "lm": -3})
    assert [*mixtures(both).values()] == [{"am": -7, "lm": -2}]
    assert [*mixtures(record({}, {}, {})).values()] == [{}]


@pytest.mark.parametrize("pattern", ["{}用Python做作{}", "{} 用 Python 做 作{}"])
def test_chinese_is_mixed_by_character_and_keeps_its_spacing(pattern):
    record = scored(
        None, *((pattern.format(*c), -n) for n, c in enumerate(["他页", "她页", "他业"]))
    )
    assert [*mixtures(record)] == [pattern.format(*"她业")]


def test_the_output_can_be_rescored_and_keeps_its_mixtures_marked(cli):
    cli(
        "rescore",
        write_lists("a.jsonl", [TWO_ERRORS]),
        "--recombine",
        "-m",
        "none",
        "-o",
        "b.jsonl",
    )
    for options in ([], ["--recombine"]):
        candidates = json.loads(cli("rescore", "b.jsonl", "-m", "none", *options).out)["candidates"]
        assert [each["features"]["recombined"] for each in candidates] == [0, 0, 0, 1]


WORDS = st.lists(st.sampled_from(["a", "b", "cd", "ce"]), max_size=7).map(" ".join)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(WORDS, st.integers(-9, -1)), min_size=1, max_size=6))
def test_mixtures_are_new_few_and_behind_and_change_no_margin(candidates):
    record = scored(None, *candidates)
    found = mixtures(record)
    assert len(found) <= 10 and not found.keys() & {text for text, _ in candidates}
    if len(scores := {score for _, score in candidates}) > 1:
        assert all(each["first_pass"] <= min(scores) for each in found.values())

    def margins(recombine):
        [item] = rescorer.rescore([record], "none", recombine=recombine)
        return {c.position: c.features["margin"] for c in item.candidates}

    assert margins(False).items() <= margins(True).items()


def test_tuning_and_cross_validation(cli):
    lists = write("a.jsonl", (EXAMPLES / "dev.jsonl").read_text().splitlines()[:30])
    plain = json.loads(cli("rescore", lists, "-o", "out.jsonl", "--json").out)
    mixed = json.loads(
        cli("rescore", lists, "--recombine", "--folds", 2, "-o", "out.jsonl", "--json").out
    )
    assert mixed["first_pass"] == plain["first_pass"] and mixed["oracle"] < plain["oracle"]
    cli("tune", lists, "--recombine", "-o", "w.yaml")
    again = cli("rescore", lists, "--weights", "w.yaml", "-o", "out.jsonl", "--json")
    assert json.loads(again.out)["lists_tuned_on"] == 30
    assert sum(len(each["candidates"]) for each in read_lists("out.jsonl")) == mixed["candidates"]


@pytest.mark.parametrize("option", [["--recombine"], ["--words", "names.txt"]])
def test_translation_refuses_both(refused, option):
    write("names.txt", ["Ann"])
    lists = write_lists("a.jsonl", [TWO_ERRORS])
    assert f"{option[0]} is not for" in refused("rescore", lists, "--app", "translation", *option)


@pytest.mark.parametrize(
    ("name", "said"), [("TeamViewer", "TEAM VIEWER"), ("Zorvikson", "zorvikson,"), ("IBM", "i b m")]
)
@pytest.mark.parametrize("weights", [None, {"margin": 4, "lm:en": 0.28, "oov:en": -1}])
def test_a_listed_name_is_favoured_as_it_is_spoken(en, name, said, weights):
    record = scored(None, ("welcome to it", -5), (f"welcome to {said}", -5.01))

    def lead(**options):
        [item] = rescorer.rescore([record], en, weights=weights, **options)
        first, named = sorted(item.candidates, key=lambda candidate: candidate.position)
        return named.total - first.total

    scale = 1 if weights is None else 4
    assert lead(words=[name]) - lead() == pytest.approx(0.2 * scale * (len(name) - 2))
    assert lead(words=["Quilter"]) == lead()


def test_the_weight_of_names_is_left_out_if_unknown_and_kept_if_given(en):
    assert "listed" not in rescorer.tune([TWO_ERRORS], en, words=["Quilter"])
    assert "listed" in rescorer.tune([TWO_ERRORS], en, words=["floor"])

    def used(**options):
        job = rescorer.rescore([TWO_ERRORS], en, weights={"margin": 1, "listed": 0}, **options)
        return job.summary()["weights"].get("listed")

    assert used(words=["floor"]) == 0 and used() is None


def test_the_list_of_names_is_never_overwritten(refused):
    names = write("names.txt", ["Ann"])
    assert "names.txt" in refused(
        "rescore", write_lists("a.jsonl", [TWO_ERRORS]), "--words", names, "-o", names
    )
