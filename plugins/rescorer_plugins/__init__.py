"""The built-in plugins. They are found through the same entry points as anyone's.

This module offers those that all applications share. Each application's folder offers its own.
"""

from rescorer import hookimpl


def inside(package: str, targets: dict[str, str]) -> dict[str, str]:
    """Complete targets of the form `module:attribute` with the name of their package."""
    return {name: f"{package}.{target}" for name, target in targets.items()}


def _plugins(folder: str, targets: dict[str, str]) -> dict[str, str]:
    return inside(f"{__name__}.{folder}", targets)


@hookimpl
def rescorer_tokenizers() -> dict[str, str]:
    return _plugins(
        "tokenizers",
        {
            "whitespace": "whitespace:Whitespace",
            "words": "words:Words",
            "characters": "characters:Characters",
            "subword": "subword:Subword",
            "pieces": "pieces:Pieces",
            "hf": "hugging_face:HuggingFace",
        },
    ) | _plugins("languages", {"jieba": "zh.tokenizer:Jieba"})


@hookimpl
def rescorer_smoothings() -> dict[str, str]:
    return _plugins(
        "smoothing",
        {
            "modified-kneser-ney": "discounting:ModifiedKneserNey",
            "kneser-ney": "discounting:KneserNey",
            "absolute-discounting": "discounting:AbsoluteDiscounting",
            "add-k": "additive:AddK",
            "good-turing": "good_turing:GoodTuring",
            "witten-bell": "witten_bell:WittenBell",
            "jelinek-mercer": "jelinek_mercer:JelinekMercer",
            "stupid-backoff": "stupid_backoff:StupidBackoff",
            "mle": "mle:MaximumLikelihood",
        },
    )


@hookimpl
def rescorer_trainers() -> dict[str, str]:
    return _plugins(
        "trainers", {"feedforward": "architectures:FeedForward", "lstm": "architectures:Lstm"}
    )


@hookimpl
def rescorer_models() -> dict[str, str]:
    # These are forms of the engine's own tables, and the host's own networks.
    binary = {
        "neural": "rescorer.neural.source:NeuralFile",
        "compact": "rescorer.ngram.sources:Compact",
        "kenlm": "rescorer.ngram.sources:KenLm",
        "kenlm-probing": "rescorer.ngram.sources:KenLmProbing",
        "kenlm-trie": "rescorer.ngram.sources:KenLmTrie",
    }
    return (
        binary
        | _plugins(
            "models",
            {
                "rlm": "rlm:Rlm",
                "arpa": "arpa:Arpa",
                "sphinx": "sphinx:Sphinx",
                "hf": "neural:HuggingFace",
            },
        )
        | _plugins(
            "languages",
            {
                "en": "en.model:EnglishModel",
                "en-technical": "en.model:TechnicalModel",
                "zh": "zh.model:ChineseModel",
                "zh-mixed": "zh.model:MixedChineseModel",
            },
        )
    )


@hookimpl
def rescorer_features() -> dict[str, str]:
    return _plugins(
        "features",
        {
            "scores": "scores:Scores",
            "margin": "first_pass:Margin",
            "copies": "first_pass:Copies",
            "dropped-letters": "first_pass:DroppedLetters",
            "length": "length:Length",
            "length-ratio": "length:LengthRatio",
            "consensus": "consensus:Consensus",
            "system": "system:System",
            "punctuation": "punctuation:Punctuation",
        },
    )


@hookimpl
def rescorer_formats() -> dict[str, str]:
    return _plugins(
        "formats",
        {
            "jsonl": "jsonl:JsonLines",
            "kaldi": "kaldi:Kaldi",
            "espnet": "espnet:Espnet",
            "espnet1": "json_dialects:Espnet1",
            "moses": "moses:Moses",
            "fairseq": "fairseq:Fairseq",
            "ctranslate2": "beams:CTranslate2",
            "nemo": "beams:Nemo",
            "hyporadise": "json_dialects:HyPoradise",
            "mlm-scoring": "json_dialects:MlmScoring",
            "google": "json_dialects:Google",
            "aws": "json_dialects:Aws",
            "vosk": "json_dialects:Vosk",
            "azure": "services:Azure",
            "deepgram": "services:Deepgram",
            "csv": "table:Table",
            "blocks": "plain:Blocks",
            "systems": "plain:Systems",
            "text": "winners:BestText",
            "trn": "winners:Trn",
            "ctm": "timed:Ctm",
            "srt": "timed:Srt",
            "vtt": "timed:WebVtt",
        },
    )


@hookimpl
def rescorer_metrics() -> dict[str, str]:
    return _plugins(
        "metrics",
        {
            "wer": "error_rate:WordErrorRate",
            "cer": "error_rate:CharacterErrorRate",
            "bleu": "bleu:Bleu",
            "chrf": "chrf:Chrf",
        },
    )


@hookimpl
def rescorer_tasks() -> dict[str, str]:
    return {"lists": "rescorer.experiment.list_task:ListTask"}


@hookimpl
def rescorer_languages() -> dict[str, str]:
    return _plugins("languages", {"en": "en:English", "zh": "zh:Chinese"})
