import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from rescorer.runtime.arrays import starts_of
from rescorer.runtime.keys import forget_models
from rescorer_plugins.languages.zh.dictionary import _composed_readings, trie_of
from rescorer_plugins.languages.zh.jieba_words import word_counts
from rescorer_plugins.languages.zh.readings import Readings
from rescorer_plugins.languages.zh.segmentation import Segmentation, spaced
from rescorer_plugins.languages.zh.trie import OFFER, Offers
from rescorer_plugins.spelling.correction.loading import CorrectorSpec, load_corrector
from samples import EXAMPLES, write, write_lists

pytest.importorskip("pypinyin", reason="the extra zh is not installed")

BERT = "hf:google-bert/bert-base-chinese"


def best(text, **options):
    return rescorer.pinyin(text, **options)[0].text


def corrected(text, **options):
    return rescorer.correct(text, language="zh", **options)


def test_the_default_model():
    assert rescorer.load("zh").language == "zh"
    assert "作业" in rescorer.rank(["她把炸弹递给了老师", "她把作业递给了老师"], "zh")[0].text


@pytest.mark.parametrize(
    "text",
    [
        "ta xia ke hou qu le shi tang",
        "taxiakehouquleshitang",
        "Ta1 xia4ke4 hou4 qu4 le5 shi2tang2",
        "tā xiàkè hòu qù le shítáng",
    ],
)
def test_pinyin_however_it_is_typed(text):
    assert best(text) == "他下课后去了食堂"


def test_syllables_are_cut_by_the_search():
    assert {"先", "西安"} <= {c.text for c in rescorer.pinyin("xian", top=100)}
    assert best("xi'an") == best("xi an") == "西安"
    assert {*map(best, ["lvse", "lüse", "lu:se", "lǜsè"])} == {"绿色"}
    assert best("ce lue") == best("ce lve") == "策略"
    assert (best("yin hang"), best("zi xing che")) == ("银行", "自行车")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("bj", "北京"),
        ("wo zai b j daxue", "我在北京大学"),
        ("zhongg renm", "中国人民"),
        ("jintiantqhenhao", "今天天气很好"),
        ("wo yong python", "我用python"),
        ("wo yong html he css", "我用html和css"),
        ("wo mai le 5 kg", "我买了5 kg"),
        ("wo xihuan ni", "我喜欢你"),
        ("wo zai BJ", "我在BJ"),
    ],
)
def test_initials_stand_for_syllables_except_in_english_words_and_capitals(typed, meant):
    assert best(typed) == meant


def test_the_readings_of_all_words_at_once_are_those_of_each():
    words = ["长行", "重长乐", "北京猫", "长\U000323af", "和行乐长"]
    known = Readings({"长大": 1, "长度": 1, "银行": 1, "行走": 1, "音乐": 1, "快乐": 1})
    names = sorted({s for each in known.characters.values() for s in each})
    symbols = {name: n for n, name in enumerate(names)}
    owners, scores, lengths, codes = _composed_readings(words, np.arange(5), known, symbols)
    keys = (tuple(names[n] for n in key) for key in np.split(codes, lengths.cumsum()[:-1]))
    expected = [(n, *each) for n, word in enumerate(words) for each in known.of(word)]
    assert [*zip(owners, keys, scores, strict=True)] == expected and len(expected) > 12


def test_a_long_text_is_cut_as_jieba_cuts_it():
    text = "他下课后去了北京大学的食堂，用iphone15买了3个包子。"
    [expected] = rescorer.load("zh-mixed").tokenizer.spaced([text])
    assert spaced(text, word_counts()) == expected


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("這個問提很難解決。", "這個問題很難解決。"),
        ("今天天汽很好，我們去公園散步。", "今天天氣很好，我們去公園散步。"),
        ("這個软件的问提很难解决。", "這個软件的问题很难解决。"),
        ("他的頭髮很長，後來在家裡剪短了。",) * 2,
        ("這個問提很難解決。\n这个问提很难解决。", "這個問題很難解決。\n这个问题很难解决。"),
    ],
)
def test_traditional_text_keeps_its_script(typed, meant):
    assert corrected(typed).text == meant


def test_weights_get_the_model_that_they_were_tuned_with():
    def model(models=(), **file):
        Path("w.yaml").write_text(yaml.safe_dump(file))
        return load_corrector(CorrectorSpec.of(models, None, "w.yaml", language="zh")).model.name

    now = load_corrector(CorrectorSpec.of(language="zh")).weights
    earlier = {name: w for name, w in now.items() if "context" not in name}
    assert model(weights=now) == model(weights={"threshold": 0.9}) == "zh-mixed"
    assert model(version=2, weights=earlier) == model(version=3, model="zh", weights=now) == "zh"
    assert model(version=3, weights=earlier) == "zh-mixed"
    assert model(["zh-mixed"], version=3, model="zh", weights=now) == "zh-mixed"


def test_a_file_that_names_no_language_is_known_by_its_words(cli):
    rescorer.train(["我们 要 提高 工作 效率 。"] * 9, tokenizer="whitespace").save("a.arpa")
    assert "效率" in cli("correct", "-m", "a.arpa", stdin="我们要提高工作效律。").out
    assert '"teh"' in cli("check", "-m", "a.arpa", stdin="Take teh bus.", status=1).out


