"""The job of `rescorer decode`: decodes a stream of utterances, writes them, and sums them up."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from rescorer.errors import RescorerError
from rescorer.plugins.contracts.batch import RankedBatch
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.ranking.summary import Summary
from rescorer.ranking.tuning import cross_validation
from rescorer.runtime.progress import progress
from rescorer_plugins.speech.contracts import Utterance, Weights
from rescorer_plugins.speech.decoder import DecodedUtterance, SpeechDecoder

_MEASURED_TOGETHER = 200


def check_tuning(
    tune: object, tune_references: object, weights: object, folds: int | None, references: object
) -> None:
    if sum(option is not None for option in (tune, weights, folds)) > 1:
        raise RescorerError("Give only one of --tune, --weights and --folds.")
    if bool(tune) != bool(tune_references):
        raise RescorerError("Give --tune DEV together with its references, --tune-reference FILE.")
    if folds is not None and not references:
        raise RescorerError("--folds needs references. Give --reference FILE.")


def cross_validated(
    decoder: SpeechDecoder,
    utterances: Sequence[Utterance],
    folds: int,
    n_best: int,
    seed: int,
    regularisation: float,
) -> Iterator[DecodedUtterance]:
    """Decode each of `folds` consecutive parts with settings that are tuned on the other parts."""
    if not 2 <= folds <= len(utterances):
        raise RescorerError(
            f"--folds is {folds}. Choose from 2 to the number of utterances, {len(utterances):,}."
        )
    with progress("Cross-validating", folds) as advance:
        for rest, part in cross_validation(len(utterances), folds):
            settings = decoder.tune([utterances[n] for n in rest], seed, regularisation)
            held_out = [utterances[n] for n in part]
            yield from decoder.decode(held_out, settings, n_best, first_pass=True)
            advance(1)


class Transcriber:
    """Turns decoded utterances into the lists that are written, and measures them on the way."""

    def __init__(
        self, decoder: SpeechDecoder, n_best: int, consensus: bool, tuned_on: Set[object]
    ) -> None:
        """`tuned_on` has the id and the references of each utterance that was tuned on."""
        self._tuned_on, self._overlap = tuned_on, 0
        self._decoder, self._n_best, self._consensus = decoder, n_best, consensus
        self._summary, self._candidates = Summary(decoder.ranker, ablates=False), 0

    def summary(self, weights: Weights, origin: str, folds: int | None) -> dict[str, Any]:
        counts = {"candidates": self._candidates, "lists_tuned_on": self._overlap}
        return self._summary.as_dict(origin, folds) | counts | {"weights": weights}

    def lists(self, decoded: Iterable[DecodedUtterance]) -> Iterator[CandidateList]:
        measured: list[CandidateList] = []
        with progress("Decoding", None) as advance:
            for each in decoded:
                written, whole = self._finished(each)
                measured.append(whole)
                if len(measured) == _MEASURED_TOGETHER:
                    self._summary.add(self._summary.tally(RankedBatch.of(measured)))
                    measured = []
                self._candidates += len(written.candidates)
                self._overlap += (each.utterance.id, each.utterance.references) in self._tuned_on
                advance(1)
                yield written
        if measured:
            self._summary.add(self._summary.tally(RankedBatch.of(measured)))

    def _finished(self, decoded: DecodedUtterance) -> tuple[CandidateList, CandidateList]:
        """Return the list to write, and a copy to measure with the first pass and the oracle."""
        ranked, found = decoded.ranked, decoded.found
        fields = ranked.fields | ({"seconds": found.seconds} if found.seconds is not None else {})
        if references := ranked.references:
            several = len(references) > 1
            fields |= {"references": references} if several else {"reference": references[0]}
        if not self._consensus:
            chosen = decoded.best(self._n_best)
        elif found.consensus:
            words, fields["confusion_network"] = found.consensus()
            text = " ".join(word.word for word in words)
            chosen = [decoded.candidate(Candidate(text, position=-1), words)]
        else:
            raise RescorerError("--consensus is for lattices. Leave it out for CTC output.")
        others = [candidate for candidate in ranked.candidates if candidate.position == 0]
        for reference in references:
            if (oracle := self._decoder.searcher.oracle(decoded.utterance, reference)) is not None:
                fields.setdefault("oracle", oracle)
                others.append(Candidate(oracle, position=-1))
        written = CandidateList(chosen, references, fields, ranked.where)
        return written, CandidateList([*chosen, *others], references, fields, ranked.where)
