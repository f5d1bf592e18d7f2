"""The job that `rescorer.rescore` returns: lists to iterate over, to write, or to sum up."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from functools import partial
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple

from rescorer.errors import RescorerError, near_match
from rescorer.io.streams import FilePath, writing
from rescorer.plugins.contracts import Format, Metric
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.plugins.contracts.fitted import Fitted
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, parse_spec
from rescorer.ranking.batch_job import rescore_into
from rescorer.ranking.inputs.lists import Input
from rescorer.ranking.overlap import Overlap
from rescorer.ranking.ranker import Ranker
from rescorer.ranking.summary import Summary
from rescorer.ranking.summary_text import summary_text
from rescorer.runtime.executor import open_executor
from rescorer.runtime.overwriting import Guard, announce_outputs, guarded_method
from rescorer.runtime.progress import hide_progress_beside


class TuningPlan(NamedTuple):
    """The source of a job's weights, with the settings for tuning them."""

    origin: str
    """A description of where the weights come from, for the summary."""
    seed: int
    regularisation: float
    dev: Callable[[], Input] | None = None
    """A function that reads the development lists, if the job is to tune on them first."""
    folds: int | None = None
    tuned_on: str | None = None
    """The hash of the lists that weights from a file were tuned on."""


class Rescoring(Iterator[CandidateList]):
    """Ranked lists, which are made as they are needed. They can be iterated or written once."""

    def __init__(
        self,
        given: Input,
        ranker: Ranker,
        plan: TuningPlan,
        guard: Guard,
        loaders: Mapping[str, Callable[[], object]],
    ) -> None:
        """Set up the job without ranking anything yet.

        `guard` knows the inputs so far, which `write` refuses to overwrite. `loaders`
        has a function for each model's label, with which a cluster's worker loads that model.
        """
        self._given, self._ranker, self._plan = given, ranker, plan
        self._guard, self._loaders = guard, loaders
        self._overlap = Overlap(plan.tuned_on)
        self._is_started = False
        self._ranked = self._rank()

    @property
    def metric(self) -> Metric:
        return self._ranker.metric

    def __next__(self) -> CandidateList:
        return next(self._ranked)

    def close(self) -> None:
        self._ranked.close()

    def summary(self, ranked: Iterable[CandidateList] | None = None) -> dict[str, Any]:
        """Rank all the lists and sum them up, or sum up the `ranked` lists that this job gave."""
        summary = Summary(self._ranker, self._overlap)
        deque(summary.observe(self._rank() if ranked is None else ranked), maxlen=0)
        return summary.as_dict(self._plan.origin, self._plan.folds)

    @guarded_method
    def write(
        self, output: FilePath, format: Spec = "jsonl", *, cluster: str | None = None
    ) -> dict[str, Any]:
        """Rank all the lists into a file, on every core or on a cluster, and return the summary."""
        writer = checked_writer(format, self._plan.folds, cluster)
        announce_outputs([output])
        summary = Summary(self._ranker, self._overlap)
        with writing(output) as stream, open_executor(cluster) as executor:
            for label, load in self._loaders.items():
                executor.reload(self._ranker.models[label], load)
            self._start()
            hide_progress_beside(stream)
            if self._plan.folds is None:
                rescore_into(stream, self._given, writer, summary, executor)
            else:
                writer.write(summary.observe(self._rank_all(self._given.lists())), stream)
        return summary.as_dict(self._plan.origin, self._plan.folds)

    def fitted(self) -> Fitted:
        """Tune the weights on the job's own lists. This is the work of `rescorer.fit`."""
        ranker, plan, app = self._ranker, self._plan, self._given.application
        # Cross-validated figures are held out, so their summary must not report an overlap.
        overlap = self._overlap if plan.folds is None else Overlap()
        lists = list(overlap.tuning(self._given.lists()))
        if plan.folds is None:
            ranker.tune(lists, plan.seed, plan.regularisation)
        summary = partial(self.summary, self._rank_all(lists))
        weights = dict(ranker.weights or {})

        def write(stream: BinaryIO) -> None:
            from rescorer.ranking.weights_file import WeightsFile, write_weights

            if (label := ranker.metric.normaliser.label) != "none":
                stream.write(f"# Tuned with the normalisation: {label}\n".encode())
            write_weights(WeightsFile(weights, app, overlap.tuned_on), stream)

        describe = partial(summary_text, metric=self.metric.label)
        return Fitted(weights, summary, describe, write, app, overlap.tuned_on, self.metric)

    def _start(self) -> None:
        """Mark the input as used, and tune the weights if there are development lists."""
        if self._is_started:
            raise RescorerError(
                "These lists have been ranked already. Pass those that you kept to summary(), "
                "or call rescore again."
            )
        self._is_started, plan = True, self._plan
        if plan.dev:
            lists = self._overlap.tuning(plan.dev().lists())
            self._ranker.tune(lists, plan.seed, plan.regularisation)

    def _rank(self) -> Generator[CandidateList, None, None]:
        self._start()
        yield from self._rank_all(self._given.lists())

    def _rank_all(self, lists: Iterable[CandidateList]) -> Iterator[CandidateList]:
        plan = self._plan
        if plan.folds is None:
            return self._ranker.rank(lists)
        return self._ranker.cross_validate(lists, plan.folds, plan.seed, plan.regularisation)


def checked_writer(format: Spec, folds: int | None, cluster: str | None) -> Format:
    """Make the format that writes the lists, and refuse bad options before any work."""
    if folds and cluster:
        raise RescorerError("--folds needs all the lists in one place. Leave out --cluster.")
    if (name := parse_spec(format)[0]) not in registry().entries("format"):
        plugins = registry().load_all("format")
        writers = [entry.name for entry, plugin in plugins if plugin.write is not Format.write]
        cause = near_match(name, writers)
        raise RescorerError(
            f"There is no output format {name!r}.{cause} Choose from {', '.join(writers)}."
        )
    writer: Format = registry().create("format", format)
    writer.write([], BytesIO())  # A format that is only read refuses this.
    return writer