def test_chinese_under_the_default_gets_a_hint(cli, en):
    result = cli("correct", stdin="我们要提高工作效律。")
    assert "效律" in result.out and "give --lang zh" in result.err
    assert "--lang" not in cli("correct", stdin="She lives in 北京 now.").err


def test_fuzzy_sounds_are_an_option():
    assert best("zong guo ren min", fuzzy=True) == "中国人民" != best("zong guo ren min")


def test_the_pinyin_command(cli, refused):
    forget_models()  # Each gives its note once.
    result = cli("pinyin", stdin="ni hao, Python 3!\n\nbei jing\n")
    assert result.out == "你好，Python 3！\n\n北京\n" and "'Python'" in result.err
    lines = cli("pinyin", "-k", 3, stdin="bei jing\n").out.split()
    assert lines[1] == "北京" and len({*lines[1::2]}) == 3
    assert "no Chinese words" in refused("pinyin", "-m", "en", stdin="ni\n")
    assert "line 2" in refused("pinyin", stdin="a\n" + "a " * 6_000)


@pytest.mark.parametrize(
    ("typed", "meant", "kind"),
    [
        ("我们要提高工作效律。", "我们要提高工作效率。", "homophone"),
        ("他的成绩得到了老师的表杨。", "他的成绩得到了老师的表扬。", "homophone"),
        ("我们己经完成了任务。", "我们已经完成了任务。", "near-pinyin"),
    ],
)
def test_corrections(typed, meant, kind):
    result = corrected(typed, threshold=0.15)
    assert (result.text, [edit.kind for edit in result.edits]) == (meant, [kind])


def test_all_else_stays_and_offsets_are_code_points(cli):
    frame = "🙂 Teh １２ `工作效律`，\r\n\r\n我們的經濟發展很快。我们要提高工作效{}。\r\n"
    [edit] = corrected(frame.format("律")).edits
    assert edit.start == frame.index("{") and edit.confidence == edit.alternatives[0].confidence
    Path("a").write_bytes((text := "我们要提高工作效律。\r\n").encode("gbk"))
    cli("correct", "a", "--lang", "zh", "--encoding", "gbk", "--in-place")
    assert Path("a").read_bytes().decode("gbk") == text.replace("律", "率")


def test_context_runs_across_a_wrapped_line():
    text = "为了完成今年的各项任务，公司的全体员工一致认为我们必须提高工作效\n律。"
    assert corrected(text).text == text.replace("律", "率")


pieces = st.sampled_from(["效律", "己经", "在见", "我们", "們", "。", "\n", " ", "a", "`"])


@given(st.lists(pieces | st.text(max_size=2), max_size=12).map("".join))
def test_edits_are_character_for_character(text):
    result, expected = corrected(text, threshold=0.01), [*text]
    for edit in result.edits:
        assert text[edit.start : edit.end] == edit.original != edit.replacement
        expected[edit.start : edit.end] = edit.replacement
    assert result.text == "".join(expected) and len(result.text) == len(text)


def test_own_words_and_confusions(cli, refused):
    assert corrected("我们要提高工作效律。", words=["效律"]).edits == []
    result = corrected("我们公司叫雀巢云珂。", words=["雀巢云科"])
    assert "科" in [edit.replacement for edit in result.edits + result.suggestions]
    assert corrected("我们要提高工作效猫。", confusions=[["猫", "率"]]).edits[0].replacement == "率"
    assert "length" in refused("correct", "--lang", "zh", "--confusions", write("a", ["一 一个"]))
    assert corrected("我们己经完成了任务。", app="homophones").edits == []


def test_tuning_learns_a_writers_own_slips(cli):
    pairs = write("pairs.tsv", ["猫\t率"] * 30)
    cli("tune", pairs, "--app", "spelling", "--lang", "zh", "-o", "w.yaml")
    text = "我们要提高工作效猫。"
    assert corrected(text).text == text != corrected(text, weights="w.yaml").text


def test_bert_as_the_second_pass():
    pytest.importorskip("torch", reason="the extra neural is not installed")
    result = rescorer.correct("今天很冷，出门要带上帽子，我们下次在见。", BERT, language="zh")
    [edit] = [edit for edit in result.edits + result.suggestions if edit.original == "带"]
    assert (
        result.text.endswith("再见。")
        and edit.replacement == "戴"
        and "second:gain" in edit.features
    )
    assert "lm:" + BERT in rescorer.pinyin("ta shi yi ge hao ren", BERT, top=2)[0].features


def test_rescoring_takes_spaced_and_unspaced_text_alike(cli, refused):
    summaries = []
    for gap in ("", " "):
        candidates = [gap.join("今天天汽很好"), gap.join(["今天", "天气", "很", "好"])]
        write_lists("a.jsonl", [{"reference": "今天天气很好", "candidates": candidates}])
        summaries.append(json.loads(cli("rescore", "a.jsonl", "-m", "zh", "-o", "b", "--json").out))
    assert summaries[0] == summaries[1]
    assert [summaries[0][key] for key in ("metric", "rescored")] == ["cer", 0]
    assert summaries[0]["first_pass"] == pytest.approx(100 / 6)
    Path("a.jsonl").write_bytes('{"candidates": ["今天"]}'.encode("gbk"))
    assert "--encoding" in refused("rescore", "a.jsonl", "-m", "zh")


