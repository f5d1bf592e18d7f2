"""CTC output and its labels give the same transcript in every form that people keep them in."""

import json
import pickle
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
import safetensors.numpy

import rescorer
from rescorer import RescorerError
from samples import write
from speech_samples import LETTERS, frames_of, said

FRAMES, OTHER = said("the ca* sat"), said("a dog")
VOCABULARY = {label: number for number, label in enumerate(LETTERS)}


@pytest.fixture(autouse=True)
def _files(en):
    Path("vocab.json").write_text(json.dumps(VOCABULARY))
    np.save("u1.npy", FRAMES)


def texts(cli, *arguments, **options):
    return cli("decode", *arguments, "--output-format", "kaldi", **options).out.splitlines()


def padded():
    return np.stack([FRAMES, np.pad(OTHER, [(0, len(FRAMES) - len(OTHER)), (0, 0)])])


def test_every_kind_of_file(cli):
    both, expected = {"u1": FRAMES, "u2": OTHER}, ["u1 the cat sat", "u2 a dog"]
    np.savez_compressed("all.npz", **{id: each.astype(np.float16) for id, each in both.items()})
    safetensors.numpy.save_file(both, "all.safetensors")
    Path("all.json").write_text(
        json.dumps({id: each.tolist() for id, each in both.items()}, indent=1)
    )
    Path("folder").mkdir()
    np.save("folder/u1.npy", FRAMES)
    Path("folder/u2.json").write_text(json.dumps(OTHER.tolist()), "utf-8-sig")
    Path("folder/vocab.json").write_text(json.dumps(VOCABULARY))
    for path in ("all.npz", "all.safetensors", "all.json", "folder"):
        assert texts(cli, path) == expected
    np.savez("b.npz", logits=padded(), lengths=[len(FRAMES), 4])
    assert texts(cli, "b.npz") == ["b-0 the cat sat", "b-1 a"]
    assert texts(cli, "--labels", ".", stdin=Path("u1.npy").read_bytes()) == ["stdin the cat sat"]


def test_every_kind_of_array():
    for one in (FRAMES, FRAMES.tolist(), np.exp(FRAMES), FRAMES + 20, np.asfortranarray(FRAMES)):
        assert rescorer.decode(one, LETTERS)[0].text == "the cat sat"
    for several in (padded(), [FRAMES, OTHER], {"a": FRAMES, "b": OTHER}, iter([FRAMES, OTHER])):
        assert [each[0].text for each in rescorer.decode(several, VOCABULARY)] == [
            "the cat sat",
            "a dog",
        ]
    lists = rescorer.decode(padded(), "vocab.json", lengths=[6, 0])
    assert [each[0].text for each in lists] == ["the", ""] and rescorer.decode([], LETTERS) == []


def test_torch_tensors():
    torch = pytest.importorskip("torch", reason="the extra neural is not installed")
    from safetensors.torch import save_file

    batch = torch.tensor(padded(), requires_grad=True).bfloat16()
    lists = rescorer.decode(batch, LETTERS, lengths=torch.tensor([len(FRAMES), len(OTHER)]))
    assert [each[0].text for each in lists] == ["the cat sat", "a dog"]
    assert len(rescorer.decode([*batch], LETTERS)) == 2
    save_file({"u": batch[0].detach()}, "half.safetensors")
    assert rescorer.decode("half.safetensors")[0][0].text == "the cat sat"
    torch.save(batch, "batch.pt")
    with pytest.raises(RescorerError, match="pickle"):
        rescorer.decode("batch.pt")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", "\r\n".join(LETTERS) + "\r\n\r\n"),
        ("l.txt", "\n".join(["<blank>", " ", *map(str.lower, LETTERS[2:])])),
        ("l.txt", "\n".join(["_", "<space>", *LETTERS[2:]])),
        ("l.txt", "\n".join(LETTERS[1:])),
        (
            "l.txt",
            "".join(f"{label} {n}\n" for label, n in [*VOCABULARY.items(), ("#0", 29)][::-1]),
        ),
        *(
            ("l.txt", header + "".join(form.format(*row) for row in VOCABULARY.items()))
            for form in ("{1} {0}\n", "{1}\t{0}\n", "{0},{1}\n", '"{0}";{1}\r\n')
            for header in ("", "label,id\n")
        ),
        ("l.json", json.dumps({label: str(n) for label, n in VOCABULARY.items()})),
        ("l.json", json.dumps([*LETTERS, "<s>", "</s>"])),
        ("l.json", json.dumps(dict(enumerate(LETTERS)))),
        ("l.json", json.dumps({"model": {"vocab": VOCABULARY}, "added_tokens": []})),
    ],
)
def test_every_kind_of_labels(cli, name, text):
    Path(name).write_bytes(text.encode())
    assert texts(cli, "u1.npy", "--labels", name) == ["u1 the cat sat"]


