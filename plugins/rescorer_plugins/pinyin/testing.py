"""The contract test of the applications that convert text."""

from collections.abc import Sequence

from rescorer.decoding.models import search_models
from rescorer.plugins.loading import Model, listed
from rescorer.testing.common import require
from rescorer_plugins.pinyin.contracts import ConversionApplication
from rescorer_plugins.pinyin.transliterator import Transliterator


def check_converter(plugin: object, model: Model | None, texts: Sequence[str]) -> None:
    if not isinstance(plugin, ConversionApplication):
        return
    transliterator = Transliterator(plugin, *search_models(listed(model), plugin.language))
    together = [*transliterator.convert(texts)]
    require(len(together) == len(texts), "the lattice must have one sentence for each text")
    for text, candidates in zip(texts, together, strict=True):
        require(candidates, f"the lattice of {text!r} has no path from its start to its end")
        [alone] = transliterator.convert([text])
        require(alone[0].text == candidates[0].text, f"{text!r} depends on the rest of its batch")
