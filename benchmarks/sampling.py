"""Draws a large corpus from the 5-gram of a smaller one: sampling.py TEXT WORDS OUT."""

import sys
from pathlib import Path

import numpy as np

import rescorer
from rescorer.io.streams import writing
from rescorer.ngram.tables.levels import link
from rescorer.ngram.words.vocabulary import BOS, EOS, UNK
from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.kernels import kernel

_BATCH_WORDS = 10_000


def write_sample(text: Path, words: int, path: Path) -> None:
    """In an interpolated model, a word comes from its context's own mass or from a shorter one."""
    model = rescorer.train(text, order=5, tokenizer="whitespace")
    listings = [*model.listings()]
    levels, _ = link([listing.words for listing in listings], len(model.vocabulary))
    # Node 0 is the empty context, and the n-grams follow by order.
    firsts = np.append(0, 1 + starts_of(model.tables.sizes))
    prefix = np.concatenate([[-1], *(firsts[n] + each.prefix for n, each in enumerate(levels))])
    suffix = np.concatenate([[0], *(firsts[n] + each.suffix for n, each in enumerate(levels))])
    word = np.concatenate([[UNK], *(each.word for each in levels)])
    probability = np.exp(np.concatenate([[-np.inf], *(each.log_probability for each in listings)]))
    backoff = np.exp(np.concatenate([[-np.inf], *(each.backoff for each in listings)]))
    cumulative = np.append(0, np.cumsum(probability - backoff[prefix] * probability[suffix]))
    children = np.searchsorted(prefix, np.arange(len(prefix) + 1))
    spellings = np.array([f"{each} " for each in model.words()], object)
    spellings[EOS] = "\n"
    with writing(path) as stream:
        for seed in range(words // _BATCH_WORDS):
            tokens = _draw(children, cumulative, suffix, word, seed)
            stream.write("".join(spellings[tokens]).replace(" \n", "\n").encode())


@kernel
def _draw(children: Array, cumulative: Array, suffix: Array, word: Array, seed: int) -> Array:
    np.random.seed(seed)  # noqa: NPY002
    tokens, node, words = [np.int64(EOS)][:0], 1 + BOS, 0
    while words < _BATCH_WORDS or node != 1 + BOS:
        first, last = children[node], children[node + 1]
        drawn = cumulative[first] + np.random.random()  # noqa: NPY002
        if drawn >= cumulative[last]:
            node = suffix[node]
            continue
        found = first + np.searchsorted(cumulative[first:last], drawn, "right") - 1
        # lmplz would count a blank line as a sentence, and we would not.
        blank = word[found] == EOS and (words == 0 or tokens[-1] == EOS)
        if word[found] != UNK and not blank:
            tokens.append(word[found])
            node, words = (1 + BOS, words) if word[found] == EOS else (found, words + 1)
    return np.array(tokens)


if __name__ == "__main__":
    write_sample(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
