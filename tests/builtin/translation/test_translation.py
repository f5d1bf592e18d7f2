import json
import random

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from rescorer.plugins.registry import registry
from samples import read_lists, write_lists

texts = st.lists(st.sampled_from(["a", "Bc", "a,", "d.", "天气", "&amp;", "🙂"]), max_size=9).map(
    " ".join
)
PEERS = {
    "bleu": sacrebleu.BLEU(),
    "bleu:tokenize=zh,lowercase=true": sacrebleu.BLEU(tokenize="zh", lowercase=True),
    "chrf": sacrebleu.CHRF(),
    "chrf:lowercase=true": sacrebleu.CHRF(lowercase=True),
}


@pytest.mark.parametrize("name", PEERS)
@given(rows=st.lists(st.tuples(texts, texts, texts), min_size=1, max_size=6))
def test_figures_and_signatures_equal_sacrebleu(name, rows):
    metric = registry().create("metric", name)
    sums = sum(np.array(metric.statistics([text], references)[0]) for text, *references in rows)
    found, *references = zip(*rows, strict=True)
    assert metric.figure(sums) == pytest.approx(PEERS[name].corpus_score(found, references).score)
    assert metric.signature({2}) == str(PEERS[name].get_signature())


def features(texts, app="translation", **record):
    [item] = rescorer.rescore([{"candidates": texts, **record}], app=app, consensus=True)
    return [c.features for c in sorted(item.candidates, key=lambda c: c.position)]


@given(st.lists(texts.map(lambda text: text.replace("&", "")), min_size=1, max_size=5))
def test_consensus_is_the_mean_chrf(en, texts):
    expected = [np.mean([sacrebleu.sentence_chrf(a, [b]).score for b in texts]) for a in texts]
    assert [row["consensus:chrf"] for row in features(texts)] == pytest.approx(expected)


def test_consensus_by_word_edits_and_the_length_ratio():
    rows = features(["a b c", "a b", "a x c d"], "asr")
    assert [row["consensus:words"] for row in rows] == pytest.approx([-1, -4 / 3, -5 / 3])
    assert [row["length_ratio"] for row in features(["a b", "abcd"], source="xy")] == [1, 2]


def noisy_lists(count, seed=0, others=20):
    """The first-pass score is a fair guide, and the others are noise."""
    rng, records = random.Random(seed), []
    for _ in range(count):
        words = [f"w{rng.randrange(99)}" for _ in range(12)]
        candidates = []
        for _ in range(8):
            wrong = rng.sample(range(12), rng.randrange(5))
            text = " ".join("zz" if n in wrong else word for n, word in enumerate(words))
            scores = {"first_pass": rng.gauss(-len(wrong), 1)}
            candidates.append(
                {"text": text, "scores": scores | {f"n{n}": rng.random() for n in range(others)}}
            )
        candidates.sort(key=lambda candidate: -candidate["scores"]["first_pass"])
        records.append({"reference": " ".join(words), "candidates": candidates})
    return records


def summary(cli, tiny, *arguments):
    tiny.save("t.rlm")
    options = ["-m", "t.rlm", "--app", "translation", "--no-consensus", "-o", "out.jsonl", "--json"]
    return json.loads(cli("rescore", *arguments, *options).out)


def test_regularisation_keeps_noise_from_being_fitted(cli, tiny):
    files = [write_lists("a", noisy_lists(400)), "--tune", write_lists("dev", noisy_lists(25, 1))]
    free, held = summary(cli, tiny, *files, "--regularisation", 0), summary(cli, tiny, *files)
    assert free["tuning"]["rescored"] > free["tuning"]["first_pass"]
    assert free["rescored"] + 1 < held["rescored"]


def test_cross_validation_ranks_each_fold_with_the_others(cli, tiny):
    records = noisy_lists(20, others=2)
    result = summary(cli, tiny, write_lists("a", records), "--folds", 2)
    both = read_lists("out.jsonl")
    summary(cli, tiny, write_lists("b", records[:10]), "--tune", write_lists("c", records[10:]))
    assert both[:10] == read_lists("out.jsonl")
    winners = [record["candidates"][0]["text"] for record in both]
    peer = sacrebleu.BLEU()
    score = peer.corpus_score(winners, [[record["reference"] for record in records]]).score
    assert (result["rescored"], result["lists_tuned_on"]) == (pytest.approx(score), 0)
    assert result["signature"] == str(peer.get_signature())


def test_wrong_folds(refused):
    assert "from 2 to" in refused("rescore", write_lists("a", noisy_lists(3)), "--folds", 4)


def test_a_weights_file_keeps_its_application(cli):
    cli("tune", write_lists("a", noisy_lists(3)), "--app", "translation", "-o", "w.yaml")
    assert "BLEU" in cli("rescore", "a", "--weights", "w.yaml").err
