"""The function `pinyin`. See docs/chinese.md."""

from contextlib import suppress

from rescorer.errors import MissingExtra, check_text
from rescorer.plugins.contracts.candidates import Candidate
from rescorer.plugins.loading import Models, listed, versioned
from rescorer_plugins.pinyin.transliterator import load_transliterator


def pinyin(
    text: str, models: Models = None, *, top: int = 1, fuzzy: bool = False
) -> list[Candidate]:
    """Return the likeliest Chinese sentences for some pinyin, best first."""
    check_text("pinyin", text)
    [candidates] = load_transliterator(versioned(listed(models)), fuzzy).convert([text], top)
    return candidates


def warm_up() -> None:
    with suppress(MissingExtra):  # The host reports that for the language's model.
        for top in (1, 2):  # The best path and the k best have kernels of their own.
            pinyin("ni hao", top=top)
