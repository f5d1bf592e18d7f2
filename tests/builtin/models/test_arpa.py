import math
import random
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
import rescorer
from rescorer.ngram.words.fields import split_text
from rescorer_plugins.models.arpa.reader import parse_logs
from samples import EXAMPLES, queries, run_lmplz, zipf_corpus

ARPA = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-1\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\tred\t-0.3
-0.6\tfox\t-0.2

\\2-grams:
-0.1\t<s> red
-0.2\tred fox
-0.3\tfox </s>

\\end\\
"""
LINES = ["red fox", "fox red", "cat"]
LOG10_SCORES = [-0.6, -2.7, -2.2]


def load(text):
    Path("m.arpa").write_bytes(text.encode())
    return rescorer.load("m.arpa")


@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        ARPA.replace("\t", " "),
        ARPA.replace("ngram 1=", "ngram  1=   "),
        ARPA.replace("\n", "\r\n"),
        ARPA.replace("\n", " \n"),
        ARPA.replace("\n\n", "\n"),
        ARPA.replace("\n", "\n\n"),
        ARPA.replace("<unk>", "<UNK>"),
        ARPA.replace("-0.1", "-1E-1").replace("-99", "-inf"),
        ARPA.rstrip(),
        ARPA.replace("\n\n", "\n\f \f\n"),
        "\ufeff" + ARPA,
        "Made from a small corpus.\n\\end\\\n\n" + ARPA + "Thank you.\n",
    ],
)
def test_dialects_score_the_same(text):
    assert load(text).score(LINES) / math.log(10) == pytest.approx(LOG10_SCORES)


def test_missing_markers_are_named(caplog):
    text = ARPA.replace("-1\t<unk>\n", "").replace("-0.7\t</s>\n", "")
    model = load(text.replace("-0.3\tfox </s>\n", "").replace("=3", "=2").replace("=5", "=3"))
    assert "lacks <unk>" in caplog.text and "and </s>" in caplog.text
    assert model.score(["red fox"], eos=False)[0] == pytest.approx(-0.3 * math.log(10))
    assert model.score(["cat"], bos=False, eos=False)[0] == pytest.approx(math.log(1e-7))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARPA[: ARPA.index("-0.3\tfox <")], ", line 14: the model is cut off"),
        (ARPA.replace("2=3", "2=4"), ", line 12: the header promises 4 2-grams, and 3 follow"),
        (ARPA.replace("2=3", "3=3"), ", line 3: 'ngram 3=3' in place of `ngram 2=COUNT`"),
        (ARPA.replace("\\2-", "\\3-"), ", line 12: \\3-grams: in place of \\2-grams:"),
        (ARPA.replace("red fox", "red hen"), ", line 14: '-0.2\\tred hen' has a word that is not"),
        (ARPA.replace("red fox", "red"), ", line 14: '-0.2\\tred' is not a 2-gram entry"),
        (ARPA.replace("-0.4", "nan"), ", line 9: 'nan\\tred\\t-0.3' does not start with a log"),
        (ARPA.replace("-0.4", "0.4"), ", line 9: '0.4\\tred\\t-0.3' does not start with a log"),
        (ARPA.replace("-0.5", "-0,5"), ", line 7: '-99\\t<s>\\t-0,5' has a word too many, or"),
        (ARPA.replace("fox </s>", "red fox"), ": the 2-gram 'red fox' is listed twice"),
        ("qARPA 2 256 256\n\n" + ARPA, ": IRSTLM has quantised this model"),
        ("blmt 2     5     3\n\0", ": this is IRSTLM's binary format. Convert it to ARPA with"),
    ],
)
def test_faults_are_named(refused, text, message):
    Path("m.arpa").write_text(text)
    assert refused("info", "m.arpa").startswith("m.arpa" + message)


def test_text_that_is_all_unknown_gets_a_warning_with_the_cure(cli, tiny):
    tiny.with_tokenizer("whitespace").save("t.arpa")
    warning = cli("score", "-m", "t.arpa", stdin="RED FOX").err
    assert "Every word is unknown" in warning and "--tokenizer words" in warning
    cured = cli("score", "-m", "t.arpa", "--tokenizer", "words", stdin="RED FOX")
    assert (cured.out, cured.err) == ("-1.991431\tRED FOX\n", "")


@given(
    st.lists(st.floats(-98, 98), min_size=1), st.sampled_from(["{:.7f}", "{:g}", "{!r}", "{:e}"])
)
def test_numbers_are_parsed_as_python_does(numbers, form):
    texts = [form.format(number) for number in numbers]
    found = parse_logs(split_text(" ".join(texts) + "\n"), np.arange(len(texts)))
    assert found == pytest.approx([float(text) * math.log(10) for text in texts], rel=1e-6)


@given(st.integers(0, 10**6), queries)
def test_a_pruned_file_with_gaps_scores_by_the_back_off_formula(seed, lines):
    rng, words = random.Random(seed), ["<s>", "</s>", "<unk>", *"abc"]
    orders = [
        [g for g in product(words, repeat=n) if n == 1 or rng.random() < 0.2] for n in (1, 2, 3, 4)
    ]
    logs = {g: (-rng.randrange(1, 30) / 2, rng.randrange(-9, 3) / 4) for o in orders for g in o}
    text = "\\data\\\n" + "".join(f"ngram {n}={len(o)}\n" for n, o in enumerate(orders, 1))
    for n, ngrams in enumerate(orders, 1):
        rng.shuffle(ngrams)
        text += f"\\{n}-grams:\n"
        text += "".join(f"{logs[g][0]} {' '.join(g)} {logs[g][1]}\n" for g in ngrams)
    plain = reference.backing_off({g: (10**p, 10**b) for g, (p, b) in logs.items()})
    expected = [reference.log_probability(plain, 4, words, line) for line in lines]
    model = load(text + "\\end\\\n")
    assert model.score(lines) == pytest.approx(expected, abs=1e-3)
    model.save("again.arpa")
    assert rescorer.load("again.arpa").score(lines) == pytest.approx(expected, abs=1e-3)


def test_the_written_text():
    load(ARPA).save("out.arpa")
    written = [line.split("\t") for line in Path("out.arpa").read_text().splitlines()]
    for ours, given_line in zip(written, ARPA.splitlines(), strict=True):
        theirs = given_line.split("\t")
        if len(theirs) == 1:
            assert ours == theirs
        else:
            assert ours[1] == theirs[1]
            for found, expected in zip(ours[::2], [*theirs[::2], "0"], strict=False):
                assert float(found) == pytest.approx(float(expected), abs=2e-7)


def test_probability_zero_survives_a_round_trip():
    rescorer.train(["a b"], order=2, smoothing="mle").save("m.arpa")
    assert rescorer.load("m.arpa").score(["a b", "b a"]).tolist() == [0, -math.inf]


@pytest.mark.parametrize("order", [2, 3, 5])
def test_kenlm_reads_our_file(kenlm, order):
    lines = zipf_corpus(300, seed=1)
    model = rescorer.train(zipf_corpus(3_000), order=order, tokenizer="whitespace")
    model.save("ours.arpa")
    peer = kenlm.Model("ours.arpa")
    for bos, eos in product([True, False], repeat=2):
        expected = [peer.score(line, bos=bos, eos=eos) * math.log(10) for line in lines]
        assert model.score(lines, bos=bos, eos=eos) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("size", [4, 3_000])
def test_training_equals_lmplz(lmplz, order, size):
    corpus, lines = zipf_corpus(size), zipf_corpus(300, seed=1)
    peer = rescorer.load(run_lmplz(lmplz, corpus, "-o", order))
    model = rescorer.train(corpus, order=order, tokenizer="whitespace")
    assert model.info()["ngrams"] == peer.info()["ngrams"]
    assert model.score(lines) == pytest.approx(peer.score(lines), abs=1e-3)


@pytest.mark.parametrize("options", [[], ["--prune", 0, 1, 2]])
def test_we_read_the_file_of_lmplz(lmplz, kenlm, options):
    path, lines = run_lmplz(lmplz, zipf_corpus(3_000), "-o", 4, *options), zipf_corpus(300, seed=1)
    peer = kenlm.Model(path)
    expected = [peer.score(line) * math.log(10) for line in lines]
    assert rescorer.load(path).score(lines) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("space", "\f\v\x1c\x1f\x85\xa0\u2028\u3000")
def test_white_space_that_lmplz_keeps_inside_a_word(lmplz, kenlm, space):
    odd = [f"{space}page", f"page{space}", f"last{space}page", space]
    lines = ["the last page", "the page ends"]
    path = run_lmplz(lmplz, [*lines, *(f"the {word} ends" for word in odd)], "-o", 3)
    expected = [kenlm.Model(path).score(line) * math.log(10) for line in lines]
    rescorer.load(path).save("again.arpa")
    for model in map(rescorer.load, [path, "again.arpa"]):
        assert {*odd} < {*model.words()}
        assert model.score(lines) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("word", ["</s>", "<s>", "red"])
def test_the_first_entry_of_a_repeated_word_counts_as_in_kenlm(kenlm, caplog, word):
    model = load(ARPA.replace("=5", "=6").replace("<unk>\n", f"<unk>\n0\t{word}\t-0.9\n"))
    assert f"lists {word!r} more than once" in caplog.text
    expected = [kenlm.Model("m.arpa").score(line) * math.log(10) for line in LINES]
    assert model.score(LINES) == pytest.approx(expected)


def test_iarpa_scores_as_the_arpa_file_that_irstlm_compiles_from_it():
    """IRSTLM 6.00.05's build-lm.sh wrote these entries, and its compile-lm the expected ones."""
    model = load(
        "iARPA\n\n\\data\\\nngram 1=\t5\nngram 2=\t4\nngram 3=\t3\n\n\\1-grams:\n"
        "-1.060698\t<s>\t-0.477121\n-0.759668\ta\t-0.397940\n-0.759668\tb\t-0.397940\n"
        "-0.759668\t</s>\t-0.602060\n-0.583577 <unk>\n\\2-grams:\n"
        "-0.653213\t<s> a\t-0.477121\n-0.397940\ta b\t-0.301030\n"
        "-0.698970\ta </s>\t-0.301030\n-0.698970\tb a\t-0.301030\n\\3-grams:\n"
        "-0.176091\t<s> a b\n-0.602060\ta b a\n-0.301030\tb a </s>\n\\end\\\n"
    )
    found = [token.log_probability / math.log(10) for token in model.explain("a b a")]
    assert found == pytest.approx([-0.552543, -0.0845005, -0.414785, -0.197375], abs=1e-5)


