"""Writes text by drawing one word after another from a model, as Shannon did."""

from collections.abc import Callable, Sequence

import numpy as np

from rescorer.errors import RescorerError
from rescorer.ngram.queries.prediction import Predictor
from rescorer.ngram.vocabulary_scorer import VocabularyScorer
from rescorer.ngram.words.vocabulary import BOS, EOS, UNK
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

# A sentence is cut off here if no length is given, since greedy choices can loop for ever.
_MAX_SENTENCE_TOKENS = 200


def generate(
    model: VocabularyScorer,
    predictor: Predictor,
    prompt: str,
    length: int | None,
    draw: Callable[[Array], int],
) -> str:
    """Continue a prompt to the end of its sentence, or by `length` tokens over several lines."""
    unread = [BOS, *model.encode([prompt])[0].tolist()]
    sentences: list[list[int]] = [[]]
    written = 0
    with progress("Writing", length) as advance:
        while written < (length or _MAX_SENTENCE_TOKENS):
            scores = predictor.read(unread)
            scores[UNK] = -np.inf
            if unread == [BOS]:  # A sentence may not be empty.
                scores[EOS] = -np.inf
            if scores.max() > -np.inf:
                word = draw(scores)
            elif unread == [BOS]:
                raise RescorerError(f"No word of {model.name} can start a sentence. Train it anew.")
            else:
                word = EOS
            if word != EOS:
                unread = [word]
                sentences[-1].append(word)
                written += 1
                advance(1)
            elif length:
                unread = [BOS]
                sentences.append([])
            else:
                break
    if not length and written == _MAX_SENTENCE_TOKENS:
        log.warning("The sentence is cut off after %d tokens. Ask for more with --length.", written)
    first, *rest = (model.vocabulary.texts(np.array(ids, np.int32)) for ids in sentences)
    lines = [_continued(model, prompt, first), *(_continued(model, "", words) for words in rest)]
    return "\n".join(reversed(lines) if model.backward else lines)


def _continued(model: VocabularyScorer, prompt: str, words: Sequence[str]) -> str:
    """Return the prompt as it was typed, with the words joined on as the tokenizer would do it."""
    join, prompt = model.tokenizer.join, prompt.strip()
    given = [token.text for token in model.tokenizer.tokenize(prompt)]
    if model.backward:
        return (join([*reversed(words), *given]).removesuffix(join(given)) + prompt).strip()
    return (prompt + join([*given, *words]).removeprefix(join(given))).strip()
