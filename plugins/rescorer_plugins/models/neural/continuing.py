"""Predicts and writes the tokens that follow a text, with a causal model."""

import re
from collections.abc import Callable, Sequence
from inspect import signature
from typing import Any

import numpy as np
import torch

from rescorer.plugin_api import Array, Prediction, log, progress
from rescorer.runtime.arrays import top_indices
from rescorer_plugins.models.neural.causal import Causal

_CACHE_NAMES = "cache", "past_key_values"  # Earlier versions of transformers use the second.
_SENTENCE_LENGTH = 200
_SENTENCE_END = re.compile(r"(?:[.!?。！？]['\"”’)]*|\S\s*\n)\s*\Z")
_DECODED_CONTEXT = 8  # This many earlier tokens decide a token's spacing, or complete its bytes.


class _Reader:
    """A text that the network reads a few tokens at a time, and what it has cached of it."""

    def __init__(self, network: Causal) -> None:
        self._network, self._tokens = network, [*network.start]
        self._cache: dict[str, Any] = {}
        keeps_last = "logits_to_keep" in signature(network.model.forward).parameters
        self._options = {"use_cache": True} | ({"logits_to_keep": 1} if keeps_last else {})

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def read(self, ids: Sequence[int]) -> Array:
        """Read more tokens, and return the log probability of each token after them."""
        network = self._network
        self._tokens += ids
        if len(self._tokens) > network.window:
            self._tokens, self._cache = self._tokens[-(network.window // 2) :], {}
        output = network.model(
            input_ids=network.tensor([ids if self._cache else self._tokens]),
            attention_mask=network.tensor([[1] * len(self._tokens)]),
            **self._options,
            **self._cache,
        )
        # A model that returns no cache reads the whole window each time.
        self._cache = next(({name: output[name]} for name in _CACHE_NAMES if name in output), {})
        # The output layer may have spare rows, which are no tokens.
        return output.logits[0, -1].log_softmax(-1)[: len(network.tokenizer)].cpu().numpy()


def predict(network: Causal, ids: list[int], top: int | None) -> list[Prediction]:
    scores = _Reader(network).read(ids)

    def shown(token: int) -> str:
        text = _added(network.tokenizer, ids, [token])
        if "\ufffd" in text:  # This is only some bytes of a character, so show the token's name.
            return f"<{network.tokenizer.convert_ids_to_tokens(token)}>"
        return "</s>" if token == network.end else text.strip() or repr(text)

    best = top_indices(scores, top).tolist()
    return [Prediction(shown(token), float(np.exp(scores[token]))) for token in best]


def generate(
    network: Causal, ids: list[int], length: int | None, draw: Callable[[Array], int]
) -> str:
    """Return the text that continues some tokens: to the end of a sentence, or by `length` more."""
    tokenizer, reader, unread, written = network.tokenizer, _Reader(network), ids, list[int]()
    with progress("Writing", length) as advance:
        while len(written) < (length or _SENTENCE_LENGTH):
            scores = reader.read(unread)
            may_end = bool(written) and not length
            banned = [n for n in tokenizer.all_special_ids if not (may_end and n == network.end)]
            scores[banned] = -np.inf
            if (token := draw(scores)) == network.end:
                break
            written += (unread := [token])
            advance(1)
            if not length and _SENTENCE_END.search(_added(tokenizer, ids, written)):
                break
    if not length and len(written) == _SENTENCE_LENGTH:
        log.warning(
            "The sentence is cut off after %d tokens. Ask for more with --length.", len(written)
        )
    return _added(tokenizer, ids, written)


def _added(tokenizer: Any, ids: list[int], more: list[int]) -> str:
    """Return the text that some more tokens add."""
    contexts = (ids[-size:] for size in range(_DECODED_CONTEXT, _DECODED_CONTEXT + 4))
    # The context must not start among the bytes of one character.
    context = next((each for each in contexts if tokenizer.decode(each)[:1] != "\ufffd"), ids)
    return tokenizer.decode(context + more)[len(tokenizer.decode(context)) :]
