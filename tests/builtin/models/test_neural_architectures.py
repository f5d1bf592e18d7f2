"""Tiny random networks of many architectures, compared with plain forward passes.

Nothing here is downloaded.
"""

import json
import random
from pathlib import Path

import pytest

import rescorer

torch = pytest.importorskip("torch", reason="the extra neural is not installed")
transformers = pytest.importorskip("transformers", reason="the extra neural is not installed")
tokenizers = pytest.importorskip("tokenizers", reason="the extra neural is not installed")

WORDS = [*"abcdefghijklmnopqrstuvwxyz今天气很好"]
MARKERS = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}
IDS = {token: number for number, token in enumerate([*MARKERS.values(), *WORDS])}
BOS, PAD, EOS, UNK, MASK = range(5)
SMALL = {
    "vocab_size": len(IDS),
    "pad_token_id": PAD,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
LLAMA = SMALL | {"intermediate_size": 16, "num_key_value_heads": 2, "head_dim": 8}
EXPERTS = LLAMA | {"num_local_experts": 2, "num_experts_per_tok": 1}
SHORT = ["a", "a b c", "a b d e", "f g h i j k l m n", "a b c"]


def words(count, seed):
    return random.Random(seed).choices(WORDS, k=count)


# These share prefixes of many lengths, and are work enough for the largest trees to be tested.
BRANCHING = [" ".join(words(n, 0) + words(k, n + k)) for n in range(0, 140, 11) for k in (1, 4, 30)]


def save_tokenizer(template="$A", markers=MARKERS):
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(IDS, "<unk>"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        single=template, special_tokens=[("<s>", BOS), ("</s>", EOS)]
    )
    named = {f"{name}_token": token for name, token in markers.items()}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **named).save_pretrained("m")


def saved(kind, settings, auto="CausalLM"):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **settings)
    network = getattr(transformers, f"AutoModelFor{auto}").from_config(config).eval()
    network.save_pretrained("m")
    return network


@torch.inference_mode()
def forward(network, ids):
    return network(input_ids=torch.tensor([ids])).logits[0].log_softmax(-1)


def assert_causal(network, texts, start=(BOS,)):
    expected = []
    for text in texts:
        ids = [*start, *map(IDS.get, text.split()), EOS]
        scores = forward(network, ids[:-1])[range(len(ids) - 1), ids[1:]]
        expected += scores[len(start) - 1 :].tolist()
    scores = rescorer.load("hf:m").score_tokens(texts).log_probabilities
    assert scores == pytest.approx(expected, abs=2e-5)


def assert_masked(network, texts):
    expected = []
    for text in texts:
        ids = [BOS, *map(IDS.get, text.split()), EOS]
        for n in range(1, len(ids) - 1):
            expected.append(forward(network, [*ids[:n], MASK, *ids[n + 1 :]])[n, ids[n]].item())
    scores = rescorer.load("hf:m").score_tokens(texts).log_probabilities
    assert scores == pytest.approx(expected, abs=2e-5)


LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [9.0] * 4}
CAUSAL = {
    "llama": (LLAMA, True),
    "opt": (SMALL | {"ffn_dim": 16}, True),
    "mistral": (LLAMA | {"sliding_window": 8}, False),
    "gemma2": (LLAMA | {"sliding_window": 120}, True),
    "gpt_oss": (EXPERTS | {"sliding_window": 128}, True),
    "modernbert-decoder": (SMALL | {"intermediate_size": 16, "local_attention": 128}, True),
    "gpt_neo": (SMALL | {"attention_types": [[["global", "local"], 1]], "window_size": 40}, True),
    "llama4_text": (EXPERTS | {"intermediate_size_mlp": 16, "attention_chunk_size": 40}, True),
    "phi3": (
        LLAMA
        | {
            "original_max_position_embeddings": 40,
            "rope_parameters": LONG_ROPE,
            "initializer_range": 0.2,
        },
        True,
    ),
    "bloom": (SMALL, False),
    "lfm2": (LLAMA | {"layer_types": ["conv", "full_attention"], "initializer_range": 0.2}, False),
}


@pytest.mark.parametrize("kind", CAUSAL)
def test_a_causal_score_is_that_of_a_plain_pass_whatever_the_batch(kind, caplog):
    settings, shares_prefixes = CAUSAL[kind]
    save_tokenizer()
    assert_causal(saved(kind, settings), SHORT + BRANCHING)
    assert ("cannot share" not in caplog.text) == shares_prefixes


