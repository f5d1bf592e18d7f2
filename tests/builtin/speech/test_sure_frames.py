"""Sure frames decode to what the labels' own decoder gives, in any script and with any marks."""

import io
import json
import random
from pathlib import Path

import numpy as np
import pytest

import rescorer
from samples import EXAMPLES
from speech_samples import LETTERS

SENTENCES = [
    "please call zorvik talnow today",
    "mañana vamos a la playa con los niños",
    "wir fahren über die straße zum fluss",
    "saya suka makan nasi goreng",
    "το νερό είναι εδώ",
    "завтра мы идём в кино",
    "मैं घर जा रहा हूँ",
    "내일 학교에 갑니다",
    "他住在山麓",
]


def sure(ids, width, blank, sureness=0.99):
    """Give each label a frame, and a blank after it. A label's only rival is the blank."""
    frames = np.full((2 * len(ids), width), 1e-9)
    frames[:, blank] = 1
    frames[::2, blank] = 1 - sureness
    frames[2 * np.arange(len(ids)), ids] = sureness
    return np.log(frames).astype(np.float32)


def decoded(pieces, labels, blank, **options):
    frames = sure([*map(labels.index, pieces)], len(labels), labels.index(blank))
    return rescorer.decode(frames, labels, k=1, **options)[0].text


@pytest.fixture(scope="module")
def transformers(en):
    return pytest.importorskip("transformers", reason="the extra neural is not installed")


def generated(seed):
    """Yield the sentences above, and everyday ones that have some invented names among them."""
    rng, lines = random.Random(seed), (EXAMPLES / "everyday.txt").read_text().lower().splitlines()
    yield from SENTENCES
    for line in rng.sample(lines, 8):
        syllables = [a + b for a in "bdfgklmnprstvz" for b in ("a", "el", "in", "or", "u")]
        names = ["".join(rng.sample(syllables, rng.randint(2, 3))) for _ in range(2)]
        yield " ".join([*line.strip(".?!").replace(",", "").split(), *names])