def test_the_example_writes_from_its_prompt():
    text = write("a.txt", ["我永远不能忘记那一天。", "那一天下着大雨。", "我不能回家。"])
    command = [sys.executable, "-X", "utf8", EXAMPLES / "write_chinese.py", text]
    output = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert output.startswith("我永远不能忘记") and 800 <= len(output) < 900


@given(st.lists(st.text("abc", min_size=1, max_size=4), unique=True), st.text("abc", max_size=6))
def test_the_trie_finds_each_word_within_the_allowed_changes(words, text):
    costs = {"a": 1, "b": 1, "c": 2}
    rows = [
        (ord(symbol), 1, 0, costs[symbol] * (symbol != typed))
        for typed in text
        for symbol in sorted(costs, key=lambda symbol: symbol != typed)
    ]
    starts = starts_of([3] * len(text))
    found = trie_of(words).matches(Offers(np.array(rows, OFFER), starts[:-1], starts[1:]))
    expected = []
    for start, (key, word) in itertools.product(range(len(text)), enumerate(words)):
        changes = [n for n, symbol in enumerate(word) if symbol != text[start + n :][:1]]
        close = sum(costs[word[n]] for n in changes) <= 2 and sum(np.diff(changes)) <= 1
        if close and start + len(word) <= len(text):
            expected.append((start, key))
    assert sorted(found[["start", "key"]].tolist()) == expected


@given(st.lists(st.integers(-9, 0), min_size=9, max_size=9))
def test_the_segmentation_is_the_best_of_all(scores):
    words = dict(zip([(n, n + k) for k in (1, 2) for n in range(6 - k)], scores, strict=True))
    cut = Segmentation.of(*np.array([*words]).T, np.array(scores, np.float32), 5)
    totals = [
        sum(words.get(span, -99) for span in itertools.pairwise([0, *cuts, 5]))
        for count in range(5)
        for cuts in itertools.combinations(range(1, 5), count)
    ]
    assert cut.before[-1] == cut.after[0] == max(totals) == sum(scores[n] for n in {*cut.words})


@pytest.mark.parametrize("kept", ["Ｔｏｍ", "a.b@example.com", "https://example.com/ni", "façade"])
def test_pinyin_keeps_what_is_none(kept):
    assert best(f"bei jing {kept}") == f"北京{kept}"


def test_quotes_paths_and_wide_commas():
    assert best("'bei jing'") == "'北京'"
    assert corrected("文件在 /home/提高工作效律.txt 里。").edits == []
    assert corrected("我们要提高工作效猫。", confusions=write("a", ["猫，率"])).edits


def test_pinyin_in_an_experiment():
    write("pairs.tsv", ["Pinyin\tCharacters", "bei jing\t北京", "yin hang\t引航"])
    write("c.yaml", ["language: zh", "models: {zh: zh}", "tasks: {pinyin: {test: pairs.tsv}}"])
    task = rescorer.evaluate("c.yaml", "out")["tasks"]["pinyin"]
    assert (task["items"], task["models"]["zh"]["metrics"]["cer"]["value"]) == (2, 50)


def test_each_paragraph_is_checked_in_its_own_language(cli):
    write("a.md", ["🙂 我们要提高工作**效律**。`效律`", "", "Take teh bus."])
    assert cli("check", "a.md", status=1).out == (
        'a.md:1:13: "律" should be "率".\na.md:3:6: "teh" should be "the".\n'
    )
    assert cli("check", "a.md", "--lang", "en", status=1).out.count("\n") == 1
    out = cli("ispell", "-a", "-d", "zh_CN", stdin="!\n^我们要提高工作效律。\n").out
    assert out.splitlines()[1].startswith("& 律 ") and " 9: 率" in out


def test_chinese_texts_that_share_a_search_do_not_affect_each_other():
    texts = ["我们要提高工作效", "律", "今天天汽很好", "", "這是繁體", "门去公园玩。", "我"]
    corrector = load_corrector(CorrectorSpec.of(language="zh"))
    assert corrector.correct_all(texts) == [corrector.correct(text) for text in texts]


@pytest.mark.parametrize("step", [1, -1])
def test_a_check_takes_each_sentence_in_its_own_language(step):
    text = " ".join(["这样可以提高工作效律。", "Please take teh bus."][::step])
    found = rescorer.check(text, doubtful=True)
    assert [text[f.end - 1] for f in found] == ["律", "h"][::step]


def test_the_suffix_r():
    assert best("wo men chu qu wanr") == "我们出去玩儿"
    assert best("ni zai nar") in ("你在那儿", "你在哪儿")


def test_the_k_best_are_k_distinct_texts():
    assert len({each.text for each in rescorer.pinyin("womenchuquwanshua" * 6, top=100)}) == 100
