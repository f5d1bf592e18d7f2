"""Puts the normaliser in front of a metric, so that tuning and every figure see the same texts."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from rescorer.plugins.contracts import Language, Metric
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.plugins.languages import find_language
from rescorer.plugins.normaliser import Normaliser, check_normaliser, default_normaliser
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec
from rescorer.runtime.arrays import Array


class NormalisedMetric(Metric):
    """The metric that a spec names, on normalised texts."""

    def __init__(
        self,
        spec: Spec,
        language: str,
        normalise: str | None = None,
        *,
        case: bool = False,
        punctuation: bool = False,
        is_spoken: bool = False,
        has_one_case: bool = False,
        gives_advice: bool = True,
    ) -> None:
        """`normalise`, `case` and `punctuation` are the user's wishes, as are the spec's options.

        Without any, an error rate of spoken texts chooses its normaliser by the first lists.
        For a recogniser that `has_one_case`, case counts only if the user names `none`.
        """
        check_normaliser(normalise)
        self.name, plugin, options = registry().choose("metric", spec)
        case = case or bool(options.get("lowercase"))
        punctuation = punctuation or options.get("punctuation") is False
        self._may_choose = (
            is_spoken and plugin.is_error_rate and not (normalise or case or punctuation)
        )
        case = case or (has_one_case and not normalise)
        if "lowercase" in options and not plugin.is_error_rate:
            options["lowercase"] = case  # It is part of sacrebleu's signature.
        self._metric: Metric = registry().create("metric", {"name": self.name, **options})
        self._metric.language = self.language = language
        self._metric.gives_advice = gives_advice and not normalise
        self.label, self.higher_is_better = plugin.label, plugin.higher_is_better  # type: ignore[misc]
        self._normalise, self._parts = normalise, {"case": case, "punctuation": punctuation}
        self.is_chosen = False
        """Whether the lists' conventions, and not the user, called for the normaliser."""

    def choose(self, lists: Sequence[CandidateList]) -> None:
        """Choose the normaliser by the first pass of these lists. Only the first call counts."""
        if not self._may_choose:
            return
        self._may_choose = False
        fold = str.lower if self._parts["case"] else str
        pairs = ((fold(_first_pass(item)), fold(item.references[0])) for item in lists)
        self._normalise = default_normaliser(pairs, Language()).name
        self.is_chosen = self._normalise != "none"

    @cached_property
    def normaliser(self) -> Normaliser:
        self.choose([])
        is_plain = self._normalise in (None, "none")
        language = Language() if is_plain else find_language(self.language)
        return Normaliser(self._normalise, language, **self._parts)

    def _normalised(self, texts: Sequence[str]) -> Sequence[str]:
        return texts if self.normaliser.label == "none" else [*map(self.normaliser, texts)]

    def _normalised_list(self, item: CandidateList) -> CandidateList:
        normal = self.normaliser
        return replace(
            item,
            candidates=[replace(each, text=normal(each.text)) for each in item.candidates],
            references=[*map(normal, item.references)],
            source=item.source and normal(item.source),
        )

    def statistics(
        self, texts: Sequence[str], references: Sequence[str]
    ) -> Sequence[Sequence[float]] | Array:
        return self._metric.statistics(self._normalised(texts), self._normalised(references))

    def batch_statistics(self, lists: Sequence[CandidateList]) -> Array:
        self.choose(lists)
        if self.normaliser.label != "none":
            lists = [*map(self._normalised_list, lists)]
        return self._metric.batch_statistics(lists)

    def counts(
        self, texts: Sequence[str], references: Sequence[Sequence[str]]
    ) -> Mapping[str, int]:
        if self.normaliser.label != "none":
            texts, references = self._normalised(texts), [*map(self._normalised, references)]
        return self._metric.counts(texts, references)

    def figure(self, statistics: Array) -> Array:
        return self._metric.figure(statistics)

    def loss(self, statistics: Array) -> Array:
        return self._metric.loss(statistics)

    def sentence_loss(self, statistics: Array) -> Array:
        return self._metric.sentence_loss(statistics)

    def signature(self, reference_counts: set[int]) -> str | None:
        own, label = self._metric.signature(reference_counts), self.normaliser.label
        return f"{own}|normalise:{label}" if own and label not in ("none", "case") else own


def normalisation_of(metric: Metric) -> str:
    """Return the label of a metric's normaliser. A task's own metric has none."""
    return metric.normaliser.label if isinstance(metric, NormalisedMetric) else "none"


def _first_pass(item: CandidateList) -> str:
    """Return the decoder's choice, whether or not the list has been ranked."""
    return min(item.candidates, key=lambda candidate: candidate.position != 0).text
