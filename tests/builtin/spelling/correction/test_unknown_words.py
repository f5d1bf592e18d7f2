"""`<unk>` is a class of words, so results must not depend on how much a model gives it."""

import re
from pathlib import Path

import pytest

import rescorer
from samples import EXAMPLES, write

TEXT = (EXAMPLES / "everyday.txt").read_text().splitlines()
CHINESE = ["我们 要 提高 工作 效率", "他们 今天 非常 高兴", "我们 今天 出去 玩"] * 5


def with_unknown(model, log10):
    """The same n-grams, with another probability of `<unk>`."""
    model.save("m.arpa")
    arpa, count = re.subn(r"(?m)^\S+(?=\t<unk>)", str(log10), Path("m.arpa").read_text())
    assert count == 1
    return rescorer.load(write("m.arpa", [arpa])).configured(
        tokenizer=model.settings.tokenizer.name, language=model.language
    )


def edits(result):
    return [(e.original, e.replacement, e.confidence) for e in result.edits + result.suggestions]


def test_correction():
    text = "You are right about teh house. My freind wants some watter. The zorvik is here."
    rare, common = (with_unknown(rescorer.train(TEXT), log10) for log10 in (-7, -1))
    found = edits(rescorer.correct(text, common))
    assert found == [pytest.approx(edit, abs=1e-3) for edit in edits(rescorer.correct(text, rare))]
    assert ("teh", "the") in [edit[:2] for edit in found] and "right" not in found[0]


@pytest.mark.parametrize("options", [{"min_count": 3}, {"smoothing": "good-turing"}])
def test_trained_models_with_a_likely_unknown_word(en, options):
    model = rescorer.train(TEXT, **options)
    for each in (model, rescorer.mix([model, en])):
        corrected = rescorer.correct("You are right. I saw teh house.", each).text
        assert corrected == "You are right. I saw the house."


def test_ranking_does_not_prefer_nonsense():
    model = with_unknown(rescorer.train(TEXT), -0.3)
    candidates = [{"text": "the zzqxv is open"}, {"text": "the window is open"}]
    [ranked] = rescorer.rescore([{"candidates": candidates}], model)
    assert ranked.candidates[0].text == "the window is open"


def test_chinese_correction_and_pinyin():
    pytest.importorskip("pypinyin", reason="the extra zh is not installed")
    results = []
    for log10 in (-7, -0.5):
        model = with_unknown(rescorer.train(CHINESE, language="zh"), log10)
        corrected = rescorer.correct("我们要提高工作效律。他们今天非常高兴。", model).text
        results.append(
            (corrected, rescorer.pinyin("ta men jin tian fei chang gao xing", model)[0].text)
        )
    assert results == [("我们要提高工作效率。他们今天非常高兴。", "他们今天非常高兴")] * 2
