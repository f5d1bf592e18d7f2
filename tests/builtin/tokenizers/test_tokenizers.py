import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer import testing
from rescorer.plugins.registry import registry
from samples import EXAMPLES, write

TRICKY = "aZ19 '’ʼ.,-_<>/s\t\néΣİß今の\u0301\u00ad\u200d\u00a0🙂"
BUILT_IN = [
    "whitespace",
    "whitespace:lowercase=true",
    "words",
    "words:lowercase=false,punctuation=true",
    "characters",
    "characters:lowercase=true,punctuation=false",
    "jieba",
    "jieba:punctuation=false",
]


def tokenizer(name):
    return registry().create("tokenizer", name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Well,  I can’t—go!", "well i can't go"),
        ("'Tis the dogs' well-known bone", "tis the dogs well known bone"),
        ("Cafe\u0301 CAFÉ", "café café"),
        ("3.14, 1,000 and B52.", "3.14 1,000 and b52"),
        ("co\u00adoperate", "cooperate"),
        ("हिन्दी Привет", "हिन्दी привет"),
        ("今天GPU", "今 天 gpu"),
        ("<s> a <UNK> </s>", "<s> a <unk> </s>"),
    ],
)
def test_words(text, expected):
    assert [token.text for token in tokenizer("words").tokenize(text)] == expected.split()


def test_offsets_are_code_points_of_the_original():
    assert tokenizer("words").tokenize("🙂 Cafe\u0301!") == [("café", 2, 7)]
    assert tokenizer("whitespace").tokenize(" A\u00a0b,\tc") == [("A\u00a0b,", 1, 5), ("c", 6, 7)]


@pytest.mark.parametrize("name", BUILT_IN)
@settings(max_examples=300)
@given(text=st.text(TRICKY, max_size=12) | st.text("aZ19 '.,-", max_size=12) | st.text())
def test_the_fast_form_has_the_same_tokens(name, text):
    [spaced] = tokenizer(name).spaced([text])
    assert tokenizer(name).spaced([text]) == [spaced]
    assert spaced.encode().split() == [t.text.encode() for t in tokenizer(name).tokenize(text)]


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_keeps_the_contract(name):
    testing.check_tokenizer(name)


@pytest.mark.parametrize(
    ("name", "text", "expected", "joined"),
    [
        (
            "words:lowercase=false,punctuation=true",
            "Oh, (I) can’t!",
            "Oh , ( I ) can't !",
            "Oh, (I) can't!",
        ),
        ("whitespace:lowercase=true", "Oh,  NO", "oh, no", "oh, no"),
        ("characters", " A  e\u0301! ", "A ▁ é !", "A é!"),
        ("characters", "今天 用 GPU。", "今 天 用 G P U 。", "今天用GPU。"),
        ("characters:lowercase=true,punctuation=false", "A, - b!", "a ▁ b", "a b"),
        (
            "jieba",
            "他来到了北京，用 GPU。",
            "他 来到 了 北京 ， 用 gpu 。",
            "他来到了北京，用gpu。",
        ),
        ("jieba:punctuation=false", "你好，<unk>！", "你好 <unk>", "你好<unk>"),
    ],
)
def test_splitting_and_joining(name, text, expected, joined):
    tokens = [token.text for token in tokenizer(name).tokenize(text)]
    assert (tokens, tokenizer(name).join(tokens)) == (expected.split(), joined)


def test_jieba_is_silent_and_leaves_its_globals_alone(tmp_path):
    write("words.txt", ["天下雨 99999", "今天 0"])
    program = (
        "import rescorer\n"
        "model = rescorer.train(['今天下雨'], smoothing='mle', tokenizer='jieba:words.txt')\n"
        "import jieba\n"
        "assert not jieba.dt.initialized and not jieba.finalseg.Force_Split_Words\n"
        "assert model.words()[3:] == ['今', '天下雨']"
    )
    # With no compiled files to find, jieba's source is compiled and gives its own warnings.
    command = [sys.executable, "-W", "error", "-X", f"pycache_prefix={tmp_path}", "-c", program]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize(
    "entry", ["云计算", "云计算 5 n", "\ufeff云计算\t50\r", "云计算,50,n", "云计算 n"]
)
def test_a_jieba_dictionary_is_stored_in_the_model(cli, entry):
    options = ["--tokenizer", "jieba:dictionary=" + write("words.txt", [entry, ""])]
    cli("train", "-o", "m.rlm", *options, stdin="他是云计算专家")
    Path("words.txt").unlink()
    assert [token.text for token in rescorer.load("m.rlm").explain("云计算")] == ["云计算", "</s>"]
    assert len(tokenizer("jieba").tokenize("云计算")) == 2


