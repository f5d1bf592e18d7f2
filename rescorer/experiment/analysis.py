"""Turns the runs of an experiment into its report: figures, intervals, tests and warnings."""

import shlex
from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import msgspec
import numpy as np

from rescorer.experiment.held_out import folded
from rescorer.experiment.list_task import ListTask
from rescorer.experiment.running import Baselines, Experiment, Run, references_of
from rescorer.experiment.steps import signature, versions
from rescorer.experiment.task import Changes, Outcome, Outputs, Rows, Task
from rescorer.plugins.contracts import Metric
from rescorer.ranking.normalised_metric import normalisation_of
from rescorer.ranking.significance import interval, p_value, resampled, spearman
from rescorer.runtime.arrays import Array

Report = dict[str, Any]
VERSION = 2
SIGNIFICANCE_LEVEL = 0.05
_MIN_RATIO = 1.01  # Perplexities that are nearer each other than this count as equal.
_LISTED = 10  # The report lists this many examples, and this many disagreements.


def analyse(experiment: Experiment, runs: Mapping[str, Run]) -> Report:
    """Build the report, as plain values that can be written as JSON."""
    groups = _groups(runs)
    models = {
        name: {
            "group": groups.get(name),
            **(msgspec.structs.asdict(run.profile) if run.profile else {}),
            "signature": signature(run.facts),
            "errors": run.errors,
            "texts": {
                text: figures
                | {"seen_in_training": run.seen.get(text)}
                | {"signature": signature(run.facts, experiment.texts[text].facts)}
                for text, figures in run.texts.items()
            },
        }
        for name, run in runs.items()
    }
    report: Report = {
        "version": VERSION,
        "versions": versions(),
        "command": shlex.join(["rescorer", "evaluate", str(experiment.file.path)]),
        "config": experiment.file.text,
        "seed": experiment.config.seed,
        "texts": {name: {"sentences": len(text.lines)} for name, text in experiment.texts.items()},
        "models": models,
        "tasks": {name: _task(experiment, name, runs, models) for name in experiment.tasks},
    }
    return report | {"notes": _notes(report, experiment.tasks)}


def _groups(runs: Mapping[str, Run]) -> dict[str, int]:
    """Number the models so that those with comparable perplexities share a number.

    The largest group is number 1.
    """
    keys = {
        name: run.profile.vocabulary or name
        for name, run in runs.items()
        if run.profile and any(run.texts.values())
    }
    numbers = {key: n for n, (key, _) in enumerate(Counter(keys.values()).most_common(), 1)}
    return {name: numbers[key] for name, key in keys.items()}


class SystemScores:
    """One metric for several systems, on the test items and on each resample of them."""

    def __init__(self, metric: Metric, rows: Mapping[Any, Rows]) -> None:
        self._sign = 1 if metric.higher_is_better else -1
        statistics = np.stack([*rows.values()], axis=1)  # The axes are item, system and statistic.
        values = metric.figure(statistics.sum(axis=0))
        samples = metric.figure(resampled(statistics))
        self.values: dict[Any, float] = dict(zip(rows, values.tolist(), strict=True))
        self._samples: dict[Any, Array] = dict(zip(rows, samples.T, strict=True))

    def merit(self, system: Any) -> float:
        """Return a system's figure, negated if necessary so that higher is better."""
        return self._sign * self.values[system]

    def figure(self, system: Any) -> Report:
        return {"value": self.values[system], "interval": interval(self._samples[system])}

    def gain(self, system: Any, other: Any) -> Report:
        """Return the gain of `system` over `other`, with its interval and p-value."""
        gains = self._sign * (self._samples[system] - self._samples[other])
        gain = self.merit(system) - self.merit(other)
        return {"gain": gain, "gain_interval": interval(gains), "p": p_value(gains)}


