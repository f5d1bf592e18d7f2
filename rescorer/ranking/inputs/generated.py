"""Turns the Python objects that Hugging Face and CTranslate2 generate into candidate lists."""

import re
from collections.abc import Iterable, Mapping, Sequence
from inspect import signature
from itertools import groupby, pairwise
from typing import Any

from rescorer.errors import ArgumentError, RescorerError, as_texts, check_count
from rescorer.ranking.inputs.marks import plain
from rescorer.runtime.notes import log
from rescorer.text.pieces import detokenized

_Beam = tuple[list[str], Sequence[float]]

# Whisper's tokenizers do not all count its timestamps among the special tokens.
_CONTROL_TOKEN = re.compile(r"<\|[\w.]+\|>")
_START = "<|startoftranscript|>"  # Whisper's prompt comes before this.
_MARKER = re.compile(rf"</?s>|<pad>|\[(CLS|SEP|PAD)\]|{_CONTROL_TOKEN.pattern}")
# NLLB, mBART, M2M-100 and Marian start an output with the name of its language.
_LANGUAGE_TOKEN = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}|__[a-z_A-Z]{2,8}__|>>\w+<<")
_ASK_FOR_ALL = "Call generate with return_dict_in_generate=True and output_scores=True."


def lists_from(
    output: Any,
    tokenizer: Any = None,
    *,
    per_input: int | None = None,
    references: Iterable[str] | None = None,
) -> list[dict[str, Any]]:
    """Return the records that `rescore` takes, from the output of a beam search.

    `output` is what Hugging Face's `generate` returns, or a list of CTranslate2's results.
    `tokenizer` turns ids into text. `per_input` is `generate`'s `num_return_sequences`, which is
    needed if the output does not show which input each sequence belongs to.
    """
    check_count("per_input", per_input)
    results = output if isinstance(output, list | tuple) else [output]
    beams = [beam for result in results for beam in _beams(result, tokenizer, per_input)]
    records = [{"id": n, "candidates": _candidates(*beam)} for n, beam in enumerate(beams)]
    if references is None:
        return records
    if len(texts := as_texts("references", references)) != len(records):
        raise RescorerError(
            f"There are {len(records):,} lists and {len(texts):,} references. Give one for each, "
            "and check per_input."
        )
    return [record | {"reference": text} for record, text in zip(records, texts, strict=True)]


def _candidates(texts: list[str], scores: Sequence[float]) -> list[dict[str, Any]]:
    """Name each beam's score, which both libraries give per token. Without one, use the rank."""
    means = [{"mean_per_token": float(score)} for score in scores]
    named = means or [{"first_pass": -rank} for rank in range(len(texts))]
    return [{"text": text.strip(), "scores": each} for text, each in zip(texts, named, strict=True)]


def _beams(result: Any, tokenizer: Any, per_input: int | None) -> list[_Beam]:
    if hasattr(result, "hypotheses"):  # This is CTranslate2's `TranslationResult`, as tokens.
        return [(_from_tokens(result.hypotheses, tokenizer), result.scores)]
    if hasattr(result, "sequences_ids"):  # This is from CTranslate2's Whisper or its generator.
        return [([_from_ids(ids, tokenizer) for ids in result.sequences_ids], result.scores)]
    if getattr(result, "ndim", 0) == 2:
        raise RescorerError(f"Bare ids do not show their prompts or their inputs. {_ASK_FOR_ALL}")
    if not isinstance(result, Mapping) or getattr(result.get("sequences"), "ndim", 0) != 2:
        raise ArgumentError(
            "lists_from takes the result of Hugging Face's generate, or a list of CTranslate2's "
            f"results, and not {type(result).__name__}."
        )
    sequences, start = result["sequences"].tolist(), _prompt_length(result, tokenizer)
    texts = [_from_ids(ids[start:], tokenizer) for ids in sequences]
    scores = [] if result.get("sequences_scores") is None else result["sequences_scores"].tolist()
    if len(texts) > 1 and len({*texts}) == 1:
        log.warning(
            "All the sequences are alike. Whisper's own generate repeats its best one: call "
            "transformers.GenerationMixin.generate(model, ...) instead."
        )
    prompts = [_from_ids(ids[:start], tokenizer) for ids in sequences]
    size = per_input or _beam_size(result, prompts, scores)
    if len(texts) % size:
        raise RescorerError(
            f"{len(texts):,} sequences are not whole beams of {size}. Check per_input."
        )
    return [(texts[n : n + size], scores[n : n + size]) for n in range(0, len(texts), size)]


def _prompt_length(result: Mapping[str, Any], tokenizer: Any) -> int:
    """Return the number of ids of the prompt, which come before the generated ones.

    A model with an encoder reads its prompt there, so all that its decoder holds is its answer.
    """
    has_cross_attention = any(hasattr(each, "cross_attention_cache") for each in result.values())
    if has_cross_attention or "EncoderDecoder" in type(result).__name__:
        return 0
    if result.get("beam_indices") is not None:
        return int(result["sequences"].shape[1] - result["beam_indices"].shape[1])
    if steps := result.get("scores") or result.get("logits"):
        return int(result["sequences"].shape[1] - len(steps))
    is_bare = type(result) is dict and {*result} <= {"sequences", "sequences_scores"}
    if is_bare and not _from_ids(result["sequences"][:, 0].tolist(), tokenizer):
        return 0  # Each sequence starts with a special token, as a decoder's answer does.
    raise RescorerError(f"This output does not show where its prompts end. {_ASK_FOR_ALL}")


def _beam_size(result: Mapping[str, Any], prompts: list[str], scores: list[float]) -> int:
    """Find the number of sequences for each input."""
    if result.get("beam_indices") is not None:  # All the beams of an input start from one.
        return min(len([*run]) for _, run in groupby(result["beam_indices"][:, 0].tolist()))
    if any(prompts):
        return min(len([*run]) for _, run in groupby(prompts))
    is_one_beam = scores and all(later <= score + 1e-4 for score, later in pairwise(scores))
    if is_one_beam or len(prompts) == 1:
        return len(prompts)
    raise RescorerError(
        "These sequences may be for several inputs. Give per_input, the number for each."
    )


def _from_ids(ids: Sequence[int], tokenizer: Any) -> str:
    tokenizer = getattr(tokenizer, "tokenizer", tokenizer)  # Processors and faster-whisper wrap it.
    if not hasattr(tokenizer, "decode"):
        raise ArgumentError("This output has ids, so lists_from needs the model's tokenizer.")
    if hasattr(tokenizer, "token_to_id") and (start := tokenizer.token_to_id(_START)) in ids:
        ids = ids[ids.index(start) :]
    takes_option = {"skip_special_tokens", "kwargs"} & {*signature(tokenizer.decode).parameters}
    text = tokenizer.decode(ids, **({"skip_special_tokens": True} if takes_option else {}))
    return " ".join(_CONTROL_TOKEN.sub(" ", text).split())


def _from_tokens(hypotheses: Sequence[Sequence[str]], tokenizer: Any) -> list[str]:
    sequences = [*map(_without_markers, hypotheses)]
    if hasattr(tokenizer, "convert_tokens_to_ids"):
        return [_from_ids(tokenizer.convert_tokens_to_ids(each), tokenizer) for each in sequences]
    return [*map(plain, detokenized(sequences))]


def _without_markers(tokens: Sequence[str]) -> list[str]:
    kept = [token for token in tokens if not _MARKER.fullmatch(token)]
    return kept[1:] if kept and _LANGUAGE_TOKEN.fullmatch(kept[0]) else kept
