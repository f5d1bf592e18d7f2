"""Asks the files of a Hugging Face network for its blank, its word mark and its frame length."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rescorer.errors import RescorerError, at
from rescorer.io.lines import read_chunks
from rescorer.runtime.extras import require

Json = Mapping[str, Any]

# These are the defaults of transformers' feature extractors for speech.
_SAMPLING_RATE, _HOP_LENGTH = 16_000, 160


def download(model: str, name: str) -> Path:
    """Return a file of a model on the hub. The hub's client has errors of many classes."""
    return Path(require("huggingface_hub", "neural").hf_hub_download(model, name))


def parsed_json(text: str | bytes, name: str, remedy: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise RescorerError(f"{at(name, error.lineno)}: {error.msg}. {remedy}.") from error
    except (ValueError, RecursionError) as error:
        raise RescorerError(f"{name}: {error}. {remedy}.") from error


def settings_of(model: str | Path, name: str) -> Json:
    """Read a file of settings from a folder, or from a model on the hub. It may be absent."""
    path = Path(model) / name
    if isinstance(model, str) and not path.parent.is_dir():
        with suppress(Exception):
            path = download(model, name)
    if not path.is_file():
        return {}
    text = "".join(chunk.text for chunk in read_chunks(path))
    value = parsed_json(text, str(path), "Copy the network's file again")
    return value if isinstance(value, dict) else {}


def token_named(settings: Json, name: str) -> str | None:
    """Return a token of tokenizer_config.json, where it is a string or an object."""
    token = settings.get(name)
    token = token.get("content") if isinstance(token, dict) else token
    return token if isinstance(token, str) else None


def word_mark_of(decoder: Any) -> str | None:
    """Return the word mark of the `decoder` in a tokenizer.json."""
    match decoder:
        case {"type": "Sequence", "decoders": [*steps]}:
            return next(filter(None, map(word_mark_of, steps)), None)
        case {"type": "ByteLevel"}:
            return "Ġ"
        case (
            {"type": "Metaspace", "replacement": str(mark)}
            | {"type": "Replace", "pattern": {"String": str(mark)}, "content": " "}
            | {"type": "WordPiece", "prefix": str(mark)}
            | {"type": "BPEDecoder", "suffix": str(mark)}
            | {"type": "CTC", "word_delimiter_token": str(mark)}
        ):
            return mark
    return None


def frame_seconds(model: str | Path) -> float | None:
    """Return the time between a network's frames: the product of the strides of its layers."""
    config = settings_of(model, "config.json")
    if not config:
        return None
    config = {**config, **(config.get("encoder_config") or {})}
    features = settings_of(model, "preprocessor_config.json")
    hop = features.get("hop_length", _HOP_LENGTH)
    match config:
        case {"conv_stride": [*strides]}:  # wav2vec2 and its kin read the samples themselves.
            samples = math.prod(strides)
        case {"subsampling_factor": int(factor)}:  # Parakeet.
            samples = hop * factor
        case {"model_type": "wav2vec2-bert"}:
            samples = hop * features.get("stride", 2)
        case _:
            return None
    if config.get("add_adapter"):
        samples *= config.get("adapter_stride", 2) ** config.get("num_adapter_layers", 1)
    return float(samples / features.get("sampling_rate", _SAMPLING_RATE))
