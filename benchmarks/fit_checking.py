"""Fits the weights for technical prose, and those of a project's evidence, and writes both.

They come from typos that people fixed in the histories of seven projects, and from clean files of
the same projects, which docs/benchmarks.md credits. No word or sentence of them is kept.
"""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import Setup, setup
from rescorer.api import load_ngrams
from rescorer.io.pairs import Pair
from rescorer_plugins.languages.en import technical, word_forms
from rescorer_plugins.spelling.applications import Spelling
from rescorer_plugins.spelling.checking import judging
from rescorer_plugins.spelling.checking.documents import markup_of
from rescorer_plugins.spelling.checking.judging import Evidence
from rescorer_plugins.spelling.checking.project import Project, Uses
from rescorer_plugins.spelling.checking.prose import prose_of
from rescorer_plugins.spelling.correction import tuning
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.domains import normal_form

# Errors are far rarer in documents than in this data, so each clean file counts this many times.
CLEAN_COPIES = 4
ROUNDS, STRENGTH = 2, 3.0
# The markup in which a sentence from a file of this kind is written.
MARKUP = {".md": ".md", ".rs": ".md", ".rst": ".rst", ".py": ".rst", ".tex": ".tex"}
EVIDENCE_FEATURES = [
    name
    for is_non_word in (False, True)
    for name in Evidence(lambda word: Uses(), word_forms.stems).features("a", "b", is_non_word)
]
# The data has no word lists. Its clean files have true doubled words and wrong articles, which
# would count against those edits. So these weights keep their values for everyday text.
NOT_FITTED = {"to_own_word", "doubled", "doubled_frequency", "doubled_repeatable", "misfit"}
# It has too few of these edits to fit.
NOT_FITTED |= {"accent", "accent_first_vowel", "defensible", "rare"}
NOT_FITTED |= {"possessive_number", "possessive_undecided", "plural_possessive"}


class Corpus(NamedTuple):
    """One project, as a folder that also has a file for each sentence with a typo."""

    folder: Path
    typos: list[Pair]
    clean: list[Pair]


def passages(text: str, name: str) -> list[str]:
    found = prose_of(text, markup_of([name])).passages
    return [" ".join(words) for passage in found if (words := passage.text.split())]


def corpora(bench: Setup) -> Iterator[Corpus]:
    data = bench.data / "docs"
    rows = [
        [line.split("\t") for line in (data / name).read_text().splitlines()]
        for name in ("typos.tsv", "origins.tsv")
    ]
    for source in sorted((data / "clean").iterdir()):
        shutil.rmtree(folder := bench.scratch / "projects" / source.name, ignore_errors=True)
        shutil.copytree(source, folder, copy_function=shutil.copyfile)
        texts = [path for path in sorted(folder.rglob("*")) if path.is_file()]
        clean = [(text, text) for path in texts for text in passages(path.read_text(), path.name)]
        typos: list[Pair] = []
        folder.chmod(0o755)
        for n, (pair, (project, _, path, *_)) in enumerate(zip(*rows, strict=True)):
            if project == source.name:
                name = f"page{n}{MARKUP.get(Path(path).suffix, '.txt')}"
                (folder / name).write_text(pair[0] + "\n")
                typed, meant = (passages(text + "\n", name) for text in pair)
                typos += zip(typed, meant, strict=True) if len(typed) == len(meant) else ()
        yield Corpus(folder.resolve(), typos, clean)


def examples_of(corrector: Corrector, corpus: Corpus) -> tuning.Examples:
    """Return the corrector's choices in a project, with that project's evidence for each."""
    pairs = corpus.typos + corpus.clean
    examples, (proposals, choices, _) = tuning.examples_of(corrector, pairs)
    text = "\n\n".join(typed for typed, _ in pairs)
    starts = proposals.spans[choices.nodes, 0]
    ends = proposals.spans[proposals.targets[choices.edits] - 1, 1]
    non_words = examples.columns["non_word"]
    evidence = Evidence(Project(corpus.folder).uses, word_forms.stems)
    rows = [
        evidence.features(
            normal_form(text[start:end]), normal_form(proposals.describe(edit)[0]), non_word
        )
        for start, end, edit, non_word in zip(starts, ends, choices.edits, non_words, strict=True)
    ]
    more = {name: np.array([row.get(name, 0) for row in rows]) for name in EVIDENCE_FEATURES}
    is_clean = starts >= sum(len(typed) + 2 for typed, _ in corpus.typos)
    return examples._replace(
        columns=examples.columns | more, counts=np.where(is_clean, CLEAN_COPIES, 1)
    )


def joined(parts: Sequence[tuning.Examples]) -> tuning.Examples:
    columns = {name: np.concatenate([p.columns[name] for p in parts]) for name in parts[0].columns}
    places = [part.places.astype(np.int64) + (n << 32) for n, part in enumerate(parts)]
    right, counts = ([getattr(part, field) for part in parts] for field in ("right", "counts"))
    return tuning.Examples(columns, *map(np.concatenate, (right, places, counts)))


def fitted(projects: Sequence[Corpus]) -> dict[str, float]:
    """Fit all the weights together, with a prior around those for everyday text."""
    prior = Spelling().default_weights()
    corrector = Corrector(Spelling(), load_ngrams(technical.TechnicalProse.model), (), prior)
    weights: dict[str, float] = {}
    for _ in range(ROUNDS):
        examples = joined([examples_of(corrector, project) for project in projects])
        strengths = np.array([1e6 if name in NOT_FITTED else STRENGTH for name in examples.columns])
        weights = examples.fit(prior, strengths)
        corrector.weights |= {n: w for n, w in weights.items() if n not in EVIDENCE_FEATURES}
    return {n: w for n, w in weights.items() if n not in NOT_FITTED}


def save(weights: Mapping[str, float], for_domain: Path, for_evidence: Path) -> None:
    for path, is_evidence in ((for_domain, False), (for_evidence, True)):
        own = {n: w for n, w in weights.items() if (n in EVIDENCE_FEATURES) == is_evidence}
        path.write_text(json.dumps(own, indent=0, sort_keys=True) + "\n")


if __name__ == "__main__":
    with setup(__doc__) as bench:
        save(fitted([*corpora(bench)]), technical.WEIGHTS, judging.WEIGHTS)
