import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from rescorer.plugins.registry import registry
from samples import sentences, write_lists


def figure(name, pairs):
    metric = registry().create("metric", name)
    return metric.figure(sum(metric.statistics([text], references) for text, *references in pairs))


@pytest.mark.parametrize(
    ("name", "pairs", "expected"),
    [
        ("wer", [("no", "yes"), ("a b c d e f g h i", "a b c d e f g h i")], 10),
        ("wer", [("um", ""), ("a b c d", "a b c d")], 25),
        ("wer", [("um", "")], 100),
        ("wer", [("", "a b")], 100),
        ("wer", [("a b c", "x y z w v", "a b d")], 25),
        ("cer", [("今天天汽很好", "今天天气很好")], 100 / 6),
        ("cer", [("今天 天汽 很 好", "今天天气很好")], 100 / 6),
    ],
)
def test_known_figures(name, pairs, expected):
    assert figure(name, pairs) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["wer", "cer"])
@given(pairs=st.lists(st.tuples(sentences | st.just(""), sentences), min_size=1))
def test_error_rates_equal_jiwer(name, pairs):
    jiwer = pytest.importorskip("jiwer", reason="the peer jiwer is not installed")
    texts, references = map(list, zip(*pairs, strict=True))
    assert figure(name, pairs) == pytest.approx(100 * getattr(jiwer, name)(references, texts))


def test_the_language_of_the_model_picks_the_metric_and_its_unit_is_named(cli):
    rescorer.train(["今天天气很好"], language="zh-CN").save("zh.rlm")
    write_lists("a.jsonl", [{"reference": "今天天气很好", "candidates": ["今天天汽很好"]}])
    command = ["rescore", "a.jsonl", "-m", "zh.rlm", "-o", "out.jsonl"]
    assert "CER (% of characters)" in (out := cli(*command).out) and "16.67" in out
    for metric, errors in (("wer", 100 / 6), ("wer:segmented=true", 100)):
        assert json.loads(cli(*command, "--metric", metric, "--json").out)["rescored"] == errors
