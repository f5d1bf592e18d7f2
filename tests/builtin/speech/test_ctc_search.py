"""The prefix beam search, against sums over every alignment."""

import itertools
import tracemalloc
from collections import defaultdict

import numpy as np
import pytest

import rescorer
from rescorer.text.spacing import joined
from rescorer_plugins.speech.ctc.beam_search import prefix_search
from samples import EXAMPLES
from speech_samples import LETTERS, frames_of, said
from table_forms import FORMS, in_form

CORPUS = ["a b ab", "ab ab b", "ba a", "b b a", "aab a"]


def by_every_alignment(frames, texts):
    sums = defaultdict(float)
    for path in itertools.product(range(len(texts)), repeat=len(frames)):
        text = joined("".join(texts[n] for n, _ in itertools.groupby(path)).split())
        sums[text] += np.exp(frames[np.arange(len(frames)), path].sum())
    return {text: np.log(total) for text, total in sums.items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("labels", "texts", "corpus", "tokenizer"),
    [
        (["<pad>", "|", "A", "B"], ["", " ", "a", "b"], CORPUS, "words"),
        (["▁a", "b", "▁ab", "▁", "<blk>"], [" a", "b", " ab", " ", ""], CORPUS, "whitespace"),
        (["[PAD]", "a", "##b", "b"], ["", " a", "b", " b"], CORPUS, "words"),
        (["", " ", "a", "b"], ["", " ", "a", "b"], CORPUS, "characters"),
        (["<blank>", "天", "气", "天天"], ["", "天", "气", "天天"], ["天 气", "天 天"], "words"),
    ],
    ids=["letters", "sentencepiece", "wordpiece", "a model of characters", "chinese"],
)
def test_a_wide_beam_sums_over_every_alignment(seed, labels, texts, corpus, tokenizer):
    model = rescorer.train(corpus, tokenizer=tokenizer)
    frames = np.log(np.random.default_rng(seed).dirichlet(np.ones(len(labels)), 5))
    expected = by_every_alignment(frames, texts)
    decoder = rescorer.Decoder(labels, model, beam=5_000)
    found = decoder.decode(frames, k=5_000)
    assert {c.text: c.scores["acoustic"] for c in found} == pytest.approx(expected, abs=1e-4)
    # The search by itself, with no longer list for the ranker to choose from, finds the best too.
    assert decoder.decode(frames, k=1)[0].text == found[0].text


@pytest.fixture(scope="module")
def pets():
    return rescorer.train(["the cat sat", "the cat ran", "a dog sat", "the bad dog ran"] * 3)


@pytest.mark.parametrize("form", ["hashed", "compact", "kenlm-probing"])
def test_the_model_overrules_a_doubtful_letter(pets, form):
    assert form in FORMS
    frames, model = said("the ca* sa*"), in_form(form, pets)
    assert rescorer.decode(frames, LETTERS, model)[0].text == "the cat sat"
    alone = rescorer.decode(frames, LETTERS, model, weights={"lm": 0, "score:spelling": 0})
    assert alone[0].text == "the cad sad"


def test_a_model_of_subwords_drives_the_search():
    pytest.importorskip("sentencepiece", reason="the extra subword is not installed")
    lines = (EXAMPLES / "everyday.txt").read_text().lower().splitlines()
    model = rescorer.train([*lines, *["the cat sat"] * 9], tokenizer="subword:size=120")
    assert rescorer.decode(said("the ca* sa* "), LETTERS, model, k=1)[0].text == "the cat sat"


def test_chinese_words_are_found_without_spaces():
    model = rescorer.train(["今天 天气 很 好", "汽车 很 快"] * 3, tokenizer="whitespace")
    labels = ["<blank>", *"今天气汽很好车快"]
    frames = frames_of([*"今天天", {"汽": 0.7, "气": 0.3}, *"很好"], labels)
    [best] = rescorer.decode(frames, labels, model, k=1)
    assert best.text == "今天天气很好" and [word["word"] for word in best.words] == [*best.text]


def test_a_clear_word_that_the_model_lacks_is_kept(en):
    [best] = rescorer.decode(said("the zorvik sat"), LETTERS, k=1)
    assert best.text == "the zorvik sat" and best.features["oov:en"] == 1


@pytest.mark.parametrize("name", ["Zorvit", "big zorvit", "zorvit sat"])
def test_listed_names_and_phrases_are_boosted(en, name):
    frames = frames_of([*"A|BIG|ZORVI", {"D": 0.99, "T": 0.01}, *"|SAT"])
    assert rescorer.decode(frames, LETTERS, k=1)[0].text == "a big zorvid sat"
    [best] = rescorer.decode(frames, LETTERS, words=["big dog", name, "zorvits", "orvit"], k=1)
    assert name in best.text and best.text.lower() == "a big zorvit sat"
    assert best.scores["boost"] == len(name.replace(" ", "")) - 2


