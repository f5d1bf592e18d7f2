"""Checks a whole experiment, and then runs the steps that have not been run before."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from msgspec import Struct

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import MissingExtra, RescorerError
from rescorer.experiment.config_file import ConfigFile
from rescorer.experiment.grid import Grid
from rescorer.experiment.held_out import HeldOutText, Profile, leaked_lines
from rescorer.experiment.recipes import LoadRecipe, NgramRecipe, Recipe, Text
from rescorer.experiment.steps import Facts, Steps, digest, read_if_intact
from rescorer.experiment.task import Outcome, Outputs, Task
from rescorer.experiment.task_data import TaskData
from rescorer.experiment.vocabulary import share_vocabulary
from rescorer.io.lines import check_encoding
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.languages import check_language_code, primary_language
from rescorer.runtime.executor import Executor
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

T = TypeVar("T")


class Baselines(Struct):
    """A task's first pass, its outputs without a model, and the best choice of candidates."""

    baseline: Outputs | None
    without_model: Outputs | None
    oracle: Outputs | None


class Run(NamedTuple):
    """One model's results. A part that failed is absent, and has its message in `errors`."""

    facts: Facts
    profile: Profile | None
    texts: dict[str, dict[str, Any]]
    seen: dict[str, int]
    tasks: dict[str, Outcome]
    errors: dict[str, str]


def references_of(task: str) -> str:
    """Return the name under which a task's references serve as a held-out text."""
    return f"{task} references"


class Experiment:
    """The models, texts and tasks of a config, which are all checked before any is run."""

    def __init__(self, file: ConfigFile, folder: Path) -> None:
        self.file, self.config = file, (config := file.config)
        with file.located("language"):
            check_language_code(config.language)
        self._language = primary_language(config.language)
        with file.located("encoding"):
            check_encoding(config.encoding)
        if not (config.texts or config.tasks):
            raise file.error("there is nothing to measure. Add texts or tasks.")
        self._steps = Steps(folder)
        self._grid, self._vocabulary = Grid(file, self._steps), None
        if isinstance(config.shared_vocabulary, str):
            self._vocabulary = self._grid.named(config.shared_vocabulary, "shared_vocabulary")
        self.texts: dict[str, HeldOutText] = {}
        for name, files in config.texts.items():
            with file.located("texts", name):
                text = Text(file.paths(files, "texts", name), config.encoding)
                self.texts[name] = HeldOutText.of(text)
        self.tasks: dict[str, Task] = {}
        for name in config.tasks:
            data = TaskData(file, name)
            with file.located("tasks", name):
                self.tasks[name] = task = data.task(data)
            if (label := references_of(name)) in self.texts:
                raise file.error("a task's text has this name. Rename it.", "texts", label)
            lines = [line for n in task.tested for line in task.references[n]]
            self.texts[label] = HeldOutText(lines, {"references": digest(lines)})

    def baselines(self, task: Task) -> Baselines:
        def find() -> Baselines:
            return Baselines(task.baseline(), task.without_model(), task.oracle())

        try:
            return self._steps.result(Baselines, task.facts, find)
        except MissingExtra:  # Only the language's default model needs the extra, so go on.
            return Baselines(task.baseline(), None, task.oracle())

    def prepared(self) -> Self:
        """Give the models their shared vocabulary, if the config asks for one, and return self."""
        if self.config.shared_vocabulary:
            with self.file.located("shared_vocabulary"):
                share_vocabulary(self._grid, self._vocabulary, self._steps)
        return self

    def run(self, executor: Executor, is_small: bool) -> dict[str, Run]:
        """Evaluate every model. `prepared` must have been called first.

        Threads do not speed up one model's work on small inputs, so the models then run in forks.
        """
        runs, names = {}, [*self._grid.recipes]
        recipes = self._grid.recipes.values()
        forks = is_small and not executor.is_remote and all(r.is_fork_safe() for r in recipes)
        for task in self.tasks.values():
            self.baselines(task)  # This caches them, so that no worker computes them again.
        with progress("Evaluating models", len(names)) as advance:
            results = executor.map(self._run, names, fork_safe=forks)
            for name, run in zip(names, results, strict=True):
                runs[name] = run
                advance(1)
        return runs

    def _run(self, model_name: str) -> Run:
        """Evaluate one model, which is made only if some step's result is not in the cache."""
        recipe = self._grid.recipes[model_name]
        # Models that share counts come one after another, so the other counts can be freed.
        for counts in self._grid.counts.values():
            if isinstance(recipe, NgramRecipe) and counts is not recipe.counts:
                counts.counted = None
        errors: dict[str, str] = {}

        def attempt(part: str, work: Callable[[], T]) -> T | None:
            try:
                return work()
            except Exception as error:  # A plugin's bug or a lack of memory fails only this part.
                errors[part] = str(error) if isinstance(error, RescorerError) else repr(error)
                log.warning("%s failed on %s: %s", recipe.name, part, errors[part])
                return None

        facts = attempt("loading", recipe.facts) or {}
        model = cache(partial(self._make, recipe, facts))

        def step(kind: type[T], part: str, inputs: object, work: Callable[[Scorer], T]) -> T | None:
            return attempt(
                part, lambda: self._steps.result(kind, [facts, inputs], lambda: work(model()))
            )

        first = next(iter(self.texts.values()))
        timing = partial(Profile.of, lines=first.lines)
        profile = step(Profile, "loading", first.facts, timing) if facts else None
        run = Run(facts, profile, texts={}, seen={}, tasks={}, errors=errors)
        if run.profile is None:
            return run
        for name, text in self.texts.items():
            if (figures := step(dict, name, text.facts, text.measure)) is not None:
                run.texts[name] = figures
        run.seen.update(attempt("the search for test sentences", partial(self._seen, recipe)) or {})
        with progress(f"Tasks of {recipe.name}", len(self.tasks)) as advance:
            for name, task in self.tasks.items():
                work = partial(task.run, without_model=self.baselines(task).without_model)
                if outcome := step(Outcome, name, task.facts, work):
                    run.tasks[name] = outcome
                advance(1)
        return run

    def _make(self, recipe: Recipe, facts: Facts) -> Scorer:
        path = self._steps.path("model", facts, ".rlm")
        model = read_if_intact(path, NgramModel.read) or recipe.make()
        made = not (isinstance(recipe, LoadRecipe) or path.exists())
        if self.config.keep_models and made and isinstance(model, NgramModel):
            model.save(path)
        model.name = recipe.name
        # A model that states no language has the default one.
        if (own := primary_language(model.language)) not in (DEFAULT_LANGUAGE, self._language):
            raise RescorerError(f"its language is not the experiment's. Set `language: {own}`.")
        return model

    def _seen(self, recipe: Recipe) -> dict[str, int]:
        """Count the lines of each held-out text that are also in the model's training text."""
        texts = {name: text.facts for name, text in self.texts.items()}
        found = [
            self._steps.result(dict, [each.facts, texts], partial(leaked_lines, each, self.texts))
            for each in recipe.texts() or ()
        ]
        return {name: len({n for f in found for n in f[name]}) for name in texts if found}
