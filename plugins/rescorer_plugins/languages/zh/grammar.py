"""A maximum entropy classifier that tells 的, 地 and 得 apart, and likewise 在 and 再.

Each set sounds the same, and grammar decides within it: 的 comes before a noun, 地 before a verb,
and 得 before a verb's complement. An n-gram model knows no grammar, and has learned the slips of
its text. So the classifier sees parts of speech, and learns from edited text alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, takewhile
from zlib import crc32

import numpy as np

from rescorer.io.cache import cached_arrays
from rescorer.plugin_api import Array
from rescorer_plugins.languages.zh.jieba_words import word_counts, word_tags
from rescorer_plugins.languages.zh.model import tagged_text
from rescorer_plugins.languages.zh.segmentation import spaced

PARTICLES, ZAI = "的地得", "在再"
FUNCTION_WORDS = PARTICLES + ZAI
REACH = 8
"""The number of words that the classifier sees on each side."""

_BUCKETS = 1 << 18
_EPOCHS, _BATCH, _RATE = 6, 256, 0.15
_LEAST_COUNT = 3  # The tags of a rarer word would tell only how it was used that once.
_EDGE = "。"
_MARK = re.compile("[，。！？；：,.!?;:…]")
_REDUPLICATED = re.compile(r"(.)\1|(..)\2")

Context = tuple[Sequence[str], Sequence[str]]
"""The words before a function word, and those after it."""


class GrammarClassifier:
    def __init__(self, classes: Mapping[str, str], weights: Array) -> None:
        self._classes, self._weights = classes, weights

    def scores(self, contexts: Sequence[Context]) -> Array:
        """Score `FUNCTION_WORDS` in each context. Within a set, a difference is log odds."""
        return self._weights[_hashed(contexts, self._classes)].sum(axis=1)

    def is_attribute(self, context: Context) -> bool:
        """Say whether the particle has a long adjective before it, and a noun after it."""
        before, after = context
        if not (before and after and len(before[-1]) > 1):
            return False
        left, right = (_class_of(word, self._classes) for word in (before[-1], after[0]))
        return left[0] in "az" and right in ("n", "n?") and after[0] in word_tags()


@cache
def grammar_classifier() -> GrammarClassifier:
    arrays = cached_arrays("zh-grammar", _build, tagged_text())
    words, classes = (str(arrays[name]).split() for name in ("words", "classes"))
    return GrammarClassifier(dict(zip(words, classes, strict=True)), arrays["weights"])


def _build() -> dict[str, Array]:
    text = tagged_text().read_text("utf-8")
    classes = _word_classes(text)
    weights = [
        _trained(_hashed(contexts, classes), np.eye(len(alike))[answers])
        for alike, contexts, answers in _examples(text)
    ]
    return {
        "words": np.array(" ".join(classes)),
        "classes": np.array(" ".join(classes.values())),
        "weights": np.hstack(weights),
    }


def _word_classes(text: str) -> dict[str, str]:
    """Give each word its usual tag, and its second one too if that is common."""
    tags = defaultdict[str, Counter[str]](Counter)
    for (word, tag), count in Counter(re.findall(r"(\S+)/(\w+)", text)).items():
        tags[word][tag] = count
    return {
        word: "+".join(tag for tag, n in each.most_common(2) if n > each.total() / 10)
        for word, each in tags.items()
        if each.total() >= _LEAST_COUNT
    }


def _examples(text: str) -> Iterator[tuple[str, list[Context], list[int]]]:
    """Yield each set, with the context of each use of it and the index of the word that was used.

    Before the text is segmented, each set's words are replaced with one of them. Otherwise the
    segmentation would reveal the answer.
    """
    masked = re.sub("(?<= )[地得](?=/u)", "的", text).replace("再", "在")
    original, masked = (re.sub(r"/\w+| ", "", each) for each in (text, masked))
    cut = spaced(masked.replace("\n", _EDGE), word_counts())
    words = re.sub(r" (\S)\1的(?= )", r" \1\1 的", cut).split(" ")
    offsets = [0, *accumulate(map(len, words))]
    for alike in PARTICLES, ZAI:
        places = [n for n, word in enumerate(words) if len(word) == 1 and word in alike]
        contexts: list[Context] = [
            (words[max(n - REACH, 0) : n], words[n + 1 : n + 1 + REACH]) for n in places
        ]
        yield alike, contexts, [alike.index(original[offsets[n]]) for n in places]


def _hashed(contexts: Sequence[Context], classes: Mapping[str, str]) -> Array:
    """Return a row for each context, with the bucket of each of its features."""
    rows = (enumerate(_features(before, after, classes)) for before, after in contexts)
    buckets = [[crc32(f.encode(errors="replace"), n) for n, f in row] for row in rows]
    return np.array(buckets) % _BUCKETS


def _features(before: Sequence[str], after: Sequence[str], classes: Mapping[str, str]) -> list[str]:
    """List the feature templates of a context.

    l2, l1, r1, r2 and r3 are the words to the left and right. v to z are their coarse tags, and b,
    c and d are the fine tags of the middle three.
    """
    left, right = _clause(before[::-1]), _clause(after)
    (l1, l2), (r1, r2, r3) = [*left, _EDGE, _EDGE][:2], [*right, _EDGE, _EDGE, _EDGE][:3]
    words = l2, l1, r1, r2, r3
    fine = [_class_of(word, classes) for word in words]
    _, b, c, d, _ = fine
    v, w, x, y, z = (each[0] for each in fine)
    is_short, is_doubled = len(l1) == 1, bool(_REDUPLICATED.search(l1))
    return [
        *words[:4],
        *fine[:4],
        f"{b} {c}",
        f"{c} {d}",
        f"{c} {y}",
        f"{w} {x}",
        f"{v} {w} {x}",
        f"{w} {x} {y}",
        f"{w} {x} {y} {z}",
        f"{l1} {x}",
        f"{w} {r1}",
        f"{x} {r2}",
        f"{w} {is_short} {x}",
        f"{w} {is_short} {x} {min(len(right), 4)}",
        f"{v} {w} {is_short}",
        f"{is_doubled} {x}",
        f"{w} {r1[0]}",
        f"{l1[-1]} {x}",
        f"{_class_of(l1[-1], classes)[0]} {_class_of(r1[0], classes)[0]}",
        f"{w} {_class_of(r1[0], classes)[0]} {_class_of(r1[-1], classes)[0]} {y}",
        f"{w} {x} {len(r1) == 1}",
        f"{w} {x} {'的' in right}",
        f"{w} {x} {'是' in left}",
        f"{x} {any(_class_of(word, classes)[0] == 'f' or word[-1] == '时' for word in right)}",
    ]


def _clause(words: Sequence[str]) -> list[str]:
    """Return the words up to the first mark. Other particles may be wrong too, so all are 的."""
    kept = takewhile(lambda word: not _MARK.match(word), words)
    return ["的" if word in ("地", "得") else word for word in kept]


def _class_of(word: str, classes: Mapping[str, str]) -> str:
    """Return a word's tags. A guess ends in ?, and is a noun if jieba lacks the word too."""
    return classes.get(word) or word_tags().get(word, "n") + "?"


def _trained(rows: Array, answers: Array) -> Array:
    """Minimise the cross-entropy with Adagrad. `answers` has a one-hot row for each example."""
    weights = np.zeros((_BUCKETS, answers.shape[1]), np.float32)
    squares, random = np.ones_like(weights), np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(rows)) for _ in range(_EPOCHS)])
    for batch in np.array_split(order, len(order) // _BATCH):
        shares = np.exp(weights[rows[batch]].sum(axis=1))
        errors = shares / shares.sum(axis=1, keepdims=True) - answers[batch]
        used, places = np.unique(rows[batch].ravel(), return_inverse=True)
        columns = np.repeat(errors, rows.shape[1], axis=0).T
        gradient = np.column_stack([np.bincount(places, column) for column in columns])
        squares[used] += gradient**2
        weights[used] -= _RATE * gradient / np.sqrt(squares[used])
    return weights