def test_words_have_their_times_and_doubt_lowers_confidence(pets):
    words = rescorer.decode(said("the ca* sat"), LETTERS, pets, frame_seconds=0.04)[0].words
    assert [(w["word"], w["start"], w["end"]) for w in words] == [
        ("the", 0.0, 0.2),
        ("cat", 0.32, 0.52),
        ("sat", 0.64, 0.84),
    ]
    assert 0 < words[1]["confidence"] < 0.8 < words[0]["confidence"] < 1


def test_pieces_of_any_size_give_the_result_of_the_whole(pets, monkeypatch):
    monkeypatch.setattr(prefix_search, "HORIZON", 50)
    frames = said("the ca* sa* a dog ran " * 12, noise=2.5)
    decoder = rescorer.Decoder(LETTERS, pets, beam=20)
    whole = decoder.decode(frames)
    assert whole[0].text.count("the cat sat") >= 6 and len(whole[0].words) == len(
        whole[0].text.split()
    )
    for size in (1, 37):
        stream = decoder.stream()
        assert stream.text == ""
        for start in range(0, len(frames), size):
            stream.feed(frames[start : start + size])
            assert start != 37 * 2 or stream.text.startswith("the cat sat")
        assert [(c.text, c.words) for c in stream.finish()] == [(c.text, c.words) for c in whole]


def test_a_long_stream_keeps_little_but_its_transcript(pets):
    stream, piece = rescorer.Decoder(LETTERS, pets).stream(), said("the ca* sa* " * 50, noise=2)
    held = []
    tracemalloc.start()
    for _ in range(40):
        stream.feed(piece)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[9] < 30 * len(piece) * 30  # A label takes 24 bytes.
    assert len(stream.text.split()) == pytest.approx(40 * 150, rel=0.02)


@pytest.mark.parametrize("form", ["{}", "▁{}", "{}@@", "##{}"])
def test_a_chinese_name_wins_a_near_tie_whatever_marks_the_labels_have(form):
    model = rescorer.train(["我 找 他"], tokenizer="words")
    labels = ["<pad>", "▁", *(form.format(each) for each in "我找章张小玮伟ab")]
    odds = [{"我": 1}, {"找": 1}, {"张": 0.55, "章": 0.45}, {"小": 1}, {"伟": 0.55, "玮": 0.45}]
    choices = [{form.format(label): p for label, p in each.items()} for each in odds]
    for frames in (choices, [each for choice in choices for each in (choice, "▁")]):
        [best] = rescorer.decode(frames_of(frames, labels), labels, model, words=["章小玮"], k=1)
        assert best.text == "我找章小玮"


@pytest.mark.parametrize("heard", ["team viewer", "teamviewer"])
def test_names_are_boosted_as_spoken_and_written_as_listed(en, heard):
    near_tie = [*f"{heard}|in|q|fo".upper().replace(" ", "|"), {"<pad>": 0.7, "U": 0.3}, "R"]
    options = {"words": ["TeamViewer", "Q4"], "frame_seconds": 0.02}
    best = rescorer.decode(frames_of(near_tie), LETTERS, **options)[0]
    assert best.text == "TeamViewer in Q4" == " ".join(word["word"] for word in best.words)
    assert best.words[2]["end"] - best.words[2]["start"] == pytest.approx(0.22)


def pieces_and_model(coding):
    """Return the labels of a network of subwords, and an ARPA file that has only their codes."""
    labels = ["▁the", "▁ca", "t", "d", "▁sa", "▁a", "▁do", "g"]
    lines = ["▁the ▁ca t ▁sa t", "▁a ▁do g ▁sa t", "▁a ▁ca t"] * 3
    coded = [" ".join(coding(labels.index(p), p) for p in line.split()) for line in lines]
    rescorer.train(coded, tokenizer="whitespace").save("pieces.arpa")
    return ["<blank>", *labels], "pieces.arpa"


@pytest.mark.parametrize(
    "coding", [lambda n, piece: piece, lambda n, piece: chr(100 + n)], ids=["plain", "nemo"]
)
def test_a_model_of_pieces_is_recognised_from_its_vocabulary(coding):
    labels, model = pieces_and_model(coding)
    doubt = {"d": 0.6, "t": 0.4}
    frames = np.roll(frames_of(["▁the", "▁ca", doubt, "▁sa", doubt], labels), -1, axis=1)
    best = rescorer.decode(frames, labels[1:], model)[0]
    assert (best.text, best.features["oov:pieces"]) == ("the cat sat", 0)


@pytest.mark.parametrize(
    "line", ["▁the ▁ca t ▁sa t", "the ca@@ t sa@@ t", "the ca ##t sa ##t", "t h e | c a t | s a t"]
)
def test_such_a_model_also_ranks_plain_text(line):
    model = rescorer.train([line] * 3, tokenizer="whitespace")
    [item] = rescorer.rescore([{"candidates": ["The cat sat."]}], model)
    assert item.candidates[0].features["lm:model"] == pytest.approx(model.score([line])[0])
