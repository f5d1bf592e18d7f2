"""The textbook's definitions in plain Python, to hold the engine against."""

import math
from collections import Counter, defaultdict
from functools import cache


class Counts:
    def __init__(self, lines, order):
        self.order = order
        self.plain = Counter(
            tuple(tokens[i : i + n])
            for tokens in (["<s>", *line.split(), "</s>"] for line in lines)
            for n in range(1, order + 1)
            for i in range(len(tokens) - n + 1)
        )
        self.words = sorted({g[0] for g in self.plain} - {"<s>"} | {"<unk>"})
        left = Counter(ngram[1:] for ngram in self.plain if len(ngram) > 1)
        self.continuation = Counter(
            {g: c if len(g) == order or g[0] == "<s>" else left[g] for g, c in self.plain.items()}
        )
        del self.plain["<s>",], self.continuation["<s>",]
        self.followers = defaultdict(list)
        for ngram in self.plain:
            self.followers[ngram[:-1]].append(ngram)


def modified_kneser_ney(counts):
    def discounts(n):
        t = Counter(c for ngram, c in counts.continuation.items() if len(ngram) == n)
        if t[1] and t[2] and t[3]:
            y = t[1] / (t[1] + 2 * t[2])
            found = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
            if all(0 <= d <= k for k, d in enumerate(found, 1)):
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    by_order = [discounts(n) for n in range(1, counts.order + 1)]

    def probability(word, context):
        lower = probability(word, context[1:]) if context else 1 / len(counts.words)
        seen = [counts.continuation[ngram] for ngram in counts.followers[context]]
        if not seen:
            return lower
        d, count = by_order[len(context)], counts.continuation[*context, word]
        return (count - d[min(count, 3)] + sum(d[min(c, 3)] for c in seen) * lower) / sum(seen)

    return probability


def maximum_likelihood(counts):
    def probability(word, context):
        total = sum(counts.plain[ngram] for ngram in counts.followers[context])
        return counts.plain[*context, word] / total if total else probability(word, context[1:])

    return probability


def backing_off(entries):
    """From a mapping of n-grams to pairs of a probability and a back-off weight."""

    def probability(word, context):
        if (*context, word) in entries:
            return entries[*context, word][0]
        return entries.get(context, (0, 1))[1] * probability(word, context[1:])

    return probability


def log_probability(probability, order, words, line, bos=True, eos=True):
    tokens = [token if token in words else "<unk>" for token in line.split()]
    tokens = ["<s>"] * bos + tokens + ["</s>"] * eos
    values = [
        probability(tokens[i], tuple(tokens[max(i - order + 1, 0) : i]))
        for i in range(bos, len(tokens))
    ]
    return sum(math.log(value) if value else -math.inf for value in values)


def _interpolated(counts, step):
    """`step(ngram, seen, lower)` gives P(w | h) for a context h that was seen."""

    def probability(word, context):
        lower = probability(word, context[1:]) if context else 1 / len(counts.words)
        seen = counts.followers[context]
        return step((*context, word), seen, lower) if seen else lower

    return probability


def witten_bell(counts):
    c = counts.plain
    return _interpolated(
        counts,
        lambda g, seen, lower: (c[g] + len(seen) * lower) / (sum(map(c.get, seen)) + len(seen)),
    )


def jelinek_mercer(counts, weight):
    c = counts.plain
    return _interpolated(
        counts, lambda g, seen, lower: weight * c[g] / sum(map(c.get, seen)) + (1 - weight) * lower
    )


def absolute_discounting(counts, discount=None, kind="plain"):
    c = getattr(counts, kind)

    def step(ngram, seen, lower):
        t = Counter(count for g, count in c.items() if len(g) == len(ngram))
        d = discount or (t[1] / (t[1] + 2 * t[2]) if t[1] and t[2] else 0.75)
        return (max(c[ngram] - d, 0) + d * len(seen) * lower) / sum(map(c.get, seen))

    return _interpolated(counts, step)


def kneser_ney(counts, discount=None):
    return absolute_discounting(counts, discount, "continuation")


def add_k(counts, k=1):
    def probability(word, context):
        total = sum(counts.plain[ngram] for ngram in counts.followers[context])
        return (counts.plain[*context, word] + k) / (total + k * len(counts.words))

    return probability


def stupid_backoff(counts, alpha=0.4):
    """With the start of a sentence as order - 1 markers, where any run of them counts as one."""

    def score(word, context):
        single = context[max(context.count("<s>") - 1, 0) :]
        total = sum(counts.plain[ngram] for ngram in counts.followers[single])
        if not context:
            return max(counts.plain[word,], 1) / total
        count = counts.plain[*single, word]
        return count / total if count else alpha * score(word, context[1:])

    return lambda word, h: score(word, ("<s>",) * (counts.order - 1 - len(h)) + h)


def good_turing(counts, threshold=5):
    @cache
    def ratio(order, r):
        t = Counter(count for g, count in counts.plain.items() if len(g) == order)
        for k in range(threshold, 1, -1):
            if all(t[i] for i in range(1, k + 1)) and (common := (k + 1) * t[k + 1] / t[1]) < 1:
                d = {
                    i: ((i + 1) * t[i + 1] / (i * t[i]) - common) / (1 - common)
                    for i in range(1, k + 1)
                }
                if all(0 < value <= 1 for value in d.values()):
                    return d.get(r, 1)
        return 0.5 if r == 1 else 1

    @cache
    def distribution(context):
        uniform = dict.fromkeys(counts.words, 1 / len(counts.words))
        lower = distribution(context[1:]) if context else uniform
        seen = {ngram[-1]: counts.plain[ngram] for ngram in counts.followers[context]}
        if not seen:
            return lower
        kept = {word: c * ratio(len(context) + 1, c) for word, c in seen.items()}
        total = sum(seen.values()) + (kept == seen)
        unseen = sum(p for word, p in lower.items() if word not in seen)
        alpha = (1 - sum(kept.values()) / total) / unseen
        return {w: kept[w] / total if w in seen else alpha * p for w, p in lower.items()}

    return lambda word, context: distribution(context)[word]
