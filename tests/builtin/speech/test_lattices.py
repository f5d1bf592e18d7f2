"""Lattices: their formats, and their paths, posteriors and oracles beside those of enumeration."""

import gzip
import json
import math
import random
from collections import defaultdict
from pathlib import Path

import jiwer
import numpy as np
import pytest

import rescorer
from samples import write, zipf_corpus
from speech_samples import SLF, WORDS, kaldi_binary, kaldi_compact, kaldi_plain

ON_NODES = """UTTERANCE="u1"
base=10 lmscale=10
NODES=6 LINKS=6
I=5 t=1.0 W=</s>
I=0 t=0.0 W=!NULL
I=1 t=0.2 W=the(2)
I=2 t=0.6 W=\\143ad
I=3 t=0.6 W="cat"
I=4 t=1.0 W=sat
""" + "".join(
    f"J={n} S={s} E={e} a={a / math.log(10)} l={g / math.log(10)}\n"
    for n, (s, e, a, g) in enumerate(
        [
            (0, 1, -10, -1),
            (1, 2, -20, -2),
            (1, 3, -22, -2.5),
            (2, 4, -30, -3),
            (3, 4, -30, -3),
            (4, 5, 0, 0),
        ]
    )
)
FILES = {
    "u1.slf": SLF.encode(),
    "u1.lat.gz": gzip.compress(SLF.replace("\n", "\r\n").encode("utf-8-sig")),
    "nodes.slf": ON_NODES.encode(),
    "ids.txt": kaldi_compact().encode(),
    "spelled.txt": kaldi_compact(WORDS.split()[::2].__getitem__).encode(),
    "plain.txt": kaldi_plain().encode(),
    "lat.1.gz": gzip.compress(kaldi_binary()),
}


@pytest.fixture(autouse=True)
def _files(en):
    Path("words.txt").write_text(WORDS)
    for name, content in FILES.items():
        Path(name).write_bytes(content)


def decoded(cli, *arguments):
    return [*map(json.loads, cli("decode", *arguments).out.splitlines())]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_lattice(cli, name):
    [record] = decoded(cli, name)
    found = [
        (c["text"], c["scores"]["acoustic"], c["scores"]["graph"]) for c in record["candidates"]
    ]
    assert record["id"] == "u1"
    assert found == [
        pytest.approx(("the cad sat", -60, -6)),
        pytest.approx(("the cat sat", -62, -6.5)),
    ]
    times = [(word["start"], word["end"]) for word in record["candidates"][0]["words"]]
    assert times == [(0, 0.2), (0.2, 0.6), (0.6, 1)]
    assert decoded(cli, name, "-m", "en")[0]["candidates"][0]["text"] == "the cat sat"


def test_the_consensus_adds_up_paths_that_each_lose(cli):
    Path("u1.slf").write_text(SLF.replace("l=-2.5", "l=-2"))
    assert decoded(cli, "u1.slf")[0]["candidates"][0]["text"] == "the cad sat"
    [record] = decoded(cli, "u1.slf", "--consensus")
    cat = 1 - 1 / (1 + math.exp(-0.2) + math.exp(-0.3))
    assert record["confusion_network"][1] == pytest.approx({"cat": cat, "cad": 1 - cat}, abs=1e-3)
    [best] = record["candidates"]
    assert best["text"] == "the cat sat" and 0.6 < best["words"][1]["end"] < 0.65


def random_lattice(rng, words):
    arcs = [(n, n + 1) for n in range(6)] + [sorted(rng.sample(range(7), 2)) for _ in range(12)]
    arcs = [
        (s, e, rng.choice([*words, "!NULL"]), -3 * rng.random(), -rng.random()) for s, e in arcs
    ]
    lines = [f"J={n} S={s} E={e} W={w} a={a} l={g}" for n, (s, e, w, a, g) in enumerate(arcs)]
    write("r.slf", [f"N=7 L={len(arcs)}", *lines])

    def paths(node):
        if node == 6:
            yield [], 0, 0
        for start, end, word, acoustic, graph in arcs:
            for rest, a, g in paths(end) if start == node else ():
                yield [word] * (word != "!NULL") + rest, acoustic + a, graph + g

    return [(" ".join(text), acoustic, graph) for text, acoustic, graph in paths(0)]


