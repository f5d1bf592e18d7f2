"""Pinyin beside Pinyin2Hanzi, and Chinese correction."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from Pinyin2Hanzi import DefaultDagParams, DefaultHmmParams, dag, simplify_pinyin, viterbi
from pypinyin import lazy_pinyin

import rescorer
from fit_chinese import FIGURES, SECOND_MODEL, corrected, folds, pairs_of, strict
from harness import Setup, medians, setup, table
from rescorer.io.pairs import Pair
from rescorer_plugins.languages.zh.model import MIXED

MODELS = {"`zh`": ["zh"], "`zh-mixed`": [], "With BERT": [SECOND_MODEL]}


def accuracies(pairs: Sequence[Pair], outputs: Sequence[str]) -> list[str]:
    rows = [(target, output) for (_, target), output in zip(pairs, outputs, strict=True)]
    right = sum(a == b for row in rows for a, b in zip(*row, strict=False))
    characters = right / sum(len(target) for target, _ in rows)
    return [f"{100 * characters:.1f}", f"{100 * sum(a == b for a, b in rows) / len(rows):.1f}"]


def derived(bench: Setup) -> list[Pair]:
    """Clauses of CSCD-NS, which no model has seen, with the pinyin that pypinyin gives them."""
    texts = (target for _, target in pairs_of(bench, "cscd-ns")[1_000:])
    pattern = r"(?:^|[，。])([一-龥]{6,16})(?=[，。？])"
    clauses = [clause for text in texts for clause in re.findall(pattern, text)][:2_500]
    return [(" ".join(lazy_pinyin(clause)), clause) for clause in clauses]


def pinyin(bench: Setup) -> None:
    hmm, words, pairs = DefaultHmmParams(), DefaultDagParams(), pairs_of(bench, "pinyin")

    def peer(method: str, text: str) -> str:
        syllables = [*map(simplify_pinyin, text.lower().split())]
        try:
            found = (
                viterbi(hmm, syllables, 1, True) if method == "HMM" else dag(words, syllables, 1)
            )
        except KeyError:
            return ""
        return "".join(found[0].path) if found else ""

    def ours(models: list[str], text: str) -> str:
        return rescorer.pinyin(text, models)[0].text

    systems = {name: partial(ours, models) for name, models in MODELS.items()}
    libime = next(Path("/usr/lib").glob("*/libime/zh_CN.lm"), None)
    if libime:
        systems["libime's `zh_CN.lm`"] = partial(ours, [str(libime)])
    systems |= {f"Pinyin2Hanzi, {method}": partial(peer, method) for method in ("DAG", "HMM")}

    def convert(name: str) -> list[str]:
        return [systems[name](text) for text, _ in pairs]

    rows = {name: accuracies(pairs, convert(name)) for name in systems}
    timed = {name: partial(convert, name) for name in systems if name != "With BERT"}
    for name, seconds in medians(timed, bench.runs).items():
        rows[name].append(f"{1000 * seconds / len(pairs):.2f}")
    heading = ["Converter", "Characters, %", "Sentences, %", "ms a sentence"]
    table(heading, [[name, *row, ""][:4] for name, row in rows.items()])
    others = derived(bench)
    table(
        heading[:3],
        [["`zh-mixed`, derived", *accuracies(others, [ours([], t) for t, _ in others])]],
    )


def correction(bench: Setup) -> None:
    """fit_chinese.py cross-validates `zh-mixed` on CSCD-NS. BERT is slow, so it gets one fold."""
    pairs, rows = pairs_of(bench, "cscd-ns"), []
    for name, models in {"`zh`": ["zh"], "With BERT": [MIXED, SECOND_MODEL]}.items():
        corrector, fold = next(folds(pairs, {}, models))
        [outputs] = corrected(corrector, fold, [corrector.weights[corrector.threshold_name]])
        rows.append(["CSCD-NS", name, *strict(outputs)])
    official = pairs_of(bench, "ecspell-official")
    outputs = [(a, b, rescorer.correct(a, language="zh").text) for a, b in official]
    table(["Text", "Models", *FIGURES], [*rows, ["ECSpell", "`zh-mixed`", *strict(outputs)]])
    text = "\n".join(source for source, _ in pairs)
    correct = partial(rescorer.correct, text, language="zh")
    seconds = medians({"correct": correct}, min(bench.runs, 3))
    print(f"Corrects {len(text) / seconds['correct']:,.0f} characters a second.")


if __name__ == "__main__":
    with setup(__doc__) as bench:
        pinyin(bench)
        correction(bench)
