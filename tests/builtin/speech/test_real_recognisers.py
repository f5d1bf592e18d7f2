"""The manual's way from sound to subtitles with real networks, and the lists of services."""

import json
from pathlib import Path

import jiwer
import numpy as np
import pytest

import rescorer
from rescorer.text.normalising import without_punctuation
from rescorer.transcripts.reading import read_transcript
from samples import BLOCKS, EXAMPLES, write

SENTENCE = "every hotel in the north buys its towels from zorvik"
WAV2VEC2 = "facebook/wav2vec2-base-960h"
# The networks are small, and the windows are so short that one sentence needs two.
SMALLER = {
    "nvidia/parakeet-ctc-0.6b": WAV2VEC2,
    "openai/whisper-base": "openai/whisper-tiny",
    "20 * RATE, 4 * RATE": "2 * RATE, RATE",
}


def errors(text, reference):
    return jiwer.wer(reference, without_punctuation(text).lower())


def test_the_manual_on_synthesised_speech(speak, en):
    for module in ("torch", "ctranslate2"):
        pytest.importorskip(module, reason=f"{module} is not installed")
    seconds = len(speak(SENTENCE)) / 16000
    write(
        "domain.txt",
        [
            "the hotel buys its towels in the north",
            *(EXAMPLES / "everyday.txt").read_text().splitlines(),
        ],
    )
    write("names.txt", ["ZorVik"])
    code = "".join(text for *place, text in BLOCKS if place == ["transcribing.md", "python"])
    for old, new in SMALLER.items():
        assert old in code
        code = code.replace(old, new)
    exec(code, names := {})
    rates = []
    for file in "whisper.srt", "parakeet.srt", "talk.srt":
        [words] = read_transcript(Path(file)).recordings.values()
        text = " ".join(word.text for word in words)
        rates.append(errors(text, SENTENCE))
        assert "ZorVik" in text
        assert words[0].start < 0.5 and words[-1].end == pytest.approx(seconds, abs=0.5)
    assert rates[2] <= max(rates[:2]) < 0.5
    assert "Every hotel" in Path("talk.srt").read_text()

    # The windows' frames have the times that they have in the whole sound.
    inputs = names["processor"](names["sound"], sampling_rate=16000, return_tensors="pt")
    logits = names["network"](**inputs).logits[0].detach()
    whole = rescorer.decode(logits, WAV2VEC2, names["model"], words=["zorvik"])[0]
    greedy = names["processor"].decode(logits.argmax(-1))
    assert whole.text == SENTENCE and errors(greedy, SENTENCE) > 0
    windowed = names["stream"].finish()[0]
    starts = [[word["start"] for word in each.words[-3:]] for each in (windowed, whole)]
    assert starts[0] == pytest.approx(starts[1], abs=0.05)
    assert names["best"].text.endswith("ZorVik")

    noise = np.random.default_rng(0).normal(size=70 * 16000)
    noise[20 * 16000 : 21 * 16000] = noise[45 * 16000 : 46 * 16000] = 0
    offsets, pieces = zip(*names["pieces"](noise), strict=True)
    assert [*map(int, offsets)] == [0, 20, 45] and (np.concatenate(pieces) == noise).all()

    first_pass = names["lists"][0]["candidates"][0]["text"]
    assert (
        errors(names["ranked"].candidates[0].text, SENTENCE) <= errors(first_pass, SENTENCE) < 0.3
    )
    assert len({each["text"] for each in names["lists"][0]["candidates"]}) > 1

    import ctranslate2

    ctranslate2.converters.TransformersConverter("openai/whisper-tiny").convert("converted")
    sound = ctranslate2.StorageView.from_array(names["features"].numpy())
    results = ctranslate2.models.Whisper("converted").generate(
        sound, [names["prompt"]], beam_size=5, num_hypotheses=5, return_scores=True
    )
    [record] = rescorer.lists_from(results, names["whisper_processor"], references=[SENTENCE])
    assert record["candidates"][0]["text"] == first_pass and len(record["candidates"]) == 5
    with pytest.raises(rescorer.RescorerError, match="tokenizer"):
        rescorer.lists_from(results)


def azure(confidence, lexical, display):
    phrases = [(0.9, "i ma happy", "I ma happy."), (0.8, "i am happy", "I am happy.")]
    return [dict(zip((confidence, lexical, display), each, strict=True)) for each in phrases]


ALTERNATIVES = {
    "alternatives": [
        {"transcript": text, "confidence": 0.9, "words": []}
        for text in ("i ma happy", "i am happy")
    ]
}
LIVE = {"type": "Results", "channel_index": [0, 1], "start": 0, "channel": ALTERNATIVES}


@pytest.mark.parametrize(
    "values",
    [
        [
            {"RecognitionStatus": "Success", "NBest": azure("Confidence", "Lexical", "Display")},
            {"RecognitionStatus": "InitialSilenceTimeout"},
        ],
        [
            {
                "source": "a.wav",
                "recognizedPhrases": [{"nBest": azure("confidence", "lexical", "display")}],
            }
        ],
        [{"metadata": {"request_id": "1", "channels": 1}, "results": {"channels": [ALTERNATIVES]}}],
        [
            LIVE | {"is_final": False},
            LIVE | {"is_final": True},
            {"type": "UtteranceEnd", "channel": [0, 1]},
        ],
    ],
    ids=["azure", "azure batch", "deepgram", "deepgram live"],
)
def test_the_lists_of_services(cli, en, values):
    write("in.json", map(json.dumps, values))
    assert cli("rescore", "in.json", "--output-format", "text").out == "i am happy\n"


def test_azure_without_alternatives(refused):
    Path("in.json").write_text('{"RecognitionStatus": "Success", "DisplayText": "Hello."}')
    assert "format=detailed" in refused("rescore", "in.json")
