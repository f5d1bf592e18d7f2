"""Checks the records that candidate lists come as, whether from JSON or from Python."""

from typing import Any

from rescorer.errors import RescorerError, quote
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.runtime.notes import log

MAX_CANDIDATES = 100_000
MAX_SCORE = 1e100  # The limit keeps weighted sums from overflowing.

_EXAMPLE = '{"candidates": [{"text": "a b", "scores": {"first_pass": -4.1}}, ...]}'
_LIST_KEYS = frozenset({"candidates", "reference", "references"})
_CANDIDATE_KEYS = frozenset({"text", "scores"})
_USE_SCORE = 'To use it, give each candidate "scores": {"first_pass": NUMBER}.'
_NEAR_MISSES = {
    "ref": 'To measure against it, name it "reference".',
    "refs": 'To measure against it, name it "references".',
}


class RecordParser:
    """Turns the records of one input into candidate lists."""

    def __init__(self) -> None:
        self._checked_keys = {known: set(known) for known in (_LIST_KEYS, _CANDIDATE_KEYS)}

    def parse(self, record: Any, where: str) -> CandidateList:
        """Turn a record into a list. `where` is the record's file and line, for messages."""
        try:
            return self._list(record, where)
        except RescorerError as error:
            raise RescorerError(f"{where}: {error}") from None

    def _list(self, record: Any, where: str) -> CandidateList:
        if not isinstance(record, dict):
            raise RescorerError(f"the record is not an object. Write each one like {_EXAMPLE}.")
        self._check_keys(record, _LIST_KEYS, where)
        items = record.get("candidates")
        if not isinstance(items, list | tuple):
            raise RescorerError(f'there is no "candidates" list. Write it like {_EXAMPLE}.')
        if not items:
            raise RescorerError(
                'the "candidates" list is empty. Remove it, or give a candidate with empty text.'
            )
        if len(items) > MAX_CANDIDATES:
            raise RescorerError(f"over {MAX_CANDIDATES:,} candidates. Keep only the best.")
        candidates = [self._candidate(item, n, where) for n, item in enumerate(items, 1)]
        source = record["source"] if isinstance(record.get("source"), str) else None
        document = None if record.get("document") is None else str(record["document"])
        return CandidateList(
            candidates, _references(record), record, where, source, document=document
        )

    def _candidate(self, item: Any, number: int, where: str) -> Candidate:
        if isinstance(item, str):
            return Candidate(item, {}, {"text": item})
        if isinstance(item, dict):
            self._check_keys(item, _CANDIDATE_KEYS, where)
            if isinstance(text := item.get("text"), str):
                return Candidate(text, _scores(item.get("scores"), number), item)
        raise RescorerError(
            f'candidate {number} has no text. Make it a string, or an object with a "text" string.'
        )

    def _check_keys(self, record: dict[str, Any], known: frozenset[str], where: str) -> None:
        """Warn of, or refuse, an unknown key that looks like a mistake for a known one.

        Other unknown keys pass through to the output. Each key is examined once in an input.
        """
        checked = self._checked_keys[known]
        if checked.issuperset(record):
            return
        for key in [key for key in record if key not in checked]:
            checked.add(key)
            folded = str(key).strip().lower()
            if folded in known and folded not in record:
                raise RescorerError(f'the key "{key}" must be written "{folded}".')
            if known is _CANDIDATE_KEYS:
                number = type(record[key]) in (int, float) and folded not in ("id", "rank", "total")
                remedy = _USE_SCORE if number and not record.get("scores") else None
            elif folded.startswith("score"):
                remedy = _USE_SCORE if isinstance(record[key], list) else None
            else:
                remedy = None if len(known & record.keys()) > 1 else _NEAR_MISSES.get(folded)
            if remedy:
                log.warning('%s: the key "%s" is not used. %s', where, key, remedy)


def _references(record: dict[str, Any]) -> list[str]:
    if isinstance(record.get("reference"), list | tuple):
        raise RescorerError(
            '"reference" is a list. Join its words into a string, or name it "references" if it '
            "holds several texts."
        )
    references: list[str] = []
    for key in ("reference", "references"):
        value = record.get(key)
        values = [] if value is None else value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(text, str) for text in values):
            raise RescorerError(f'"{key}" is not text. Give a string, or a list of strings.')
        references = [*(text for text in references if text not in values), *values]
    return references


def _scores(given: Any, number: int) -> dict[str, float]:
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise RescorerError(
            f'the scores of candidate {number} have no names. Write {{"first_pass": NUMBER}}.'
        )
    scores = {}
    for name, value in given.items():
        try:
            scores[name] = score = float(value)
            valid = abs(score) <= MAX_SCORE and not isinstance(value, bool)
        except (TypeError, ValueError, OverflowError):
            valid = False
        if not valid:
            shown = "null" if value is None else quote(str(value))
            raise RescorerError(
                f'the score "{name}" of candidate {number} is {shown}. '
                f"Give a finite number within ±{MAX_SCORE:g}, or remove the candidate."
            )
    return scores
