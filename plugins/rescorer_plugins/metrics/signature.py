from typing import Any


def signature_of(metric: Any, settings: dict[str, Any], reference_counts: set[int]) -> str:
    """Return sacrebleu's signature for a corpus with these numbers of references a sentence."""
    streams = [
        ["x" if n < count else None for count in reference_counts]
        for n in range(max(reference_counts))
    ]
    return str(metric(**settings, references=streams).get_signature())
