"""References with alternatives and optional words, beside NIST's sclite."""

import json
import random
import re
import subprocess
import tracemalloc

import jiwer
import pytest

from rescorer_plugins.speech.measuring import sclite
from rescorer_plugins.speech.measuring.alternatives import network_of
from samples import program, write


def written(references, transcripts):
    for name, texts in (("ref.trn", references), ("hyp.trn", transcripts)):
        write(name, [f"{text} (s{n}_1)" for n, text in enumerate(texts)])


def measured(cli, *options):
    return json.loads(cli("measure", "hyp.trn", "--reference", "ref.trn", "--json", *options).out)


def generated(rng, words, length, depth=0):
    """Return a reference, and the words of one way through it."""
    parts, said = [], []
    for word in rng.choices(words, k=length):
        if (kind := rng.random()) < 0.2 and depth < 2:
            sizes = rng.choices([0, 1, 1, 2, 3], k=rng.randint(2, 3))
            branches = [generated(rng, words, size, depth + 1) for size in sizes]
            parts.append("{ " + " / ".join(text or "@" for text, _ in branches) + " }")
            said += rng.choice(branches)[1]
        elif kind > 0.9:
            parts.append(f"({word})")
            said += [word] * rng.randint(0, 1)
        else:
            parts.append(word)
            said.append(word)
    return " ".join(parts), said


def misheard(rng, words, said, rate):
    def heard(word):
        return rng.choice([[], rng.choices(words), [word, *rng.choices(words)]])

    return [each for word in said for each in (heard(word) if rng.random() < rate else [word])]


def counts_by_sclite():
    """Return each utterance's correct words, substitutions, deletions and insertions."""
    files = ["-r", "ref.trn", "trn", "-h", "hyp.trn", "trn", "-i", "spu_id"]
    command = [program("sctk"), "sclite", *files, "-D", "-o", "pra", "stdout"]
    report = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    found = re.findall(r"id: \((\S+)\)\nScores: \(#C #S #D #I\) (.*)", report)
    return {id: [*map(int, counts.split())] for id, counts in found}


def counts_of(pairs):
    kinds = ["C" if a == b else "S" if a and b else "D" if a else "I" for a, b in pairs]
    return [*map(kinds.count, "CSDI")]


@pytest.mark.parametrize(
    ("words", "rate", "metric"),
    [("a b c", 0.6, "wer"), ("a b c d e f g h i j", 0.3, "wer"), ("a b c", 0.5, "cer")],
)
def test_sclite_agrees_on_every_utterance(cli, words, rate, metric):
    rng, words = random.Random(0), words.split()
    pairs = [generated(rng, words, rng.randint(1, 15)) for _ in range(400)]
    written(
        [text for text, _ in pairs], [" ".join(misheard(rng, words, s, rate)) for _, s in pairs]
    )
    expected = counts_by_sclite()
    found = measured(cli, "--alignments", "--metric", metric)
    assert {id: counts_of(p) for id, p in found["transcripts"][0]["alignments"].items()} == expected
    correct, *errors = map(sum, zip(*expected.values(), strict=True))
    assert [*found["counts"].values()] == errors
    assert found["length"] == correct + errors[0] + errors[1]
    assert found[metric] == pytest.approx(100 * sum(errors) / found["length"])


def test_sclite_agrees_where_the_transcripts_have_alternatives_too(cli):
    rng = random.Random(3)
    written(*([generated(rng, "abcd", rng.randint(1, 8))[0] for _ in range(300)] for _ in "rh"))
    alignments = measured(cli, "--alignments", "-o", "page.html")["transcripts"][0]["alignments"]
    assert {id: counts_of(pairs) for id, pairs in alignments.items()} == counts_by_sclite()


def test_the_band_has_a_path_whatever_the_gaps_and_branches(monkeypatch):
    monkeypatch.setattr(sclite, "_CELLS", 0)
    monkeypatch.setattr(sclite, "_LEAST_MARGIN", 1)
    rng, as_pattern = random.Random(4), str.maketrans("{/}", "(|)", " @")
    for _ in range(300):
        texts = [generated(rng, "abcdef", rng.choice([0, 2, 30]))[0] for _ in "rh"]
        pairs = sclite.align_networks(*(network_of(text, str.split, "") for text in texts)).pairs
        for side, text in enumerate(texts):
            taken = "".join(pair[side] for pair in pairs if pair[side][:1] != "(")
            assert re.fullmatch(re.sub(r"\((\w)\)", r"\1?", text).translate(as_pattern), taken)