def test_a_blank_without_a_label_may_be_last():
    assert rescorer.decode(np.roll(FRAMES, -1, axis=1), LETTERS[1:])[0].text == "the cat sat"


@pytest.mark.parametrize("text", ["a", "a-b", "a well-known e-mail that we all know"])
@pytest.mark.parametrize(
    ("blank", "others"),
    [("<s>", "</s> <unk>"), ("<unk>", ""), ("_", "<unk>"), ("_", "<s> *"), ("<pad>", "_")],
)
def test_the_frames_choose_among_the_possible_blanks(text, blank, others):
    labels = [blank, *others.split(), " ", *ascii_lowercase, "-"]
    frames = frames_of(text, labels)
    for order in (slice(None), slice(None, None, -1)):
        assert rescorer.decode(frames[:, order], labels[order], "none")[0].text == text


@pytest.mark.parametrize("special", ["<unk>", "<pad>"])
def test_a_few_frames_show_a_blank_amid_the_labels(special):
    labels = ["_", " ", special, *ascii_lowercase]
    frames = np.roll(frames_of("a cat", labels), -3, axis=1)
    frames, labels = np.roll(frames, 1, axis=0), [*labels[3:], *labels[:3]]
    assert rescorer.decode(frames, labels)[0].text == "a cat"


def test_a_hyphen_is_not_taken_for_an_unknown_blank():
    labels = ["0", " ", *ascii_lowercase, "-"]
    with pytest.raises(RescorerError, match="--blank 0"):
        rescorer.decode(frames_of("a well-known e-mail", labels), labels)


@pytest.mark.parametrize(
    ("text", "corpus"),
    [
        ("ISPANAK İZMİR", None),
        ("ISPANAK İZMİR", "ıspanak izmir kar"),
        ("ıspanak izmir", "ISPANAK İZMİR"),
        ("ΟΔΟΣ ΕΝΑΣ", "οδος ενας δεν"),
        ("οδός σας", "ΟΔΌΣ ΣΑΣ"),
        ("die straße", "DIE STRASSE"),
    ],
)
def test_labels_keep_a_case_that_cannot_be_folded_faithfully(text, corpus):
    labels = ["<pad>", *sorted({*text})]
    model = corpus and rescorer.train([corpus] * 3, tokenizer="whitespace")
    best = rescorer.decode(frames_of(text, labels), labels, model)[0]
    assert best.text == text == " ".join(word["word"] for word in best.words)


def test_the_model_knows_a_word_with_a_final_sigma_in_capitals():
    model, labels = rescorer.train(["ενας οδος", "νεα οδος"] * 3), ["<pad>", *" ΕΝΑΣΟΔ"]
    frames = frames_of([*"ΕΝΑΣ ΟΔΟ", {"Ν": 0.9, "Σ": 0.1}], labels)
    best = rescorer.decode(frames, labels, model)[0]
    assert (best.text, best.scores["spelling"]) == ("ΕΝΑΣ ΟΔΟΣ", 0)


def test_fairseqs_dictionary():
    write("dict.ltr.txt", [f"{label} {900 - n}" for n, label in enumerate(LETTERS[1:])])
    frames = np.insert(FRAMES, [1, 1, 1], -30, axis=1)
    assert rescorer.decode(frames, "dict.ltr.txt")[0].text == "the cat sat"


