from collections import defaultdict
from collections.abc import Iterable, Iterator

from rescorer import RescorerError
from rescorer.plugin_api import EOS, LatticeBuilder, NgramModel, Scorer, best_paths


def restore_capitals(lines: Iterable[str], model: Scorer) -> Iterator[str]:
    """Give each word of each line the letter case that the model finds likeliest there."""
    if not isinstance(model, NgramModel):
        raise RescorerError(f"{model.name} has no n-grams to search with. Give an n-gram model.")
    forms = defaultdict(list)
    for word in model.words():
        forms[word.lower()].append(word)
    return (_restored(line, model, forms) for line in lines)


def _restored(line: str, model: NgramModel, forms: dict[str, list[str]]) -> str:
    # Node n stands before token n, and has an arc for each form of that token.
    tokens, builder, arcs = model.tokenizer.tokenize(line), LatticeBuilder(), []
    for n, token in enumerate(tokens):
        for form in forms.get(token.text.lower(), [token.text]):
            builder.add(n, n + 1, model.word_ids([form]).tolist())
            arcs.append((token, form))
    builder.add(len(tokens), len(tokens) + 1, [EOS])
    lattice, added = builder.build(sentences=[0, len(tokens) + 1])
    [[best]] = best_paths(model, lattice)
    for token, form in (arcs[n] for n in reversed(added[best.arcs[:-1]])):
        if form.lower() == line[token.start : token.end]:  # Capitals that were typed stay.
            line = line[: token.start] + form + line[token.end :]
    return line[:1].upper() + line[1:]