def test_a_wrong_line_of_a_jieba_dictionary_is_named(refused):
    options = ["--tokenizer", "jieba:" + write("words.txt", ["云计算", "云计算 5 n 7"])]
    assert refused("train", "-o", "m.rlm", *options, stdin="云").startswith("words.txt, line 2")


@pytest.fixture
def sentencepiece():
    return pytest.importorskip("sentencepiece", reason="the extra subword is not installed")


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
def test_subword_pieces_are_learned_and_stored(cli, sentencepiece, algorithm):
    testing.check_tokenizer(spec := f"subword:size=200,algorithm={algorithm},lowercase=true")
    text = (EXAMPLES / "sentences.txt").read_text()
    for name in ("a.rlm", "b.rlm"):
        cli("train", "-o", name, "--tokenizer", spec, stdin=text)
    assert Path("a.rlm").read_bytes() == Path("b.rlm").read_bytes()
    model = rescorer.load("a.rlm")
    tokens = model.explain("The Kettles", eos=False)
    assert len(model.words()) < 210 and len(tokens) > 2 and not any(t.unknown for t in tokens)
    assert model.tokenizer.join([token.text for token in tokens]) == "the kettles"
    cli("train", "-o", "c.rlm", "--tokenizer", "a.rlm", stdin="other text")
    cli("mix", "a.rlm", "c.rlm", "-o", "d.rlm")


def test_subword_from_its_own_file(refused, sentencepiece):
    options = {"vocab_size": 100, "minloglevel": 2, "model_prefix": "pieces"}
    sentencepiece.SentencePieceTrainer.train(input=str(EXAMPLES / "sentences.txt"), **options)
    model = rescorer.train(["the kettle"], tokenizer="subword:file=pieces.model")
    expected = sentencepiece.SentencePieceProcessor("pieces.model").encode_as_pieces("a guest")
    assert [token.text for token in model.explain("a guest", eos=False)] == expected
    command = ["train", "-o", "m.rlm", "--tokenizer"]
    assert "not a SentencePiece model" in refused(*command, "subword:file=pieces.vocab", stdin="a")
    assert "larger subword:size" in refused(*command, "subword:5", stdin="many letters")
    assert "no text to learn from" in refused("score", "--tokenizer", "subword")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("distilbert/distilgpt2", "Hello Ġk ett les"),
        ("distilbert/distilbert-base-uncased", "hello kettle ##s"),
    ],
)
def test_a_hugging_face_tokenizer_is_stored_in_the_model(refused, name, expected):
    tokenizers = pytest.importorskip("tokenizers", reason="the extra subword is not installed")
    testing.check_tokenizer(f"hf:{name}")
    Path("folder").mkdir()
    tokenizers.Tokenizer.from_pretrained(name).save("folder/tokenizer.json")
    rescorer.train(["Hello kettles\n"], tokenizer="hf:folder").save("m.rlm")
    Path("folder/tokenizer.json").unlink()
    model = rescorer.load("m.rlm")
    assert [token.text for token in model.explain("Hello kettles", eos=False)] == expected.split()
    assert model.generate(temperature=0).lower() == "hello kettles"
    assert "tokenizer.json" in refused("score", "--tokenizer", "hf:folder")
    assert "needs its source" in refused("score", "--tokenizer", "hf")


@pytest.mark.parametrize("name", ["characters", "subword:size=100", "words", "jieba"])
def test_markers_around_a_line_change_nothing(sentencepiece, name):
    lines = (EXAMPLES / "sentences.txt").read_text().splitlines()
    marked = [f"<s> {line} </s>" for line in lines]
    model = rescorer.train(marked, tokenizer=name)
    assert model.perplexity(marked) == model.perplexity(lines)
    assert [token.text for token in model.explain("a <unk> a") if token.unknown] == ["<unk>"]


@pytest.mark.parametrize("language", ["tr", "az-Latn"])
def test_turkic_capitals(language):
    rescorer.train(["İzmir çok güzel", "ILIK"], language=language).save("tr.rlm")
    tokens = rescorer.load("tr.rlm").explain("izmir ılık İZMİR ilik", eos=False)
    assert [token.unknown for token in tokens] == [False, False, False, True]