@pytest.mark.parametrize("order", [1, 2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_lists_oracles_and_networks_beside_all_the_paths(cli, order, seed):
    model = rescorer.train(zipf_corpus(300, words=4), order=order)
    model.save("m.rlm")
    paths, totals = random_lattice(random.Random(seed), ["w1", "w2", "w3"]), defaultdict(list)
    for text, acoustic, graph in paths:
        totals[text].append(acoustic + (graph + model.score([text])[0]) / 2)
    write("text", ["r w1 w3 w3 w2"])
    options = "r.slf", "-m", "m.rlm", "--beam", 300, "--reference", "text"
    [record] = decoded(cli, *options, "-k", 15)
    best = sorted(map(max, totals.values()), reverse=True)[:15]
    assert [c["total"] for c in record["candidates"]] == pytest.approx(best, abs=1e-4)
    least = min(jiwer.wer("w1 w3 w3 w2", text) for text in totals)
    assert record["oracle"] in totals and jiwer.wer("w1 w3 w3 w2", record["oracle"]) == least
    assert json.loads(cli("decode", *options, "--json", "-o", "o").out)["oracle"] == 100 * least
    slots = decoded(cli, *options, "--consensus")[0]["confusion_network"]
    assert all(sum(slot.values()) == pytest.approx(1, abs=0.02) for slot in slots)
    words = record["candidates"][0]["words"]
    assert all(word["start"] is None and 0 < word["confidence"] < 1 for word in words)


def test_a_real_lattice_of_pocketsphinx(cli, speak, pocketsphinx):
    recogniser = pocketsphinx.Decoder(loglevel="FATAL")
    recogniser.start_utt()
    recogniser.process_raw(speak("the train leaves in the morning").tobytes(), full_utt=True)
    recogniser.end_utt()
    own = [s for s in recogniser.seg() if s.word[0] not in "<["]
    recogniser.get_lattice().write_htk("s.slf")
    best = decoded(cli, "s.slf")[0]["candidates"][0]
    assert best["text"] == recogniser.hyp().hypstr == "the train leaves in the morning"
    starts = [word["start"] for word in best["words"]]
    assert starts == pytest.approx(np.array([s.start_frame for s in own]) / 100, abs=0.05)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SLF.rpartition("J=5")[0], "5 links, and its header says 6"),
        (SLF.replace("a=-22", "a=nan"), "bad, line 11: a= is 'nan'"),
        (SLF.replace("S=3 E=4", "S=3 E=1"), "cycle"),
        (SLF.replace("N=5", "end=9 N=5"), "no path"),
        (kaldi_compact().replace("4\n\n", "4\nu2\n"), "line 9: 'u2' is not an arc"),
        (kaldi_compact(lambda word: word + 3), "the word id 5 is not in"),
        (kaldi_binary()[:-9], "bad, u1: the entry is cut off"),
        ("the cat\n", "no CTC output"),
    ],
)
def test_a_bad_lattice_is_named(refused, content, message):
    Path("bad").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert message in refused("decode", "bad")


def test_word_ids_need_their_table(cli, refused):
    Path("words.txt").rename("symbols")
    assert "Give their words.txt with --labels" in refused("decode", "ids.txt")
    arguments = "decode", "--labels", "symbols", "--output-format", "text"
    assert cli(*arguments, stdin=kaldi_binary()).out == "the cad sat\n"


def chain_of(words):
    nodes = [f"I={n} t={n / 10}" for n in range(len(words) + 1)]
    arcs = [
        f"J={n}{k} S={n} E={n + 1} W={word} a=-1 l={-1 - k}"
        for n, rivals in enumerate(words)
        for k, word in enumerate(rivals.split("/"))
    ]
    return [f"N={len(nodes)} L={len(arcs)}", *nodes, *arcs]


