"""`lists_from` gives clean candidates from what real libraries generate, or else a message."""

from types import SimpleNamespace

import numpy as np
import pytest

import rescorer

WHISPER, PROMPTS = "openai/whisper-tiny", ["The cat sat on the", "My dog likes to eat"]


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers", reason="the extra neural is not installed")


def texts(*arguments, **options):
    records = rescorer.lists_from(*arguments, **options)
    return [[each["text"] for each in record["candidates"]] for record in records]


def test_every_tokenizer_of_whisper_gives_text_without_timestamps(transformers):
    faster = pytest.importorskip("faster_whisper.tokenizer", reason="the peer is not installed")
    processor = transformers.AutoProcessor.from_pretrained(WHISPER)
    bare = processor.tokenizer.backend_tokenizer
    ids = bare.encode("<|0.00|> Hello there.<|1.20|><|1.20|> Bye.<|2.00|>").ids
    result = SimpleNamespace(sequences_ids=[ids], scores=[-0.1])
    for tokenizer in (processor, bare, faster.Tokenizer(bare, True, "transcribe", "en")):
        assert texts([result], tokenizer) == [["Hello there. Bye."]]


def test_whispers_prompt_is_no_text(transformers):
    processor = transformers.AutoProcessor.from_pretrained(WHISPER)
    ids = [*processor.get_prompt_ids("Glossary: Zorvik"), *processor.tokenizer.encode(" Call me.")]
    for tokenizer in (processor, processor.tokenizer.backend_tokenizer):
        assert texts({"sequences": np.array([ids])}, tokenizer) == [["Call me."]]


@pytest.mark.parametrize(
    ("hypotheses", "expected"),
    [
        (["▁山 <0xE9> <0xBA> <0x93>"], ["山麓"]),
        (["山 <0xE9> <0xBA> <0x93>"], ["山麓"]),
        (["[CLS] hel ##lo [UNK] , you [SEP]"], ["hello [UNK] , you"]),
        (["Hel lo Ġcaf Ã© <|endoftext|>", "Hel lo"], ["Hello café", "Hello"]),
        (["å± ±"], ["山"]),
        (["hel@@ lo <unk> it &apos;s"], ["hello <unk> it 's"]),
        (["hel lo</w> you</w>"], ["hello you"]),
        (["</s> fra_Latn ▁a ▁ <unk> ▁b"], ["a <unk> b"]),
        (["un café | čas", ""], ["un café | čas", ""]),
    ],
)
def test_tokens_are_joined_by_their_marks(hypotheses, expected):
    result = SimpleNamespace(hypotheses=[each.split() for each in hypotheses], scores=[])
    assert texts([result]) == [expected]


@pytest.mark.parametrize("language", ["fra_Latn", "fr_XX", "__fr__", ">>fr<<"])
def test_the_name_of_the_target_language_is_no_text(language):
    result = SimpleNamespace(hypotheses=[[language, "▁Bon", "jour", "</s>"]], scores=[-0.1])
    assert texts([result]) == [["Bonjour"]]


@pytest.mark.parametrize("search", [{"num_beams": 3}, {"do_sample": True}], ids=str)
def test_each_prompt_gets_a_list_without_the_prompt(transformers, search):
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    network = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    transformers.set_seed(0)
    prompts = tokenizer(PROMPTS, return_tensors="pt")
    options = {**prompts, **search, "num_return_sequences": 3, "max_new_tokens": 4}
    output = network.generate(**options, return_dict_in_generate=True, output_scores=True)
    new = [" ".join(text.split()) for text in tokenizer.batch_decode(output.sequences[:, 5:])]
    assert texts(output, tokenizer) == texts(dict(output), tokenizer) == [new[:3], new[3:]]
    with pytest.raises(rescorer.RescorerError, match="where its prompts end"):
        rescorer.lists_from({"sequences": output.sequences}, tokenizer, per_input=3)
    with pytest.raises(rescorer.RescorerError, match="return_dict_in_generate"):
        rescorer.lists_from(output.sequences, tokenizer)


def test_samples_of_an_encoder_and_decoder_need_their_number(transformers):
    tokenizer = transformers.AutoTokenizer.from_pretrained(WHISPER)
    output = {
        "sequences": tokenizer([" one", " two", " six", " ten"], return_tensors="np").input_ids
    }
    with pytest.raises(rescorer.RescorerError, match="per_input"):
        rescorer.lists_from(output, tokenizer)
    assert texts(output, tokenizer, per_input=2) == [["one", "two"], ["six", "ten"]]
