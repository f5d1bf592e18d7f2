"""The result of `revise`: the transcript, its changes, and any figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rescorer.errors import RescorerError, printable
from rescorer.io.streams import FilePath, is_standard, uncompressed, writing
from rescorer.ranking.rescoring import checked_writer
from rescorer.ranking.weights_file import WeightsFile, write_weights
from rescorer.runtime.overwriting import Guard, guarded
from rescorer.transcripts.json_dialects import DIALECTS
from rescorer.transcripts.tokens import joined, texts_of
from rescorer.transcripts.transcript import Transcript
from rescorer_plugins.speech.defaults import FORMAT_BY_EXTENSION
from rescorer_plugins.speech.measuring.pairing import PairedTexts, paired
from rescorer_plugins.speech.measuring.tables import Figures, as_text
from rescorer_plugins.speech.revising.reviser import Change, Draft, Reviser

_Measured = tuple[Figures, str]

# No writer makes files with these extensions, so they suit only the forms that already are such.
_KEPT_ONLY = {
    **dict.fromkeys((".json", ".jsonl"), (*DIALECTS,)),
    **dict.fromkeys((".csv", ".tsv"), ("table",)),
    ".stm": ("stm",),
}


def to_measure(
    draft: Draft, reviser: Reviser, systems: Sequence[Transcript], correct: Sequence[Transcript]
) -> tuple[list[PairedTexts], list[str]]:
    """Pair the result with its references, beside each transcript that has all the utterances.

    NIST's references have alternatives and gaps, so they are paired as for `measure`.
    """
    names = [each.name for each in systems]
    if any(each.has_alternatives for each in correct):
        return paired([draft.transcript, systems[0]], correct), ["revised", names[0]]
    columns = zip(*(each.versions for each in reviser.utterances), strict=True)
    whole = [n for n, column in enumerate(columns) if all(each is not None for each in column)]
    rows: list[PairedTexts] = []
    for part, utterance in zip(draft.parts, reviser.utterances, strict=True):
        versions = part.words, *(utterance.versions[n] or () for n in whole)
        said, found = ([joined(texts_of(w)) for w in each] for each in (part.references, versions))
        rows.append(PairedTexts(f"{part.recording}-{len(rows)}", None, said, found))
    if reviser.is_recut:  # A word on the wrong side of a cut that was guessed is no error.
        rows = [_as_one(rows)]
    return rows, ["revised", *(names[n] for n in whole)]


def _as_one(rows: Sequence[PairedTexts]) -> PairedTexts:
    said, found = [row.references for row in rows], [row.transcripts for row in rows]
    texts = ([*map(" ".join, zip(*each, strict=True))] for each in (said, found))
    return PairedTexts(rows[0].id, None, next(texts), next(texts))


class Revision:
    """A revised transcript."""

    def __init__(
        self, draft: Draft, used: WeightsFile, origin: str, figures: _Measured | None, guard: Guard
    ) -> None:
        self._transcript, self._parts, self._guard = draft.transcript, draft.parts, guard
        self._used, self._origin, self._figures = used, origin, figures
        self.changes: Sequence[Change] = draft.changes
        """The changes of the vote in their order, and then those for names."""
        self.weights = dict(used.weights or {})

    @property
    def text(self) -> str:
        """The words alone, with a line for each recording, or for each line of plain text."""
        return "\n".join(joined(texts_of(part.words)) for part in self._parts)

    @property
    def value(self) -> Any:
        """An object like the first transcript, or for a file its new content."""
        return self._transcript.value

    def summary(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        changes = [change._asdict() for change in self.changes]
        figures = self._figures[0] if self._figures else {}
        return figures | {"origin": self._origin, "weights": self.weights, "changes": changes}

    def report(self, explain: bool = False) -> str:
        """Return the summary as text. `explain` lists each change."""
        lines = [*map(self._line, self.changes if explain else ())]
        causes = Counter(change.cause for change in self.changes)
        words = sum(len(part.words) for part in self._parts)
        lines.append(
            f"Words: {words:,}   Changes by the vote: {causes['vote']:,}   "
            f"Names put in: {causes['name']:,}   Weights: {self._origin}"
        )
        tables = f"\n{as_text(*self._figures, with_details=False)}" if self._figures else ""
        return "\n".join(lines) + f"\n{tables}"

    def _line(self, change: Change) -> str:
        place = [change.recording] if self._transcript.has_ids else []
        if change.seconds is not None:
            place.append("{}:{:02}".format(*divmod(int(change.seconds), 60)))
        edit = f"{change.before} [{change.old} -> {change.new}] {change.after}".strip()
        return printable("  ".join([*place, f"{change.confidence:.2f}", change.cause, edit]))

    def save(self, path: FilePath, format: str | None = None) -> None:
        """Write the transcript in a `format`, or in that of the path's extension, or in its own."""
        transcript, extension = self._transcript, uncompressed(path).suffix.lower()
        if extension == ".txt" and transcript.is_continuous and transcript.form != "timed lines":
            format = format or "text"
        if not format and transcript.form not in _KEPT_ONLY.get(extension, [transcript.form]):
            raise RescorerError(
                f"{path}: {transcript.name} cannot be written as {extension}. Choose another "
                "extension, or give --output-format."
            )
        format = format or FORMAT_BY_EXTENSION.get(extension, transcript.form)
        with guarded(self._guard):
            if format != transcript.form:
                self._check_times(format)
                writer = checked_writer(format, None, None)
                with writing(path) as stream:
                    writer.write(transcript.as_lists(), stream)
            elif format != "folder":
                with writing(path) as stream:
                    transcript.write(stream)
            elif is_standard(path):
                raise RescorerError(
                    f"{transcript.name} is a folder. Name another with -o, or give --output-format."
                )
            else:
                transcript.write_folder(path)

    def _check_times(self, format: str) -> None:
        words = (word for part in self._transcript.recordings.values() for word in part)
        if format in ("ctm", "srt", "vtt") and any(word.start is None for word in words):
            raise RescorerError(
                f"{self._transcript.name} lacks the times that {format} needs. Put a transcript "
                "with times first, or choose another format."
            )

    def save_weights(self, path: FilePath) -> None:
        """Write the weights, for `weights` and `--weights`."""
        with guarded(self._guard), writing(path) as stream:
            write_weights(self._used, stream)