# The keys of the systems that are not models. They are numbers, so no model's name can clash with
# them. A model that has a system without it of its own keeps that under `(_NO_MODEL, name)`.
_BASELINE, _ORACLE, _NO_MODEL = range(3)


def _task(experiment: Experiment, name: str, runs: Mapping[str, Run], models: Report) -> Report:
    """Build one task's part of the report."""
    task = experiment.tasks[name]
    outcomes = {model: run.tasks[name] for model, run in runs.items() if name in run.tasks}
    systems = _systems(task, experiment.baselines(task), outcomes)
    scores = {
        key: SystemScores(metric, {system: each.statistics[n] for system, each in systems.items()})
        for n, (key, metric) in enumerate(task.metrics.items())
        if systems
    }
    main = next(iter(scores.values()), None)
    best = max(outcomes, key=main.merit, default=None) if main else None

    def figures(system: Any) -> Report | None:
        if system not in systems:
            return None
        found = {key: each.figure(system) for key, each in scores.items()}
        # A model's gain is measured from the first of these systems that the task has.
        rivals = [key for key in ((_NO_MODEL, system), _NO_MODEL, _BASELINE) if key in systems]
        if system in outcomes and rivals:
            for key, each in scores.items():
                found[key] |= {f"model_{k}": v for k, v in each.gain(system, rivals[0]).items()}
                found[key]["without_model"] = each.values[rivals[0]]
        return found

    return {
        "app": task.facts["app"],
        "items": len(task.tested),
        "tuning": _tuning_description(task),
        "synthetic": bool(task.entry.synthetic),
        "seen_in_tuning": _seen_in_tuning(task),
        "metrics": {
            key: {
                "label": metric.label,
                "normalisation": normalisation_of(metric),
                "higher_is_better": metric.higher_is_better,
                "signature": metric.signature({len(task.references[n]) for n in task.tested}),
            }
            for key, metric in task.metrics.items()
        },
        "signature": signature(task.facts),
        "baseline": figures(_BASELINE),
        "without_model": figures(_NO_MODEL),
        "oracle": figures(_ORACLE),
        "best": best,
        "tied": [model for model in outcomes if main and main.merit(model) == main.merit(best)],
        "models": {
            model: {
                "metrics": figures(model),
                "p_against_best": main and main.gain(model, best)["p"],
                "signature": signature(runs[model].facts, task.facts),
                "weights": outcome.weights,
                "curve": outcome.curve,
                "since_no_model": _changes(outcome.since_no_model),
            }
            for model, outcome in outcomes.items()
        },
        "guides": {
            text: _perplexity_as_guide(main, {m: models[m] for m in outcomes}, text)
            for text in (*experiment.config.texts, references_of(name))
            if main
        },
    }


def _changes(fates: Mapping[str, Changes]) -> Report:
    examples = {fate: msgspec.to_builtins(each.examples[:_LISTED]) for fate, each in fates.items()}
    return {fate: each.count for fate, each in fates.items()} | {"examples": examples}


def _systems(
    task: Task, baselines: Baselines, outcomes: Mapping[str, Outcome]
) -> dict[Any, Outputs]:
    """Collect the outputs of each model, and of the systems to compare them with.

    If each model has an oracle of its own, the best of them stands for all.
    """
    possible: dict[Any, Outputs | None] = {model: each.outputs for model, each in outcomes.items()}
    possible |= {_BASELINE: baselines.baseline, _NO_MODEL: baselines.without_model}
    possible |= {(_NO_MODEL, model): each.without_model for model, each in outcomes.items()}
    systems = {key: outputs for key, outputs in possible.items() if outputs}
    possible_oracles = [baselines.oracle, *(each.oracle for each in outcomes.values())]
    if oracles := [oracle for oracle in possible_oracles if oracle]:
        best_of = max if task.main_metric.higher_is_better else min
        systems[_ORACLE] = best_of(oracles, key=task.figure)
    return systems


