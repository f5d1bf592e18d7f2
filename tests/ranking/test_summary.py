import json
import random
from pathlib import Path

import numpy as np
import pytest

import rescorer
from rescorer.plugins.registry import registry
from rescorer.ranking.significance import interval, resampled
from samples import EXAMPLES, read_lists, scored, write_lists

DEV = EXAMPLES / "dev.jsonl"


def summary(cli, *arguments):
    return json.loads(cli("rescore", *arguments, "-o", "out.jsonl", "--json").out)


def test_the_interval_is_that_of_the_paired_differences():
    rng = np.random.default_rng(1)
    errors, gains = rng.integers(5, 90, 900), rng.normal(1, 3, 900)
    before, after = (np.column_stack([e, np.full(900, 100)]) for e in (errors, errors - gains))
    expected = gains.mean() + np.array([-1.96, 1.96]) * gains.std() / 30
    rates = registry().create("metric", "wer").figure(resampled(np.stack([before, after], 1)))
    assert interval(rates[:, 0] - rates[:, 1]) == pytest.approx(expected, abs=0.03)


def test_the_kinds_of_error_equal_jiwer(cli):
    jiwer = pytest.importorskip("jiwer", reason="the peer jiwer is not installed")
    counts, records = summary(cli, DEV)["counts"]["rescored"], read_lists("out.jsonl")
    peer = jiwer.process_words(
        [record["reference"] for record in records], [r["candidates"][0]["text"] for r in records]
    )
    assert counts == {kind: getattr(peer, kind) for kind in counts} and len(counts) == 3


@pytest.mark.parametrize(
    ("options", "edits"),
    [([], 4), (["--ignore-case"], 3), (["--ignore-case", "--ignore-punctuation"], 1)],
)
def test_case_and_punctuation_can_be_ignored(cli, options, edits):
    write_lists("a", [scored("We can’t pay 3.50, Sam", ("we can't pay 3.50 Pam", 0))])
    assert summary(cli, "a", *options)["rescored"] == 20 * edits


def test_a_figure_on_the_tuning_lists_is_marked(cli):
    records = read_lists(DEV)
    assert "Optimistic" in cli("tune", write_lists("copy", records), "-o", "w.yaml").out
    assert "these same lists" in cli("rescore", DEV, "--weights", "w.yaml").err
    assert "on 30 of these" in cli("rescore", DEV, "--tune", write_lists("a", records[:30])).err
    assert "Optimistic" not in cli("rescore", EXAMPLES / "nbest.jsonl", "--weights", "w.yaml").err
    assert "cross-validation" in (out := cli("tune", DEV, "--folds", 2, "-o", "v.yaml").out)
    assert "Optimistic" not in out and Path("v.yaml").read_text() == Path("w.yaml").read_text()


def test_tuned_confidences_are_calibrated(tiny):
    rng, records = random.Random(0), []
    for _ in range(3_000):
        odds = rng.uniform(0, 4)
        right = "a" if rng.random() < 1 / (1 + np.exp(-odds)) else "b"
        records.append(scored(right, ("a", odds / 50), ("b", 0)))
    weights = rescorer.tune(records, tiny)
    [item] = rescorer.rescore([scored(None, ("a", 1 / 50), ("b", 0))], tiny, weights=weights)
    assert item.confidence == pytest.approx(1 / (1 + np.exp(-1)), abs=0.04)


def test_duplicates_of_the_winner_add_to_its_confidence(tiny):
    [item] = rescorer.rescore([{"candidates": ["a", "b", "a", "c"]}], tiny, weights={"lm:model": 1})
    assert item.confidence == 0.5


def test_a_large_file_gives_the_same_on_several_processes(cli, refused, monkeypatch):
    records = [record | {"id": n} for n, record in enumerate(read_lists(DEV) * 60)]
    assert Path(write_lists("a", records)).stat().st_size > 4 << 20
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("RESCORER_THREADS", threads)
        results.append((summary(cli, "a", "--tune", DEV), Path("out.jsonl").read_bytes()))
    assert results[0] == results[1] and results[0][0]["lists_tuned_on"] == len(records)
    write_lists("a", [*records, {"candidates": ["no score"]}])
    assert refused("rescore", "a", "-o", "out.jsonl").startswith(f"a, line {len(records) + 1}: ")
