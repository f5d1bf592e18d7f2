"""Asks a context network how much better each edit of a text fits than what was typed."""

from typing import NamedTuple, Protocol

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel
from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork, windows_of
from rescorer_plugins.spelling.noisy_channel.context.pieces import EDGE, RARE, embedded
from rescorer_plugins.spelling.noisy_channel.tokens import folded

_MOST_GAIN = 10.0  # The network has seen too little text to be surer than this.


class Tokenized(Protocol):
    """A text's tokens, with these fields as in `Tokens`."""

    texts: list[str]
    types: Array
    sentences: Array


class Fits(NamedTuple):
    """Parallel arrays with an element for each edit."""

    gain: Array
    """The fit of the replacement less that of the typed words."""
    is_known: Array
    """Whether both are in the network's vocabulary, and not known only by their endings."""


def fits_of(
    network: ContextNetwork, tokens: Tokenized, spans: Array, texts: list[str], meant: Array
) -> Fits:
    """Compare edits with the text. Edit i puts `texts[meant[i]]` in place of the tokens `spans[i]`.

    A span is one token or two, and edits with the same span share the vector of their place.
    """
    has_two_tokens = spans[:, 1] - spans[:, 0] - 1
    keys, place_of = np.unique(2 * spans[:, 0] + has_two_tokens, return_inverse=True)
    starts, is_pair = np.divmod(keys, 2)
    neighbours = embedded(network.layers.inputs, network.pieces.rows([*tokens.texts, EDGE]))
    windows = windows_of(
        tokens.types, tokens.sentences, starts, starts + 1 + is_pair, len(tokens.texts)
    )
    places = network.places(neighbours, windows)

    # The words to compare are the replacements, the typed tokens, and then the typed pairs.
    singles, firsts = [*map(folded, tokens.texts)], starts[is_pair > 0]
    pairs = zip(tokens.types[firsts].tolist(), tokens.types[firsts + 1].tolist(), strict=True)
    rows = network.pieces.rows(
        [*texts, *singles, *(f"{singles[a]} {singles[b]}" for a, b in pairs)]
    )
    typed = len(texts) + np.where(
        is_pair, len(singles) + is_pair.cumsum() - 1, tokens.types[starts]
    )
    words = embedded(network.layers.outputs, rows)
    own = _dot_products(places, np.arange(len(places)), words, typed)
    gain = network.unit * (_dot_products(places, place_of, words, meant) - own[place_of])
    is_known = (rows[meant, 0] != RARE) & (rows[typed, 0] != RARE)[place_of]
    return Fits(gain.clip(-_MOST_GAIN, _MOST_GAIN), is_known)


@kernel
def _dot_products(places: Array, place_of: Array, words: Array, word_of: Array) -> Array:
    products = np.empty(len(place_of))
    for n in range(len(place_of)):
        place, word, total = places[place_of[n]], words[word_of[n]], 0
        for k in range(len(place)):
            total += np.int64(np.int32(place[k])) * np.int32(word[k])
        products[n] = total
    return products
