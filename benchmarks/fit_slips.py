"""Fits the judge of unknown words on whole repositories, with their old typos put back.

The repositories also hold typos that nobody has fixed. unfixed_typos.txt lists those words, as a
language model labelled them, and every other unknown word counts as right. Set CLONES to the folder
of clones that the scorer takes.
"""

import csv
import json
import os
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness import Setup, setup
from rescorer.ranking.logistic_regression import logistic_regression
from rescorer_plugins.spelling.checking import slip_search, slips
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.file_job import Job, batches
from rescorer_plugins.spelling.checking.settings import find_settings
from rescorer_plugins.spelling.checking.walking import Walker

UNFIXED = Path(__file__).with_name("unfixed_typos.txt")
STRENGTH = 0.3
Row = dict[str, str]


class Example(NamedTuple):
    repository: str
    word: str
    features: Mapping[str, float]
    is_typo: bool


def scorer(bench: Setup) -> Any:
    sys.path.append(str(bench.data.resolve().parent / "tools"))
    return import_module("score_repositories")


def typos(bench: Setup) -> dict[str, list[Row]]:
    """The rows of the table, by repository."""
    found = defaultdict(list)
    with (bench.data / "repositories/typos.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            found[row["repository"]].append(row)
    return found


def checkout(bench: Setup, rows: Sequence[Row]) -> Path:
    """Check a repository out as the scorer does, with its typos and no spell checker's settings."""
    name, tool = rows[0]["repository"], scorer(bench)
    root = bench.scratch.resolve() / "repositories" / name.replace("/", "+")
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    tool.check_out(Path(os.environ["CLONES"]).resolve(), name, rows[0]["commit"], root)
    for path in [*root.iterdir()]:
        if path.is_file() and tool.SETTINGS.search(path.name):
            path.unlink()
    for row in rows:
        lines, n = tool.read(root / row["path"]).split("\n"), int(row["line"]) - 1
        start = int(row["column"]) - 1
        lines[n] = lines[n][:start] + row["typed"] + lines[n][start + len(row["meant"]) :]
        (root / row["path"]).write_bytes("\n".join(lines).encode())
    return root


def examples(bench: Setup) -> Iterator[Example]:
    """Yield each place of each unknown word that has a possible fix."""
    slip_search.HOPELESS = -np.inf
    known = typos(bench)
    wrong = {row["typed"].lower() for rows in known.values() for row in rows}
    wrong |= {*UNFIXED.read_text().split()}
    for name, rows in known.items():
        files = [*Walker(find_settings).files([str(checkout(bench, rows))])]
        for checker, project, _, read, _ in batches(Job(files)):
            documents = [each for each in read if isinstance(each, Document)]
            for document, verdict in zip(
                documents, checker.verdicts(documents, project), strict=True
            ):
                for case in checker.weigher(document, project).cases(document, verdict)[1]:
                    word = case.place.text.lower()
                    yield Example(name, word, case.features, word in wrong)


def fitted(given: Sequence[Example]) -> dict[str, float]:
    """The places of one word are far from independent, so together they count for less."""
    names = sorted({name for example in given for name in example.features})
    features = np.array([[each.features.get(name, 0) for name in names] for each in given], float)
    places = Counter((each.repository, each.word) for each in given)
    counts = np.array([places[each.repository, each.word] ** -0.5 for each in given])
    is_typo = np.array([each.is_typo for each in given])
    weights = logistic_regression(features, is_typo, np.zeros(len(names)), STRENGTH, None, counts)
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def save(weights: Mapping[str, float], path: Path) -> None:
    path.write_text(json.dumps(weights, indent=0) + "\n")


if __name__ == "__main__":
    with setup(__doc__) as bench:
        save(fitted([*examples(bench)]), slips.WEIGHTS)
