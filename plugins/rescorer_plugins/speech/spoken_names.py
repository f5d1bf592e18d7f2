"""The ways in which a written name is spoken, such as `c sharp` for `C#` and `i t` for `IT`."""

import math
import re
from functools import cached_property
from itertools import islice, product

import numpy as np

from rescorer.ngram.model import NgramModel
from rescorer.plugins.languages import spoken_forms
from rescorer.plugins.loading import default_model, has_default_model, load_model

SPOKEN_MARK = re.compile(r"[+#&@]|\*(?!\w)|(?<![\w.])\.(?=[^\W\d])")
"""A mark that is part of a name's sound, so that `net` is not `.NET`."""

_MARK_NAMES = {"+": "plus", "#": "sharp", "&": "and", "@": "at", "*": "star", ".": "dot"}
_INNER_DOT = re.compile(r"(?<=\w\w)\.(?=[^\W\d])")
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LETTERS = re.compile(r"([^\W\d_]{2,})")
_MAX_READINGS = 16
# In English this takes in some 2,500 words, among them "led" and "net", and not "nasa".
_COMMON = math.log(1 / 40_000)


def with_marks_spoken(text: str) -> str:
    """Write out each spoken mark. The names are English, as are most names that have such marks."""
    return SPOKEN_MARK.sub(lambda mark: f" {_MARK_NAMES[mark[0]]} ", text)


class SpokenNames:
    """Lists the ways that a recogniser may write a phrase, such as `Q4` or `Q four`."""

    def __init__(self, language: str, model: NgramModel | None) -> None:
        self._language, self._model = language, model

    def variants(self, phrase: str) -> list[str]:
        words = phrase.split()
        # Where several words are all in capitals, as in NEW YORK, the capitals mark no acronym.
        is_upper_case = phrase.isupper() and sum(map(str.isalpha, words)) > 1
        choices = [[word] if is_upper_case else self._readings(word) for word in words]
        texts = [" ".join(each) for each in islice(product(*choices), _MAX_READINGS)]
        texts += [_INNER_CAPITAL.sub(" ", text) for text in texts]
        texts += [_INNER_DOT.sub(" dot ", text) for text in texts]
        texts = [*dict.fromkeys([*texts, *map(with_marks_spoken, texts)])]
        texts += spoken_forms(texts, self._language)
        return [*dict.fromkeys(" ".join(text.split()) for text in texts)]

    def _readings(self, word: str) -> list[str]:
        """Read each acronym letter by letter, and as a word unless it is a common one like `IT`."""
        parts = _LETTERS.split(word)
        choices = [
            [part, " ".join(part)] if part.isalpha() and part.isupper() else [part]
            for part in parts
        ]
        readings = [*dict.fromkeys(map("".join, islice(product(*choices), _MAX_READINGS)))]
        is_common_word = len(readings) > 1 and word.lower() in self._common_words
        return readings[1:] if is_common_word else readings

    @cached_property
    def _common_words(self) -> set[str]:
        """Prefer the language's own model, since a user's model may abound in the user's names."""
        has_own = has_default_model(self._language)
        model = load_model(default_model(self._language)) if has_own else self._model
        if not isinstance(model, NgramModel):
            return set()
        words = model.words()
        return {words[n].lower() for n in np.flatnonzero(model.unigrams() > _COMMON).tolist()}
