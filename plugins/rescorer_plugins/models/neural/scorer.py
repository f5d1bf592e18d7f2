"""Texts to a network's scores, through the cache."""

import hashlib
import re
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rescorer import RescorerError
from rescorer.plugin_api import (
    Array,
    KeyValueCache,
    ScoredToken,
    Scorer,
    TokenScores,
    progress,
    slices,
    starts_of,
)
from rescorer_plugins.models.neural.checkpoint import Checkpoint
from rescorer_plugins.tokenizers.writing import UNSPACED, as_prose

if TYPE_CHECKING:
    from rescorer_plugins.models.neural.network import Network

# Raise this when the same model and text should give other scores.
_RECIPE = 1
_SAVED_TOGETHER = 500
_CLITIC = re.compile(r" (?=(?:n't|'(?:s|t|d|m|ll|re|ve))\b)", re.IGNORECASE)
_TOKEN = np.dtype([("log_probability", "<f4"), ("unknown", "?")])


def written_form(text: str) -> str:
    """A decoder's output as such models have seen text: with a capital first, and a last mark."""
    text = _CLITIC.sub("", as_prose(text.split()))
    if (letters := re.sub(r"<\w+>", "", text)).isupper() or letters.islower():
        text = re.sub(r"\bi\b(?![.-]\w)", "I", text.capitalize())
    if text.rstrip("'’>")[-1:].isalnum() or not text:
        text += "。" if re.fullmatch(UNSPACED, text[-1:]) else "."
    return text


class NeuralScorer(Scorer):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self._lock = checkpoint, threading.Lock()
        self.masked, self.normalised = checkpoint.masked, not checkpoint.masked
        identity = hashlib.sha256(checkpoint.identity.encode()).hexdigest()[:16]
        self._cache = KeyValueCache(f"scores-{_RECIPE}-{identity}.sqlite")

    @cached_property
    def _network(self) -> "Network":
        with progress(f"Loading {self.name}", None) as advance:
            advance(0)
            from rescorer_plugins.models.neural.causal import Causal
            from rescorer_plugins.models.neural.masked import Masked

            return (Masked if self.masked else Causal)(*self._checkpoint.load())

    def score_candidates(self, texts: Sequence[str]) -> TokenScores:
        # The last mark ends the sentence. The end token would stand for the end of a document.
        scores = self.score_tokens([written_form(text) for text in texts], eos=False)
        return scores._replace(unended=True)

    def score_tokens(
        self, texts: Sequence[str], *, bos: bool = True, eos: bool = True
    ) -> TokenScores:
        if not (bos or self.masked):
            raise RescorerError(
                f"{self.name} needs its start token to score the first word. Leave out --no-bos."
            )
        eos = eos and not self.masked
        keys = {text: _key(text, eos) for text in texts}
        found = self._cache.get(list(keys.values()))
        if missing := sorted(text for text, key in keys.items() if key not in found):
            with self._lock, progress(f"Scoring with {self.name}", len(missing)) as advance:
                for part in slices(len(missing), _SAVED_TOGETHER // (10 if self.masked else 1)):
                    computed = zip(missing[part], self._compute(missing[part], eos), strict=True)
                    self._cache.put(new := {keys[text]: rows.tobytes() for text, rows in computed})
                    found |= new
                    advance(len(new))
        parts = [found[keys[text]] for text in texts]
        rows = np.frombuffer(b"".join(parts), _TOKEN)
        starts = starts_of([len(part) // _TOKEN.itemsize for part in parts])
        values, unknown = rows["log_probability"].copy(), rows["unknown"].copy()
        return TokenScores(values, unknown, starts, unended=self.masked)

    def _encode(self, texts: Sequence[str]) -> Any:
        """A marker such as [MASK] in a text is text like any other."""
        return self._network.tokenizer(
            [text.encode(errors="replace").decode() for text in texts],
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )

    def _compute(self, texts: Sequence[str], eos: bool) -> list[Array]:
        tokenizer = self._network.tokenizer
        sequences = [
            ids + [tokenizer.eos_token_id] * eos for ids in self._encode(texts)["input_ids"]
        ]
        # In byte-level vocabularies nothing is unknown, and that name goes to the end token.
        unknown = -1 if tokenizer.unk_token_id == tokenizer.eos_token_id else tokenizer.unk_token_id
        results = []
        for ids, values in zip(sequences, self._network.log_probabilities(sequences), strict=True):
            results.append(rows := np.empty(len(ids), _TOKEN))
            rows["log_probability"], rows["unknown"] = values, [id == unknown for id in ids]
        return results

    def explain(self, text: str, *, bos: bool = True, eos: bool = True) -> list[ScoredToken]:
        scores, encoded = self.score_tokens([text], bos=bos, eos=eos), self._encode([text])
        tokens = [
            (text[start:end].strip(), start, end) for start, end in encoded["offset_mapping"][0]
        ]
        tokens += [("</s>", len(text), len(text))] * (eos and not self.masked)
        rows = zip(tokens, scores.log_probabilities.tolist(), scores.unknown.tolist(), strict=True)
        return [ScoredToken(*token, value, unknown) for token, value, unknown in rows]


def _key(text: str, eos: bool) -> bytes:
    return hashlib.blake2b(bytes([eos]) + text.encode(errors="replace"), digest_size=16).digest()
