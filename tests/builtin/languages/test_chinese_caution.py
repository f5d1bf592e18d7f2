"""What is corrected in Chinese without asking, and what is left alone."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
import yaml

import rescorer
from rescorer_plugins.languages.zh.characters import character_gains, character_model
from rescorer_plugins.languages.zh.dictionary import codes_of
from rescorer_plugins.languages.zh.layout import ChineseLayout
from rescorer_plugins.languages.zh.misspellings import misspellings
from rescorer_plugins.languages.zh.spelling import ChineseSpelling
from rescorer_plugins.spelling.correction.loading import load_corrector
from rescorer_plugins.spelling.correction.spec import CorrectorSpec
from samples import ROOT, write

pytest.importorskip("pypinyin", reason="the extra zh is not installed")

# Each bracket has the typed character, and then the one that was meant.
SLIPS = [
    "孩子们认真[的地]听老师讲课。",
    "老师耐心[的地]回答了我的问题。",
    "他悄悄[的地]离开了教室。",
    "这件事做[的得]不错。",
    "她跑[的得]很快。",
    "房间打扫[的得]干干净净。",
    "公园里开满了美丽[地的]花朵。",
    "他是一个勤奋[得的]学生。",
    "我觉[的得]很好。",
    "我们明天[在再]见。",
    "吃完饭[在再]去。",
    "我[再在]家里等你。",
    "你[因应]该早点休息。",
    "你[因應]該早點休息。",
    "请先[按安]装这个软件。",
    "他[必毕]竟还是个孩子。",
]
CORRECT = [
    "請使用這個指令檢視系統的狀態。",
    "請出示身分證。",
    "這個巨集會回傳疊代器的型別。",
    "他們的作法是先接收訊息。",
    "### 实用 Linux 网络工具",
    "任务队列接收 JSON 格式的任务，它适用于 Linux。",
    "因该公司违约，合同终止。",
    "以经济建设为中心。",
    "他激动得不能自已。",
    "他高兴得跳了起来。",
    "我们得修改计划。",
    "这种病很容易得感冒。",
    "我们需要进行认真的研究。",
    "他在见面时迟到了。",
    "装饰器外面再封装一层函数。",
    "再后面的内容可以忽略。",
    "这与前面方法中的函数式用法是类似的。",
]


def typed_and_meant(slip):
    return [re.sub(r"\[(.)(.)\]", side, slip) for side in (r"\1", r"\2")]


@pytest.mark.parametrize("slip", SLIPS)
def test_common_slips_are_corrected_and_stay_so(slip):
    typed, meant = typed_and_meant(slip)
    assert [rescorer.correct(text, language="zh").text for text in (typed, meant)] == [meant] * 2


@pytest.mark.parametrize("text", CORRECT)
def test_correct_text_is_left_alone_and_fails_no_build(text):
    assert rescorer.correct(text, language="zh").text == text
    assert rescorer.check(text) == []


def test_an_unsure_edit_is_suggested():
    result = rescorer.correct("他的成绩得到了老师的表杨。", language="zh")
    assert result.edits == [] and "扬" in [each.replacement for each in result.suggestions]


def test_a_second_fix_changes_nothing(cli):
    typed, meant = zip(*map(typed_and_meant, SLIPS), strict=True)
    write("a.md", [f"{line}\n" for line in (*typed, *CORRECT)])
    for _ in range(2):
        cli("check", "a.md", "--fix")
        assert Path("a.md").read_text("utf-8").split("\n\n")[:-1] == [*meant, *CORRECT]


def test_a_misspelling_differs_from_its_right_form_in_one_character():
    listed = misspellings()
    assert {sum(a != b for a, b in zip(*pair, strict=True)) for pair in listed.items()} == {1}
    assert listed.keys().isdisjoint(listed.values())


def test_a_gain_is_the_change_in_its_sentences_score():
    sentences = ["天汽好。", "我门用git工做"]
    edits = [(0, 0, "田"), (0, 1, "气"), (0, 1, "气号"), (1, 0, "喔"), (1, 4, "公作"), (1, 5, "作")]
    layout, tokens = ChineseLayout("".join(sentences)), [re.findall("git|.", s) for s in sentences]
    expected = []
    for n, place, new in edits:
        changed = [*tokens[n][:place], *new, *tokens[n][place + len(new) :]]
        scores = character_model().score(map(" ".join, (changed, tokens[n])), bos=False, eos=False)
        expected.append(scores[0] - scores[1])
    nodes = np.array([layout.sentences[n] + place for n, place, _ in edits])
    first, second = np.array([codes_of(new.ljust(2, "\0")) for _, _, new in edits]).T
    assert character_gains(layout, nodes, first, second) == pytest.approx(expected, abs=1e-4)


def test_features_that_were_not_tuned_get_no_say():
    now = ChineseSpelling().default_weights()
    numbers = {name: now[name] for name in ("lm", "change", "context")} | {"threshold": 0.6}
    (earlier := Path("w.yaml")).write_text(yaml.safe_dump({"version": 2, "weights": numbers}))
    weights = load_corrector(CorrectorSpec.of(language="zh", weights=earlier)).weights
    assert weights["characters"] == weights["particle_odds"] == 0 < now["characters"]
    assert rescorer.correct("我们要提高工作效律。", language="zh", weights=earlier).edits


@pytest.mark.parametrize("page", ["checking.md", "chinese.md"])
def test_the_pre_commit_recipe_installs_the_extra(page):
    [recipe] = re.findall(
        r"additional_dependencies: \[.*\]", (ROOT / "docs" / page).read_text("utf-8")
    )
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [re.match(r"[\w-]+", each)[0] for each in project["optional-dependencies"]["zh"]]
    assert yaml.safe_load(recipe)["additional_dependencies"] == wanted
