"""The tokens of a language model as a trie of symbols, with their unigram scores smeared up it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rescorer.decoding.tries import build_trie_of, smear
from rescorer.ngram.words.vocabulary import UNK
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.runtime.arrays import Array
from rescorer_plugins.speech.ctc.beam_search.alphabet import Alphabet

NO_TOKEN = -1


class TokenTrie(NamedTuple):
    symbols: Array
    children: Array
    tokens: Array
    """The model's id of the token that ends at each node, or `NO_TOKEN`.

    A word that only the user has listed is `UNK`. Its spelling has a fixed score, which is
    better than that of other unknown words.
    """
    best: Array
    """The highest unigram log probability among the model's tokens at or below each node."""
    leads_to_listed: Array
    unknown: float
    """The unigram log probability of `<unk>`."""
    of_pieces: bool
    """Whether the tokens are characters or subwords, so that one may end after any symbol."""
    has_spaces: bool
    """Whether spaces are part of the tokens. Otherwise a space ends a token."""
    starts_with_space: bool


def build_token_trie(
    ids: Mapping[str, int], unigrams: Array, alphabet: Alphabet, probe: str, of_pieces: bool
) -> TokenTrie:
    """Build the trie of some spellings. `probe` is two words as the model's tokens spell them."""
    symbols, children, ends = build_trie_of(*alphabet.encode([*ids]))
    tokens = np.full(len(symbols), NO_TOKEN, np.int32)
    tokens[ends] = [*ids.values()]
    floored = np.maximum(unigrams, LOG_PROBABILITY_FLOOR)
    best = smear(children, np.where(tokens > UNK, floored[tokens], -np.inf).astype(np.float32))
    listed = smear(children, tokens == UNK)
    spacing = of_pieces, " " in probe, probe.startswith(" ")
    return TokenTrie(symbols, children, tokens, best, listed, float(floored[UNK]), *spacing)
