"""Lets a text choose between a language's everyday model and that of its second domain."""

import re
from collections import Counter

# A part of an address, a tag or a name in code is not counted as a word.
_WORD = re.compile(r"(?<![\w.@\\<=])[^\W\d_]++(?>'[^\W\d_]++)*+(?![\w(=]|[.:]\w)")
# The everyday model wins a near tie, since it finds more errors in everyday text.
_LEAD = 1.0
# A project's evidence is capped at a constant, plus a little for each word of the text.
_PRIOR, _PRIOR_PER_WORD = 30.0, 0.5


def words_of(text: str) -> Counter[str]:
    return Counter(_WORD.findall(normal_form(text)))


def normal_form(text: str) -> str:
    return text.lower().replace("’", "'")


def is_in_domain(evidence: float, word_count: int, prior: float = 0.0) -> bool:
    """Decide by a text's log likelihood ratio for the domain, and by its project's, the `prior`.

    A negative prior is ignored, since the everyday model damages a text that is of the domain.
    """
    return evidence + min(max(prior, 0), _PRIOR + _PRIOR_PER_WORD * word_count) > _LEAD
