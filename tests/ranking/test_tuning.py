import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from rescorer.plugins.registry import registry
from rescorer.ranking.mert import Objective, minimise
from samples import EXAMPLES, read_lists, scored, write, write_lists

seeds = st.integers(0, 10**6)


def random_objective(seed, features):
    """Small whole numbers, so that there are ties, duplicates and parallel lines."""
    rng = np.random.default_rng(seed)
    starts = np.cumsum([0, *rng.integers(1, 7, size=12)])
    statistics = np.column_stack([rng.integers(0, 5, starts[-1]), np.full(starts[-1], 5)])
    values = rng.integers(-3, 4, (features, starts[-1])).astype(float)
    return Objective(values, statistics.astype(float), starts, registry().create("metric", "wer"))


def plain_loss(objective, weights):
    totals, starts = weights @ objective.values, objective.starts
    winners = [max(range(*starts[i : i + 2]), key=totals.__getitem__) for i in range(12)]
    return 100 * objective.statistics[winners, 0].sum() / 60


@given(seeds)
def test_the_line_search_finds_the_least_loss_on_its_line(seed):
    objective = random_objective(seed, 2)
    weights, direction = np.eye(2)
    [found] = objective.line_search(weights[None], direction[None])
    angles = np.linspace(-1.57, 1.57, 600)
    least = min(plain_loss(objective, np.array([np.cos(a), np.sin(a)])) for a in angles)
    assert objective.loss(found) == plain_loss(objective, found) == least


@given(seeds)
def test_the_result_is_no_worse_than_any_guess(seed):
    objective = random_objective(seed, 3)
    guesses = list(np.eye(3))
    assert objective.loss(minimise(objective, guesses, 0)) <= min(map(objective.loss, guesses))


def summary(cli, *arguments):
    return json.loads(cli("rescore", *arguments, "-o", "out.jsonl", "--json").out)


def test_tuning_helps_on_other_lists(cli):
    result = summary(cli, EXAMPLES / "nbest.jsonl", "--tune", EXAMPLES / "dev.jsonl")
    assert result["oracle"] < result["rescored"] < result["first_pass"] - 3


def test_no_scale_is_assumed(cli):
    figures = []
    for scale in (1, 2**-20, 2**20):
        records = read_lists(EXAMPLES / "dev.jsonl")
        for candidate in (c for record in records for c in record["candidates"]):
            candidate["scores"]["first_pass"] *= scale
        write_lists("a.jsonl", records)
        figures.append(summary(cli, "a.jsonl", "--tune", "a.jsonl")["rescored"])
    assert max(figures) - min(figures) < 0.3


def test_the_first_pass_is_kept_where_nothing_helps(cli):
    rng = random.Random(0)
    texts = ["cute is the cat", "the cat is cute", "the cat", "is the cute cat a cat"]
    orders = [rng.sample(texts, 4) for _ in range(40)]
    write_lists("a.jsonl", [scored(o[0], *((text, rng.random()) for text in o)) for o in orders])
    result = summary(cli, "a.jsonl", "--tune", "a.jsonl")
    assert result["rescored"] == result["first_pass"] == result["changed"] == 0
    assert result["weights_origin"] == "tuned on these same lists"


def test_tuning_is_seeded_and_ignores_the_number_of_threads(monkeypatch):
    weights = rescorer.tune(EXAMPLES / "dev.jsonl", seed=7)
    monkeypatch.setenv("RESCORER_THREADS", "1")
    assert rescorer.tune(read_lists(EXAMPLES / "dev.jsonl"), seed=7) == weights


def test_saved_weights_give_the_same_output_as_tuning(cli):
    dev, lists = EXAMPLES / "dev.jsonl", EXAMPLES / "nbest.jsonl"
    assert "Rescored" in cli("tune", dev, "-o", "w.yaml").out
    tuned = cli("rescore", lists, "--tune", dev).out
    assert cli("rescore", lists, "--weights", "w.yaml").out == tuned
    winners = [item.candidates[0].text for item in rescorer.rescore(lists, weights=Path("w.yaml"))]
    assert winners == [json.loads(line)["candidates"][0]["text"] for line in tuned.splitlines()]


def test_tuning_needs_references(refused):
    write_lists("a.jsonl", [scored("a", ("a", 1)), scored(None, ("a", 1))])
    assert refused("tune", "a.jsonl", "-o", "w.yaml").startswith("a.jsonl, line 2: no reference")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "w.yaml: no weights"),
        (["weights:", "  rank: .nan"], "w.yaml, line 2: the value is not a finite number"),
        (["weights:", "  rank: 0,5"], "w.yaml, line 2: the value is not a finite number"),
        (["weights:", "  rank: 1", "  rank: 2"], "w.yaml, line 3: the key is repeated"),
        (["weights:", "\trank: 1"], "w.yaml, line 2: not valid YAML"),
        (["weights:", "rank: 1"], "w.yaml, line 2: the key 'rank' is neither"),
        (["version: 4", "weights: {rank: 1}"], "w.yaml, line 1: this rescorer reads versions"),
        (["weights: {lm:other: 1}"], "a.jsonl, line 1: there is a weight for lm:other"),
    ],
)
def test_faults_in_a_weights_file_are_named(refused, lines, message):
    write_lists("a.jsonl", [{"candidates": ["a"]}])
    assert refused("rescore", "a.jsonl", "--weights", write("w.yaml", lines)).startswith(message)