def test_the_case_of_the_output():
    def decoded(frames, labels, sentence, tokenizer):
        return rescorer.decode(frames, labels, rescorer.train([sentence] * 3, tokenizer=tokenizer))[
            0
        ].text

    assert decoded(FRAMES, LETTERS, "THE CAT SAT", "whitespace") == "THE CAT SAT"
    assert decoded(FRAMES, LETTERS, "the Cat sat", "whitespace") == "the Cat sat"
    labels = ["<pad>", "▁The", "▁cat", "▁cad", "."]
    frames = frames_of(["▁The", {"▁cad": 0.6, "▁cat": 0.4}, "."], labels)
    assert decoded(frames, labels, "the cat", "words") == "The cat."


def with_value(value):
    frames = FRAMES.copy()
    frames[3, 4] = value
    return frames


@pytest.mark.parametrize(
    ("frames", "labels", "message", "cure"),
    [
        (with_value(np.nan), LETTERS, "frame 3 has NaN", None),
        (with_value(np.inf), LETTERS, "frame 3 has NaN or infinity", None),
        (FRAMES[:, :20], LETTERS, "20 scores, and l.json has 29 labels", None),
        (FRAMES.T, LETTERS, "transposing", None),
        (FRAMES[0], LETTERS, "shape (29,)", None),
        (-FRAMES, LETTERS, "Negate them", None),
        (np.exp(FRAMES) / 2, LETTERS, "--scale", ["--scale", "probabilities"]),
        (FRAMES, ["0", *LETTERS[1:]], "--blank", ["--blank", "0"]),
        (FRAMES[:, [1, 0, *range(2, 29)]], LETTERS[1:], "--blank 0", ["--blank", "1"]),
        (FRAMES, ["<pad>", "/", *LETTERS[2:]], "--word-mark '/'", ["--word-mark", "/"]),
        (FRAMES, {"fra": {}, "eng": VOCABULARY}, "several languages", ["--lang", "en"]),
        (FRAMES, {"a": 0, "b": 2}, "no label has the id 1", None),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(cli, refused, frames, labels, message, cure):
    np.save("u1.npy", frames)
    Path("l.json").write_text(json.dumps(labels))
    assert message in refused("decode", "u1.npy", "--labels", "l.json")
    assert not cure or texts(cli, "u1.npy", "--labels", "l.json", *cure) == ["u1 the cat sat"]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_no_pickle_is_loaded(refused):
    Path("a.pkl").write_bytes(pickle.dumps(Trap()))
    np.save("a.npy", np.array([Trap()]))
    np.savez("a.npz", u=np.array([Trap()]))
    assert "pickle" in refused("decode", "a.pkl")
    assert all("Python objects" in refused("decode", path) for path in ("a.npy", "a.npz"))
    assert not Path("sprung").exists()


def test_labels_and_ids_are_needed_once(refused):
    assert "also that of" in refused("decode", "u1.npy", "u1.npy")
    Path("vocab.json").unlink()
    assert "Give --labels" in refused("decode", "u1.npy")


def test_a_stream_waits_for_enough_frames_to_find_an_unlisted_blank():
    labels = ["T", *(label for label in LETTERS[1:] if label != "T")]
    frames = said("the cat sat", labels=["<pad>", *labels])
    stream = rescorer.Decoder(labels).stream()
    for frame in np.roll(frames, -1, axis=1):  # The first frame is surely the first label.
        stream.feed(frame)
        assert "the cat sat".startswith(stream.text)
    assert stream.finish()[0].text == "the cat sat"


def test_a_name_is_boosted_without_the_marks_that_the_labels_lack():
    best = rescorer.decode(said("zo* ka"), LETTERS, words=["Zót-Ka."])[0]
    assert (best.text, best.scores["boost"] > 0) == ("Zót-Ka.", True)


def test_an_absurd_weight_is_refused():
    with pytest.raises(RescorerError, match="finite weights"):
        rescorer.decode(FRAMES, LETTERS, weights={"length": 1e308})


def test_chinese_labels_get_the_chinese_model():
    pytest.importorskip("snownlp", reason="the extra zh is not installed")
    labels = ["<pad>", *"我们在再北京", "A"]
    frames = frames_of(["我", "们", {"再": 0.6, "在": 0.4}, "北", "京"], labels)
    assert rescorer.decode(frames, labels)[0].text == "我们在北京"
