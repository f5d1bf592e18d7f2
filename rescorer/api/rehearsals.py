"""Tiny jobs that call the same kernels as real ones. `runtime.understudy` runs this module."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Sequence

import numpy as np

from rescorer.ngram.model import NgramModel
from rescorer.ngram.tables.listing import Listing
from rescorer.ngram.training import train
from rescorer.ngram.words.fields import split_text
from rescorer.ngram.words.vocabulary import EOS, new_vocabulary
from rescorer.runtime import kernels

_LINES = ["some words here", "some more words", "more here"]


def _reading(_: NgramModel) -> None:
    """Call the kernels that turn an ARPA file into tables."""
    vocabulary, ids = new_vocabulary(["some", "words"])
    split_text("-1.5\n").decimals(np.arange(1))
    zeros = np.zeros(len(ids), np.float32)
    listings = [Listing(ids[:, None], zeros, zeros), Listing(ids[None], zeros[1:], zeros[1:])]
    NgramModel.from_listings(vocabulary, listings, "")


def _scoring(model: NgramModel) -> None:
    model.score(_LINES)


def _tuning(model: NgramModel) -> None:
    from rescorer.api.ranking import rescore

    lists = [{"candidates": _LINES, "reference": line} for line in _LINES]
    rescore(lists, model, tune=lists).summary()


def _training(_: NgramModel) -> None:
    train(_LINES, order=3)


def _search(model: NgramModel) -> None:
    from rescorer.decoding.builder import LatticeBuilder
    from rescorer.decoding.search import arc_posteriors

    builder = LatticeBuilder()
    builder.add(0, 1, [EOS])
    arc_posteriors(model, builder.build([0, 1])[0])


def _spelling(model: NgramModel) -> None:
    from rescorer_plugins.spelling.correction.corrector import Corrector
    from rescorer_plugins.spelling.noisy_channel.application import NoisyChannel
    from rescorer_plugins.spelling.noisy_channel.context.network import (
        REACH,
        ContextNetwork,
        Layers,
    )
    from rescorer_plugins.spelling.noisy_channel.context.pieces import RESERVED
    from rescorer_plugins.spelling.noisy_channel.orthography import Orthography

    shapes = (len(RESERVED), 1), (2 * REACH, 1), (1, 1), (len(RESERVED), 1)
    network = ContextNetwork.quantised(RESERVED, Layers(*map(np.ones, shapes)), model.language)
    Corrector(NoisyChannel(Orthography()), model, [network]).correct("some wrods here")


REHEARSALS: dict[str, Callable[[NgramModel], None]] = {
    "reading": _reading,
    "scoring": _scoring,
    "tuning": _tuning,
    "training": _training,
    "search": _search,
    "spelling": _spelling,
}


def rehearse(names: Sequence[str]) -> None:
    model = train(_LINES, order=3, smoothing="witten-bell")
    kernels.interpreter_budget = 0  # Jobs this small would else be interpreted.
    for name in names:
        REHEARSALS[name](model)


def _end_with_parent() -> None:
    """Standard input is a pipe from the command, which closes however that ends."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    gc.disable()  # The compiler makes many objects, and this process lives for seconds.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    rehearse(sys.argv[1:])