@pytest.mark.parametrize(
    "name",
    [
        "facebook/wav2vec2-base-960h",  # Letters.
        "nvidia/parakeet-ctc-0.6b",  # SentencePiece.
        "google-bert/bert-base-uncased",  # WordPiece.
        "openai-community/gpt2",  # Bytes.
    ],
)
def test_real_vocabularies(transformers, name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    blank = len(tokenizer) - 1 if tokenizer.pad_token is None else tokenizer.pad_token_id
    plain_list = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    decoders = [rescorer.Decoder(labels) for labels in (tokenizer, name, plain_list)]
    compared = 0
    for text in generated(0):
        ids = tokenizer(text.upper() if "wav2vec2" in name else text, add_special_tokens=False)
        if tokenizer.unk_token_id in ids.input_ids:
            continue
        frames = sure(ids.input_ids, len(tokenizer), blank)
        path = frames.argmax(axis=1) if "ctc" in name or "wav2vec2" in name else ids.input_ids
        expected, compared = tokenizer.decode(path).lower(), compared + 1
        assert [each.decode(frames, k=1)[0].text.lower() for each in decoders] == [expected] * 3
    assert compared >= 10


@pytest.mark.parametrize("text", SENTENCES)
@pytest.mark.parametrize("pad", ["[PAD]", "_", "-"])
def test_letters_of_any_script(transformers, text, pad):
    """Fine-tuning makes such a vocabulary from the letters of the transcripts."""
    labels = [*sorted({*"".join(SENTENCES[:2]), *text} - {" "}), "|", "<unk>", pad]
    Path("vocab.json").write_text(json.dumps({label: n for n, label in enumerate(labels)}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer("vocab.json", pad_token=pad)
    tokenizer.save_pretrained("network")
    frames = sure(tokenizer(text).input_ids, len(labels), tokenizer.pad_token_id)
    assert tokenizer.decode(frames.argmax(axis=1)) == text
    for source in (tokenizer, "network", labels):
        assert rescorer.decode(frames, source, k=1)[0].text == text


def test_the_bytes_that_sentencepiece_falls_back_on(en):
    library = pytest.importorskip("sentencepiece", reason="the extra subword is not installed")
    library.SentencePieceTrainer.train(
        input=EXAMPLES / "everyday.txt",
        model_writer=(model := io.BytesIO()),
        vocab_size=400,
        byte_fallback=True,
        minloglevel=2,
    )
    own = library.SentencePieceProcessor(model_proto=model.getvalue())
    decoder = rescorer.Decoder(own.id_to_piece([*range(400)]), frame_seconds=0.5)
    for text in generated(1):
        [best] = decoder.decode(sure(own.encode(text), 401, 400), k=1)
        assert best.text == own.decode(own.encode(text))
    [best] = decoder.decode(sure(own.encode("麓"), 401, 400), k=1)
    assert [(word["word"], word["end"] - word["start"]) for word in best.words] == [("麓", 2.5)]


def test_the_model_reads_characters_that_are_spelled_in_bytes():
    model = rescorer.train(["山麓 很 美"] * 3, tokenizer="whitespace")
    labels = ["<blk>", "山", "路", "很", "美", "<0xE9>", "<0xBA>", "<0x93>"]
    frames = np.exp(sure([1, 5, 6, 7, 3, 4], len(labels), 0))
    frames[2:8:2] = 1e-9
    frames[[2, 4, 6], [5, 6, 7]], frames[[2, 4, 6], [2, 0, 0]] = 0.45, 0.55
    assert rescorer.decode(frames, labels, model, k=1)[0].text == "山麓很美"


@pytest.mark.parametrize(
    ("pieces", "others", "expected", "options"),
    [
        ("t h e | c a t", "<unk> -", "the cat", {}),
        ("t h e | c a t", "blank", "the cat", {}),
        ("ε δ ώ | ν ε ρ ό", "α <pad>", "εδώ νερό", {}),
        ("the cat ##s sat", "[PAD]", "the cats sat", {"word_mark": "##"}),
        ("the cat@@ s sat", "[PAD]", "the cats sat", {"word_mark": "@@"}),
        ("the cat ##s ▁ ##sat", "<blank>", "the cats sat", {}),
        ("a <space> | <space> b", "<blank>", "a | b", {}),
        ("▁the ▁⁇▁ ▁cat", "<blank>", "the cat", {}),
        ("t h e | c a t", "Ġ <pad>", "the cat", {}),
        ("I l | Ġ n i e n", "<pad>", "Il Ġnien", {}),
    ],
)
def test_lists_of_labels(en, pieces, others, expected, options):
    labels = [*dict.fromkeys(pieces.split()), *others.split()]
    assert decoded(pieces.split(), labels, labels[-1], **options) == expected
    assert decoded(pieces.split(), labels[::-1], labels[-1], **options) == expected


def test_a_blank_that_the_frames_contradict_is_refused(en):
    with pytest.raises(rescorer.RescorerError, match="--blank 3, which is 'Ø'"):
        decoded([*"abababab"], ["<pad>", "a", "b", "Ø"], "Ø")


@pytest.mark.parametrize("words", [[], ["Quimby"]])
def test_sure_spaces_between_unknown_words_stay(en, words):
    text = SENTENCES[0]
    frames = sure([*map(LETTERS.index, text.upper().replace(" ", "|"))], len(LETTERS), 0, 1 - 1e-6)
    frames[frames.argmax(axis=1) == 1, :2] = np.log([0.01, 0.99])
    assert rescorer.decode(frames, LETTERS, words=words, k=1)[0].text == text


@pytest.mark.parametrize("size", [1, 1_000])
def test_a_model_of_another_language_has_no_say_in_a_stream(en, caplog, size):
    text = "vamos a la playa con los niños mañana"
    labels = ["<pad>", *sorted({*text, *"bcdefghjkqrtuwxz"})]
    frames = sure([*map(labels.index, text)], len(labels), 0, 0.9)
    stream = rescorer.Decoder(labels).stream()
    for start in range(0, len(frames), size):
        stream.feed(frames[start : start + size])
    assert stream.finish()[0].text == text and "en does not know this language" in caplog.text


def test_decoding_without_a_model(cli):
    np.save("u.npy", sure([*map(LETTERS.index, "TEH|CAD")], len(LETTERS), 0, 0.6))
    Path("vocab.json").write_text(json.dumps(LETTERS))
    for options in (["-m", "none"], ["--lang", "fra"]):
        assert cli("decode", "u.npy", *options, "--output-format", "text").out == "TEH CAD\n"


@pytest.mark.parametrize(
    ("name", "seconds"), [("facebook/wav2vec2-base-960h", 0.02), ("nvidia/parakeet-ctc-0.6b", 0.08)]
)
def test_the_length_of_a_frame_comes_from_the_network(transformers, name, seconds):
    processor = transformers.AutoProcessor.from_pretrained(name)
    tokenizer = processor.tokenizer
    ids = tokenizer("A" if seconds == 0.02 else "a", add_special_tokens=False).input_ids
    frames = sure(ids, len(tokenizer), tokenizer.pad_token_id)
    for labels in (processor, name):
        assert rescorer.decode(frames, labels)[0].words[0]["end"] == seconds


def test_timed_output_asks_for_a_length_that_nothing_tells(cli, refused, en):
    np.save("u.npy", sure([4], len(LETTERS), 0))
    Path("vocab.json").write_text(json.dumps(LETTERS))
    assert "--frame-seconds" in refused("decode", "u.npy", "-o", "u.srt")
    assert json.loads(cli("decode", "u.npy").out)["candidates"][0]["words"][0]["start"] is None
    Path("config.json").write_text('{"conv_stride": [5, 2, 2, 2, 2, 2, 2], "add_adapter": true}')
    assert cli("decode", "u.npy", "--output-format", "ctm").out.startswith("u 1 0.00 0.04 a")


def test_a_batch_with_time_first_is_refused(en):
    frames = sure([4, 5] * 10, len(LETTERS), 0)[:, None]
    with pytest.raises(rescorer.RescorerError, match="If time comes first"):
        rescorer.decode(frames, LETTERS)
    assert len(rescorer.decode(frames, LETTERS, lengths=[1] * 40)) == 40


@pytest.mark.linux
@pytest.mark.parametrize("format", ["jsonl", "trn"])
def test_a_file_whose_name_is_not_utf8_gives_an_id(cli, en, format):
    np.save(name := "caf\udce9.npy", sure([4], len(LETTERS), 0))
    Path("vocab.json").write_text(json.dumps(LETTERS))
    assert "xe9" in cli("decode", name, "--output-format", format).out


@pytest.mark.parametrize(
    ("text", "corpus"),
    [
        ("call 911 now", None),
        ("run kubectl on the nginx pod", None),
        ("welcome to the conference call", ["wir gehen heute in die stadt"]),
    ],
)
def test_a_model_has_no_say_in_words_that_it_cannot_judge(en, text, corpus):
    labels = ["<pad>", *" abcdefghijklmnopqrstuvwxyz0123456789"]
    frames = sure([*map(labels.index, text)], len(labels), 0, 0.9)
    model = rescorer.train(corpus) if corpus else "en"
    assert rescorer.decode(frames, labels, model, k=1)[0].text == text


def test_a_stream_waits_for_frames_that_show_the_blank(en):
    labels = ["<s>", "|", *"awel", "-"]
    stream = rescorer.Decoder(labels, "none").stream()
    for frame in sure([*map(labels.index, "-a|well-a")], len(labels), 0):
        stream.feed(frame)
    assert stream.finish()[0].text == "-a well-a"