def _tuning_description(task: Task) -> str:
    entry = task.entry
    if entry.tune or entry.split:
        tuning_items, _ = task.folds[0]
        return f"tuned on {len(tuning_items):,} other items"
    return f"{entry.folds}-fold cross-validation" if entry.folds else "untuned"


def _seen_in_tuning(task: Task) -> int:
    """Count the test items whose reference is also among the tuning items of their fold."""
    forms, count = [folded(references[0]) for references in task.references], 0
    for tuning, testing in task.folds:
        seen = {forms[n] for n in tuning} - {""}
        count += sum(forms[n] in seen for n in testing)
    return count


def _perplexity_as_guide(scores: SystemScores, models: Report, text: str) -> Report:
    """Measure how well perplexity on a text predicts the order of the models on a task.

    Only the largest group of models with comparable perplexities takes part.
    """
    perplexities = {
        name: model["texts"][text]["perplexity"]
        for name, model in models.items()
        if model["group"] == 1 and model["texts"].get(text, {}).get("perplexity", np.inf) < np.inf
    }
    ranked = sorted(perplexities, key=perplexities.__getitem__)
    pairs = [
        (a, b) for a, b in combinations(ranked, 2) if _MIN_RATIO * perplexities[a] < perplexities[b]
    ]
    disagreements = [
        {"lower_perplexity": a, "better": b, **scores.gain(b, a)}
        for a, b in pairs
        if scores.merit(b) > scores.merit(a)
    ]
    clearest_first = sorted(disagreements, key=lambda pair: (pair["p"], -pair["gain"]))
    losses = [-scores.merit(name) for name in perplexities]
    return {
        "models": ranked,
        "spearman": spearman([*perplexities.values()], losses) if len(ranked) > 2 else None,
        "pairs": len(pairs),
        "disagreeing": len(disagreements),
        "significant": sum(pair["p"] < SIGNIFICANCE_LEVEL for pair in disagreements),
        "disagreements": clearest_first[:_LISTED],
    }


def _notes(report: Report, tasks: Mapping[str, Task]) -> list[str]:
    """List the failures, and the reasons to distrust any of the report's figures."""
    models = report["models"]
    notes = [
        f"{name} failed on {part}: {message}"
        for name, model in models.items()
        for part, message in model["errors"].items()
    ]
    if len({model["group"] for model in models.values()} - {None}) > 1:
        notes.append(
            "Perplexities marked with different letters are not comparable, since their "
            "vocabularies or tokenizers differ. Set shared_vocabulary, or compare bits per "
            "character where few words are unknown."
        )
    for name, text in report["texts"].items():
        counts = (m["texts"].get(name, {}).get("seen_in_training") or 0 for m in models.values())
        if seen := max(counts):
            notes.append(
                f"{name}: {seen:,} of {text['sentences']:,} sentences are in training text."
            )
    for name, task in report["tasks"].items():
        if seen := task["seen_in_tuning"]:
            notes.append(
                f"{name}: {seen:,} of {task['items']:,} test sentences are in tuning data."
            )
        if task["tuning"] == "untuned" and isinstance(tasks[name], ListTask):
            notes.append(f"{name}: untuned weights are cautious. Give tune, split or folds.")
        if isinstance(tasks[name], ListTask) and (idle := _idle_models(task)):
            notes.append(
                f"{name}: {', '.join(idle)} changed no winner, so the gain is 0. The figure "
                "differs from that of no model only by the chances of tuning the other weights."
            )
        if task["synthetic"]:
            notes.append(f"{name}: the errors are synthetic, and real ones may differ.")
    return notes


def _idle_models(task: Report) -> list[str]:
    """List the models that changed no winner, and yet differ from the task's row of no model."""
    metric = next(iter(task["metrics"]))
    usual = task["without_model"][metric]["value"]
    results = task["models"].items()
    return [name for name, each in results if each["metrics"][metric]["without_model"] != usual]