@pytest.mark.parametrize("kind", CAUSAL)
def test_each_written_token_is_drawn_from_the_scores_of_a_plain_pass(kind):
    save_tokenizer()
    network, ids = saved(kind, CAUSAL[kind][0]), [BOS, IDS["a"], IDS["b"]]

    def draw(scores):
        assert scores[MASK + 1 :] == pytest.approx(forward(network, ids)[-1, MASK + 1 :], abs=2e-5)
        ids.append(MASK + 1 + len(ids))
        return ids[-1]

    assert rescorer.load("hf:m").continuation("a b", 12, draw) == "a b d e f g h i j k l m n o"


@pytest.mark.parametrize(
    ("template", "start"), [("</s> $A", [EOS]), ("</s> <s> $A", [EOS, BOS]), ("$A </s>", [BOS])]
)
def test_a_text_starts_as_the_tokenizer_starts_it(template, start):
    save_tokenizer(template)
    assert_causal(saved("xglm", SMALL | {"ffn_dim": 16}), [*SHORT, ""], start)


def test_a_causal_model_with_the_tokenizer_of_bert():
    names = {"cls_token": "<s>", "sep_token": "</s>", "unk_token": "<unk>"}
    tokenizer = transformers.BertTokenizer(IDS, pad_token="<pad>", mask_token="<mask>", **names)
    assert tokenizer.bos_token is tokenizer.eos_token is None
    tokenizer.save_pretrained("m")
    assert_causal(saved("gpt2", SMALL), ["今 天 天 气 很 好", "今 天"])
    tokens = rescorer.load("hf:m").explain("今晚")
    assert [(token.text, token.unknown) for token in tokens] == [
        ("今", False),
        ("晚", True),
        ("</s>", False),
    ]


def test_a_model_that_also_takes_images_scores_text():
    vision = SMALL | {"intermediate_size": 16, "image_size": 8, "patch_size": 4}
    settings = {"text_config": LLAMA | {"sliding_window": 40}, "vision_config": vision}
    save_tokenizer("<s> $A")
    network = saved("gemma3", settings | {"mm_tokens_per_image": 4})
    assert network.config.architectures == ["Gemma3ForConditionalGeneration"]
    assert_causal(network, BRANCHING)


def test_a_tokenizer_without_offsets_scores_whole_texts():
    network = saved("ctrl", SMALL | {"dff": 16})
    Path("vocab.json").write_text(json.dumps(IDS))
    Path("merges.txt").write_text("#version\n")
    tokenizer = transformers.CTRLTokenizer(
        "vocab.json", "merges.txt", bos_token="<s>", eos_token="</s>"
    )
    tokenizer.save_pretrained("m")
    assert_causal(network, SHORT)
    with pytest.raises(rescorer.RescorerError, match="only score whole texts"):
        rescorer.load("hf:m").explain("a b")


MASKED = {
    "convbert": SMALL | {"embedding_size": 16, "intermediate_size": 16, "initializer_range": 0.2},
    "fnet": SMALL | {"intermediate_size": 16},
    "xlm": SMALL | {"pad_index": PAD},
}


@pytest.mark.parametrize("kind", MASKED)
def test_a_masked_score_is_that_of_plain_passes_whatever_the_batch(kind):
    save_tokenizer("<s> $A </s>")
    assert_masked(saved(kind, MASKED[kind], "MaskedLM"), SHORT)


def test_xlm_is_causal_if_its_config_says_so():
    save_tokenizer("<s> $A </s>")
    assert_causal(saved("xlm", MASKED["xlm"] | {"causal": True}), SHORT + BRANCHING[:12])


@pytest.mark.parametrize(
    ("kind", "settings", "reason"),
    [
        ("xlnet", SMALL | {"d_head": 8, "d_inner": 16}, "not causal"),
        ("bert", SMALL | {"intermediate_size": 16, "is_decoder": False}, "not causal"),
        ("xlm", SMALL | {"n_langs": 2}, "language of each token"),
        ("xmod", SMALL | {"intermediate_size": 16, "is_decoder": True}, "language unknown"),
    ],
)
def test_a_model_that_would_give_meaningless_scores_is_refused(refused, kind, settings, reason):
    save_tokenizer()
    saved(kind, settings)
    assert reason in refused("score", "-m", "hf:m", stdin="a b")


@pytest.mark.parametrize(("auto", "marker"), [("CausalLM", "end"), ("MaskedLM", "mask")])
def test_a_tokenizer_that_lacks_a_marker_is_refused(refused, auto, marker):
    save_tokenizer(markers={"unk": "<unk>"})
    saved("bert", SMALL | {"intermediate_size": 16}, auto)
    assert f"no {marker} token" in refused("score", "-m", "hf:m", stdin="a b")


def test_loading_prints_no_progress_bar_of_transformers(cli):
    save_tokenizer()
    saved("gpt2", SMALL)
    assert cli("score", "-m", "hf:m", stdin="a b").err == ""
