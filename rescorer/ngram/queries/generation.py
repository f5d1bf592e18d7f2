"""Writes text by drawing one word after another from a model, as Shannon did."""

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np

from rescorer.errors import RescorerError, check_count, check_type
from rescorer.ngram.backoff_scorer import BackoffScorer
from rescorer.ngram.queries.prediction import next_word_scores
from rescorer.ngram.words.vocabulary import BOS, EOS, UNK
from rescorer.runtime.arrays import Array, top_indices
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

MAX_LENGTH = 1_000_000
# A sentence is cut off here if no length is given, since greedy choices can loop for ever.
_SENTENCE_LENGTH = 200


class Sampler:
    """Draws words by temperature, top-k and nucleus (top-p) sampling, applied in that order."""

    def __init__(
        self,
        temperature: float,
        top_k: int | None,
        top_p: float,
        seed: int | np.random.Generator | None,
    ) -> None:
        check_type("The temperature", temperature, Real, "a number")
        check_type("top-p", top_p, Real, "a number")
        if not 0 <= temperature < math.inf:
            raise RescorerError(f"The temperature is {temperature}. Choose one of 0 or more.")
        if not 0 < top_p <= 1:
            raise RescorerError(f"top-p is {top_p}. Choose a value above 0 and at most 1.")
        if isinstance(seed, int) and seed < 0:
            raise RescorerError(f"The seed is {seed}. Choose one of 0 or more.")
        check_count("top-k", top_k)
        self._temperature, self._top_p = temperature or 1.0, top_p
        self._top_k = top_k if temperature else 1
        self._random = np.random.default_rng(seed)

    def draw(self, scores: Array) -> int:
        """Draw a word id, given the log probability of every word."""
        ranked = self._top_k is not None or self._top_p < 1
        words = top_indices(scores, self._top_k) if ranked else np.arange(len(scores))
        with np.errstate(over="ignore"):
            sums = np.exp((scores[words] - scores.max()).astype(float) / self._temperature).cumsum()
        nucleus = sums[np.searchsorted(sums, self._top_p * sums[-1])]
        return int(words[np.searchsorted(sums, self._random.random() * nucleus, "right")])


def generate(model: BackoffScorer, prompt: str, length: int | None, sampler: Sampler) -> str:
    """Continue a prompt to the end of its sentence, or by `length` tokens over several lines."""
    check_count("The length", length, MAX_LENGTH)
    history = [BOS, *model.encode([prompt])[0].tolist()]
    sentences: list[list[int]] = [[]]
    written = 0
    with progress("Writing", length) as advance:
        while written < (length or _SENTENCE_LENGTH):
            scores = next_word_scores(model, history)
            scores[[UNK, EOS] if history == [BOS] else UNK] = -np.inf
            if scores.max() > -np.inf:
                word = sampler.draw(scores)
            elif history == [BOS]:
                raise RescorerError(f"No word of {model.name} can start a sentence. Train it anew.")
            else:
                word = EOS
            if word != EOS:
                history.append(word)
                sentences[-1].append(word)
                written += 1
                advance(1)
            elif length:
                history = [BOS]
                sentences.append([])
            else:
                break
    if not length and written == _SENTENCE_LENGTH:
        log.warning("The sentence is cut off after %d tokens. Ask for more with --length.", written)
    first, *rest = (model.vocabulary.texts(np.array(ids, np.int32)) for ids in sentences)
    lines = [_continued(model, prompt, first), *(_continued(model, "", words) for words in rest)]
    return "\n".join(reversed(lines) if model.backward else lines)


def _continued(model: BackoffScorer, prompt: str, words: Sequence[str]) -> str:
    """Return the prompt as it was typed, with the words joined on as the tokenizer would do it."""
    join, prompt = model.tokenizer.join, prompt.strip()
    given = [token.text for token in model.tokenizer.tokenize(prompt)]
    if model.backward:
        return (join([*reversed(words), *given]).removesuffix(join(given)) + prompt).strip()
    return (prompt + join([*given, *words]).removeprefix(join(given))).strip()