@pytest.mark.parametrize(
    "commands",
    [
        ["convert m.arpa out.arpa"],
        ["convert m.arpa m.rlm --tokenizer words", "convert m.rlm out.arpa"],
        ["prune m.arpa --threshold 0 -o out.arpa"],
        ["mix m.arpa m.arpa -o out.arpa"],
    ],
)
def test_the_spelling_of_the_unknown_word_is_kept(cli, commands):
    text = ARPA.replace("<unk>", "<UNK>").replace("red fox", "red <UNK>").replace("fox", "a<UNK>")
    assert load(text).words() == ["<unk>", "<s>", "</s>", "red", "a<UNK>"]
    for command in commands:
        cli(*command.split())
    written = Path("out.arpa").read_text()
    assert "\t<UNK>\t" in written and "\tred <UNK>\n" in written and "<unk>" not in written


def test_the_phone_model_of_pocketsphinx_has_undefined_back_offs(pocketsphinx):
    path = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
    logs = pocketsphinx.LogMath()
    peer = pocketsphinx.NGramModel(pocketsphinx.Config(), logs, path)
    peer.write("phone.arpa", peer.str_to_type("arpa"))
    assert "\t99.999" in Path("phone.arpa").read_text()
    phones = "<s> SIL DH AH K AE T SIL </s>".split()
    trigrams = (phones[max(end - 3, 0) : end] for end in range(2, len(phones) + 1))
    expected = sum(logs.log_to_ln(peer.prob(words[::-1])) for words in trigrams)
    rescorer.load(path).save("phone.rlm")
    for model in map(rescorer.load, [path, "phone.arpa", "phone.rlm"]):
        model.verify()
        assert model.score([" ".join(phones)])[0] == pytest.approx(expected, abs=0.01)
        assert model.score(["SIL unheard"])[0] < -200


