"""The textbook's definitions in plain Python, to hold the engine against."""

import math
from collections import Counter, defaultdict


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
