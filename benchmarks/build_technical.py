"""Builds the model `en-technical`, its dictionary, and the ratios by which a text chooses it.

It needs Debian 12, whose packages manuals.py names, and downloads them into the scratch folder.
Only n-gram probabilities and single words are kept. Manuals have typos too, so the words that look
like one are left out, and so are the misspellings in the lists that fit_spelling.py credits.
"""

import json
import lzma
import re
from collections import Counter
from collections.abc import Set
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

import rescorer
from fit_spelling import pairs_of
from harness import Setup, setup, table
from manuals import KEPT_MARKS, PACKAGES, UNKNOWN, sentences_of
from rescorer.api import load_ngrams
from rescorer.ngram.model import NgramModel
from rescorer_plugins.languages.en import dictionaries, technical

NGRAMS = 2_000_000
# A word that no dictionary has needs so many uses, in so many manuals. A short one needs more.
LEAST_USES, LEAST_MANUALS, SHORT = 6, 2, 4
LEAST_USES_IF_SHORT, LEAST_MANUALS_IF_SHORT = 40, 5
# It is taken for a typo if a word that is one edit away is so many times as common.
TYPO_RATIO = 15
RATIO_FLOOR, MOST_RATIO = 3e-6, 3.0


def text_of(package: str, folder: Path) -> list[str]:
    if not (path := folder / f"{package}.txt").exists():
        path.write_text("\n".join(sentences_of(package, folder)))
    return path.read_text().splitlines()


def general_words() -> set[str]:
    words = {
        word.lower() for word in dictionaries.dictionary_words() if word[1:] == word[1:].lower()
    }
    return words | dictionaries.frequencies().keys() | dictionaries.BRITISH.keys()


def jargon(
    counts: Counter[str], manuals: Counter[str], general: Set[str], bench: Setup
) -> set[str]:
    """Choose the words that the manuals add to the general dictionaries."""

    def is_established(word: str) -> bool:
        if len(word) <= SHORT:
            return counts[word] >= LEAST_USES_IF_SHORT and manuals[word] >= LEAST_MANUALS_IF_SHORT
        return counts[word] >= LEAST_USES and manuals[word] >= LEAST_MANUALS

    lists = pairs_of(bench, "words-toefl", "words-wikipedia", "words-aspell")
    misspelled = {typed.lower() for typed, _ in lists}
    misspelled |= {word.replace("'", "") for word in general if "'" in word and word[-2:] != "'s"}
    new = sorted(
        word
        for word in counts.keys() - general - misspelled
        if re.fullmatch(r"[a-z]{2,30}('s)?", word) and is_established(word)
    )
    common = [word for word, count in counts.items() if count >= LEAST_USES * TYPO_RATIO]
    near = cdist(new, common, scorer=OSA.distance, score_cutoff=1, dtype=np.int8, workers=-1) == 1

    def is_typo(word: str, neighbours: list[str]) -> bool:
        others = (each for each in neighbours if not is_derived(word, each))
        return len(word) > SHORT and any(counts[o] >= TYPO_RATIO * counts[word] for o in others)

    spoken = set().union(*dictionaries.pronunciations().values())
    rows = zip(new, near, strict=True)
    return {
        word
        for word, row in rows
        if not is_typo(word, [common[n] for n in row.nonzero()[0]])
        or (word in spoken and manuals[word] >= LEAST_MANUALS_IF_SHORT)
    }


def is_derived(word: str, other: str) -> bool:
    """Say whether a word is a plural or a possessive of another, and so is no slip in it."""
    return word == other + "s" or (word.endswith("'s") and other == word.replace("'", ""))


def save_model(model: NgramModel, scratch: Path) -> None:
    """Save an ARPA file whose logs have two decimals, which makes it half as large."""
    model.save(arpa := scratch / "technical.arpa")
    number = re.compile(r"(?m)^-?\d[\d.e-]*(?=\t)|(?<=\t)-?\d[\d.e-]*$")
    rounded = number.sub(lambda found: f"{float(found[0]):.2f}", arpa.read_text())
    technical.MODEL.write_bytes(lzma.compress(rounded.encode(), preset=6))


def save_ratios(counts: Counter[str]) -> None:
    """Compare the frequency of each common word in the manuals with that in the model `en`."""
    en, total = load_ngrams("en"), counts.total()
    spoken = dict(zip(en.words(), np.exp(en.unigrams()).tolist(), strict=True))
    ratios = {}
    for word in sorted(filter(re.compile("[a-z']+").fullmatch, counts.keys() | spoken.keys())):
        written, everyday = counts[word] / total + RATIO_FLOOR, spoken.get(word, 0) + RATIO_FLOOR
        if ratio := round(float(np.clip(np.log(written / everyday), -MOST_RATIO, MOST_RATIO)), 1):
            ratios[word] = ratio
    strong = {word: r for word, r in ratios.items() if abs(r) >= 0.3 or counts[word] > 100}
    technical.RATIOS.write_bytes(lzma.compress(json.dumps(strong).encode()))


def build(bench: Setup) -> None:
    with ProcessPoolExecutor() as pool:
        texts = [*pool.map(partial(text_of, folder=bench.scratch), PACKAGES)]
    counts, manuals = Counter[str](), Counter[str]()
    for text in texts:
        counts += (own := Counter(" ".join(text).split()))
        manuals.update(own.keys())
    general = general_words()
    added = jargon(counts, manuals, general, bench)
    technical.DICTIONARY.write_text("".join(f"{word}\n" for word in sorted(added)))
    possessives = {word for word in counts if word.removesuffix("'s") in general}
    vocabulary = sorted((counts.keys() & general) | possessives | added | KEPT_MARKS)
    sentences = dict.fromkeys(sentence for text in texts for sentence in text)
    full = rescorer.train(iter(sentences), order=3, tokenizer="whitespace", vocabulary=vocabulary)
    save_model(pruned := rescorer.prune(full, size=NGRAMS), bench.scratch)
    for token in (UNKNOWN, *KEPT_MARKS):
        del counts[token]
    save_ratios(counts)
    sizes = counts.total(), len(added), pruned.info()["ngrams"], technical.MODEL.stat().st_size
    table(["Words", "Words of jargon", "N-grams", "Bytes"], [sizes])


if __name__ == "__main__":
    with setup(__doc__) as bench:
        build(bench)