def test_sclite_agrees_on_a_long_recording_with_gaps(cli, monkeypatch):
    rng, words = random.Random(1), [f"w{n}" for n in range(200)]
    reference, said = generated(rng, words, 1_200)
    heard = misheard(rng, words, said, 0.2)
    heard[900:900], heard[200:350] = words[:2] * 75, []
    monkeypatch.setattr(sclite, "_CELLS", 0)  # The band is then at its narrowest.
    written([reference], [" ".join(heard)])
    assert [*measured(cli)["counts"].values()] == counts_by_sclite()["s0_1"][1:]


def test_memory_grows_with_the_length_of_a_recording(monkeypatch):
    monkeypatch.setattr(sclite, "_CELLS", 0)

    def peak(length):
        rng, words = random.Random(2), [f"w{n}" for n in range(1_000)]
        reference, said = generated(rng, words, length)
        network = network_of(reference, str.split, "")
        heard = network_of(" ".join(said), str.split, "")
        sclite.align_networks(network[:200], heard[:200])  # This compiles the kernel.
        tracemalloc.start()
        assert sclite.align_networks(network, heard).errors < length / 100
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(12_000) < 5 * peak(3_000)


@pytest.mark.parametrize(
    ("reference", "transcript", "errors", "length"),
    [
        ("the { colour / color } is red", "the color is red", 0, 4),
        ("the {colour/color} is red", "the collar is red", 1, 4),
        ("i { uh / um / @ } agree", "i agree", 0, 2),
        ("i (uh) agree", "i agree", 0, 3),
        ("i (uh) agree", "i do agree", 1, 3),
        ("{ gonna / going { to / ta } } go and/or @ home", "going ta go and/or @ home", 0, 6),
        ("这个 { 颜色 / 色 } 是 red", "这个色是red", 0, 5),
    ],
)
def test_what_counts(cli, reference, transcript, errors, length):
    written([reference], [transcript])
    found = measured(cli, "--metric", "wer")
    assert (sum(found["counts"].values()), found["length"]) == (errors, length)


@pytest.mark.parametrize("name", ["spoken", "whisper"])
def test_each_branch_is_normalised(cli, name):
    written(
        ["Well, (uh) { Twenty-one / a score } { um / @ } (big) { Colours. / Colors. }"],
        ["well 21 colors"],
    )
    found = measured(cli, "--normalise", name)
    assert (found["wer"], found["alignment"], found["normalisation"]) == (0, "sclite", name)


def test_only_references_with_alternatives_leave_the_fewest_edits(cli):
    """sclite would sooner match two words than save an edit."""
    reference, transcript = "a b c d e", "d e x y z"
    written([reference], [transcript])
    assert measured(cli)["wer"] == 100 * jiwer.wer(reference, transcript) == 100
    written([reference, "{ uh / @ }"], [transcript, ""])
    assert measured(cli)["wer"] == 120


def test_other_forms_of_reference_have_no_alternatives(cli):
    write("ref", ["say { a / b } (twice)"])
    write("hyp", ["say a"])
    found = json.loads(
        cli("measure", "hyp", "--reference", "ref", "--normalise", "none", "--json").out
    )
    assert (found["length"], found["alignment"]) == (7, "fewest edits")


def test_a_name_in_any_branch_is_found(cli):
    written(["ask { Smith / Smyth } now"], ["ask Smyth now"])
    write("names", ["Smith", "Smyth"])
    words = measured(cli, "--words", "names")["words"]
    assert (words["recall"], words["false_alarms"]) == (100, 0)


def test_bleu_takes_the_first_branch(cli):
    written(["{ the / a } cat (uh) sat on it"], ["the cat sat on it"])
    assert measured(cli, "--metric", "bleu")["bleu"] == pytest.approx(100)


@pytest.mark.parametrize("reference", ["the { colour / color is", "the colour / color } is"])
def test_a_brace_needs_its_partner(refused, reference):
    written([reference], ["the color is"])
    assert re.match(
        "The reference of 's0_1'.* no partner",
        refused("measure", "hyp.trn", "--reference", "ref.trn"),
    )
