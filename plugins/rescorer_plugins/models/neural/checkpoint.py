"""A model's files. Importing torch takes seconds, so that waits until a score is not cached."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rescorer import RescorerError
from rescorer.plugin_api import fingerprint
from rescorer.runtime.devices import torch_device
from rescorer.runtime.extras import require

_REMEDY = "Give hf: with the name of a language model on the hub, or with its folder"


class Checkpoint:
    def __init__(self, source: str) -> None:
        for module in ("torch", "transformers"):
            if not find_spec(module):
                require(module, "neural")
        self.source = os.path.expanduser(source)  # noqa: PTH111
        with self.explained():
            if source and (folder := Path(self.source)).is_dir():
                files = sorted(path for path in folder.iterdir() if path.is_file())
                parts = [f"{path.name!a} {fingerprint(path)}" for path in files]
                self.revision, self.identity = "main", " ".join(parts)
            else:
                hub = require("huggingface_hub", "neural")
                folder = Path(hub.hf_hub_download(source, "config.json")).parent
                self.revision, self.identity = folder.name, f"{source} {folder.name}"
            config = json.loads((folder / "config.json").read_bytes())
            kinds = " ".join(config.get("architectures") or [])
        # XLM and FlauBERT have one class for both kinds, and a setting that tells them apart.
        self.masked = (
            "MaskedLM" in kinds
            or "PreTraining" in kinds
            or ("WithLMHead" in kinds and config.get("causal") is False)
        )
        # A model that can also look at images, such as Gemma 3, is causal when given text alone.
        self._multimodal = "ConditionalGeneration" in kinds and not (
            config.get("is_encoder_decoder")
            or config.keys().isdisjoint({"text_config", "vision_config"})
        )
        if config.get("use_lang_emb") and config.get("n_langs", 1) > 1:
            raise RescorerError(
                f"hf:{source} must be told the language of each token. Use another model."
            )
        if not (self.masked or self._multimodal or "CausalLM" in kinds or "LMHead" in kinds):
            raise RescorerError(
                f"hf:{source}: {kinds or 'this'} is no causal or masked language model. {_REMEDY}."
            )

    def load(self) -> tuple[Any, Any]:
        """Load the tokenizer, and the network in 32-bit floats on the best device."""
        torch, transformers = require("torch", "neural"), require("transformers", "neural")
        options = {"revision": self.revision, "trust_remote_code": False}
        with self.explained(), _quiet():
            auto = transformers.AutoModelForCausalLM
            if self.masked:
                auto = transformers.AutoModelForMaskedLM
            elif self._multimodal:
                auto = transformers.AutoModelForImageTextToText
            network, report = auto.from_pretrained(
                self.source, dtype=torch.float32, output_loading_info=True, **options
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.source, **options)
            if missing := report["missing_keys"]:
                raise ValueError(f"it lacks the weights {min(missing)}")
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("it lacks its tokenizer's files")
            return tokenizer, network.to(torch_device()).eval()

    @contextmanager
    def explained(self, failure: str = "cannot be loaded", remedy: str = _REMEDY) -> Iterator[None]:
        """Turn any error of the libraries into a `RescorerError` that says what to do."""
        try:
            yield
        except RescorerError:
            raise
        except Exception as error:  # These libraries raise every kind.
            reason = " ".join(str(error).split())[:200].rstrip(".")
            if "trust_remote_code" in str(error):
                reason = "it needs code of its own, which rescorer never runs"
            raise RescorerError(f"hf:{self.source} {failure}: {reason}. {remedy}.") from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the progress bars of transformers, and its report of weights that go unused."""
    logger = logging.getLogger("transformers")
    bars = require("transformers.utils.logging", "neural")
    level = logger.level
    logger.setLevel(logging.ERROR)
    previous = bars.set_tqdm_hook(
        lambda make, args, options: make(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        logger.setLevel(level)
        bars.set_tqdm_hook(previous)
