"""Finds the sentences that start with no space before them, as in `We went home.Teh dog slept`.

A name in code, such as `config.Teh`, looks the same. So the model must find it likely that a
sentence ends with the first word, and that another starts with the second.
"""

from collections.abc import Callable, Sequence

import numpy as np
import regex

from rescorer.ngram.model import NgramModel
from rescorer_plugins.spelling.noisy_channel.lexicon import Lexicon
from rescorer_plugins.spelling.noisy_channel.phrases import phrase_scores
from rescorer_plugins.spelling.noisy_channel.tokens import folded

# This matches the last mark before the missing space. Only an ellipsis needs no capital after it.
_RUN_ON = regex.compile(
    r"(?:[.!?](?=\p{Lu})|(?<=\.)\.)"
    r"(?=(?P<first>\p{L}[\p{Ll}'’]{0,30}+),?[ \n](?P<after>\p{L}[\p{L}'’]{0,30}+))"
    r"(?<=(?P<before>[\p{L}'’]{1,30}),?[ \n](?P<last>\p{Ll}[\p{Ll}'’]{1,30})[.!?]{1,4})"
)
# The log probability of the two words and the end between them is seldom below this in prose.
_LEAST_LIKELY = -17.0


def missing_spaces(
    text: str, model: NgramModel, lexicon: Lexicon, respelled: Callable[[Sequence[str]], list[str]]
) -> list[int]:
    """Return the offsets at which a space is missing beside a misspelling.

    `respelled` replaces each of some words with its likeliest correction, ignoring context.
    """
    run_ons = [each for each in _RUN_ON.finditer(text) if _may_hide_a_typo(each, lexicon)]
    if not run_ons:
        return []
    before, last, first, after = (
        [folded(run_on[part]) for run_on in run_ons]
        for part in ("before", "last", "first", "after")
    )
    ends = [*map(" ".join, zip(before, respelled(last), strict=True))]
    starts = [*map(" ".join, zip(respelled(first), after, strict=True))]
    scores = phrase_scores(model, ends, eos=True) + phrase_scores(model, starts, bos=True)
    scores -= phrase_scores(model, before) + phrase_scores(model, after)
    return [run_ons[n].end() for n in np.flatnonzero(scores > _LEAST_LIKELY)]


def _may_hide_a_typo(run_on: "regex.Match[str]", lexicon: Lexicon) -> bool:
    """Say whether just one of the two words is a non-word, and neither is a technical term."""
    words = [folded(run_on["last"]), folded(run_on["first"])]
    listed = lexicon.entries["listed"][[*map(lexicon.look_up, words)]]
    return listed.sum() == 1 and not any(map(lexicon.orthography.is_term, words))
