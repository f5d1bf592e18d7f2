"""The manual's way from sound to a transcript with real networks, and the lists of services."""

import json
from pathlib import Path

import jiwer
import pytest

import rescorer
from rescorer.text.normalising import without_punctuation
from samples import BLOCKS, EXAMPLES, write

SENTENCE = "every hotel in the north buys its towels from zorvik"


def errors(text, reference):
    return jiwer.wer(reference, without_punctuation(text).lower())


def test_the_manual_on_synthesised_speech(speak, en):
    for module in ("torch", "ctranslate2"):
        pytest.importorskip(module, reason=f"{module} is not installed")
    speak(SENTENCE)
    write(
        "domain.txt",
        [
            "the hotel buys its towels in the north",
            *(EXAMPLES / "everyday.txt").read_text().splitlines(),
        ],
    )
    code = "".join(text for *place, text in BLOCKS if place == ["transcribing.md", "python"])
    exec(code, names := {})
    greedy = names["processor"].batch_decode(names["logits"].argmax(-1))[0]
    assert errors(names["best"].text, SENTENCE) == 0 < errors(greedy, SENTENCE)
    first_pass = names["lists"][0]["candidates"][0]["text"]
    assert (
        errors(names["ranked"].candidates[0].text, SENTENCE) <= errors(first_pass, SENTENCE) < 0.3
    )
    assert len({each["text"] for each in names["lists"][0]["candidates"]}) > 1
    assert (
        rescorer.decode(
            names["logits"][0], "facebook/wav2vec2-base-960h", names["model"], words=["zorvik"]
        )[0].text
        == SENTENCE
    )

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