@pytest.mark.parametrize("name", ["m.arpa", "m.arpa.gz"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"backward": True, "language": "tr"},
        {"tokenizer": "characters", "smoothing": "stupid-backoff"},
        {"tokenizer": "subword:size=150"},
    ],
    ids=str,
)
def test_what_we_write_reads_back_with_its_settings(name, options):
    if "subword" in str(options):
        pytest.importorskip("sentencepiece", reason="the extra subword is not installed")
    model, texts = rescorer.train(EXAMPLES / "everyday.txt", **options), ["Put the Kettle on!", "I"]
    model.save(name)
    again = rescorer.load(name)
    assert again.settings == model.settings
    assert again.score(texts) == pytest.approx(model.score(texts), abs=1e-4)


def test_kenlm_skips_the_line_of_settings(kenlm, tiny):
    tiny.save("t.arpa")
    assert Path("t.arpa").read_text().startswith("# rescorer: {")
    score = kenlm.Model("t.arpa").score("red fox") * math.log(10)
    assert score == pytest.approx(tiny.score(["Red fox!"])[0])


def test_a_damaged_line_of_settings_is_refused(refused, tiny):
    tiny.save("t.arpa")
    Path("t.arpa").write_text(Path("t.arpa").read_text().replace('"name"', "name"))
    assert "t.arpa: the line of settings is damaged" in refused("info", "t.arpa")