def test_a_very_long_lattice_has_words_and_confidences(en):
    write("long.slf", chain_of(["the", "cat/cad"] * 4_000))
    words = rescorer.decode("long.slf", k=1)[0][0].words
    assert [word["word"] for word in words] == ["the", "cat"] * 4_000
    assert words[1]["confidence"] == pytest.approx(1 / (1 + math.exp(-1)), abs=0.01)


def test_the_oracle_of_chinese_words_needs_no_spaces_in_the_reference(cli, en):
    write("u1.slf", chain_of(["我闷/我们", "再/在", "背景/北京"]))
    write("ref", ["u1 我们在北京"])
    result = json.loads(cli("decode", "u1.slf", "--reference", "ref", "--lang", "en").out)
    assert result["oracle"] == "我们 在 北京"


def test_each_lattice_of_a_run_has_its_own_scales(cli, en):
    write("a.slf", ["N=2 L=1", "I=0", "I=1", "J=0 S=0 E=1 W=!NULL a=-1"])
    Path("b.slf").write_text(SLF)
    Path("c.slf").write_text(SLF.replace("lmscale=10", "lmscale=1").replace("a=-20", "a=-23"))
    Path("d.slf").write_text(SLF.replace("a=-20", "a=-23"))
    files = ["a.slf", "b.slf", "c.slf", "d.slf"]
    together = decoded(cli, *files)
    assert together == [decoded(cli, name)[0] for name in files]
    assert [each["candidates"][0]["text"][4:7] for each in together] == ["", "cad", "cat", "cad"]


@pytest.mark.parametrize("word", ["<unk>", "silk", "c++", "#metoo", "<"])
def test_words_that_resemble_marks_stay(cli, en, word):
    write("u.slf", chain_of(["the", word]))
    assert decoded(cli, "u.slf")[0]["candidates"][0]["text"] == f"the {word}"


@pytest.mark.parametrize(
    "mark",
    [
        *("SENT-START", "SENT-END", "sil", "SIL", "sp", "<sil>(2)", "silB", "silE", "SP"),
        *("<v-noise>", "{NOISE}", "<LAUGH>", "<COUGH>", "++UM++", "#nonterm:end", "#nonterm_bos"),
    ],
)
def test_marks_of_silence_and_noise_are_no_words(cli, en, mark):
    write("u.slf", chain_of([mark, "the", "cat", mark]))
    assert decoded(cli, "u.slf")[0]["candidates"][0]["text"] == "the cat"


def test_noise_pays_the_penalty_of_a_word(cli, en):
    write("u.slf", ["wdpenalty=-5", *chain_of(["the", "cat/[noise]"])])
    assert decoded(cli, "u.slf")[0]["candidates"][0]["text"] == "the cat"


def test_a_header_past_the_limit_is_refused_before_any_link(refused):
    write("u.slf", ["N=9 L=2100000", "this line is never read"])
    assert "u.slf, line 1: the lattice has over 2,000,000 arcs" in refused("decode", "u.slf")


def test_a_very_long_lattice_loses_only_its_oracle(cli, en):
    write("u.slf", chain_of(words := ["the", "cat"] * 5_100))
    write("text", [" ".join(["u", *words])])
    [record] = decoded(cli, "u.slf", "--reference", "text", "-k", 1)
    assert record["candidates"][0]["text"] == record["reference"] and "oracle" not in record


def test_a_dead_end_of_kaldi_is_read(cli, en):
    Path("u.txt").write_text(kaldi_compact().replace("\n4\n", "\n2 Infinity,Infinity,\n4\n"))
    assert decoded(cli, "u.txt") == decoded(cli, "ids.txt")


def test_the_frames_of_a_chain_model_are_as_long_as_its_folder_says(cli, en):
    write("frame_subsampling_factor", ["3"])
    assert decoded(cli, "ids.txt")[0]["seconds"] == 3


def test_the_default_model_leaves_a_lattice_of_another_language_alone(cli, en):
    lines = chain_of(["wir/we", "fahren/foreign", "morgen/morning", "früh/free"])
    write("u.slf", [line.replace("a=-1 l=", "a=") for line in lines])
    assert decoded(cli, "u.slf")[0]["candidates"][0]["text"] == "wir fahren morgen früh"
