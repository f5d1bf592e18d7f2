"""Commands that ask a model what it holds."""

from typing import Annotated, Any

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.defaults import DEFAULT_MODEL
from rescorer.errors import check_count
from rescorer.io.json_text import as_json
from rescorer.text.columns import as_table

Top = Annotated[int, Option("--top", "-n", metavar="N", help="How many to show.")]
All = Annotated[bool, Option("--all", help="Show them all.")]


def predict(
    text: Annotated[
        str, Argument(metavar="PROMPT", help="A sentence's start, or a sentence with _ for a word.")
    ] = "",
    model: options.Model = None,
    top: Top = 10,
    everything: All = False,
    tokenizer: options.Tokenizer = None,
    no_bos: options.NoBos = False,
    json: options.Json = False,
) -> None:
    """Show the likeliest next words, or fillers for a gap."""
    loaded = rescorer.load(options.one_model(model), tokenizer=tokenizer)
    found = loaded.predict(text, None if everything else top, bos=not no_bos)
    if json:
        console.write(as_json({"predictions": [item._asdict() for item in found]}))
    else:
        console.write("".join(f"{item.probability:.6g}\t{item.word}\n" for item in found))


def generate(
    prompt: Annotated[str, Argument(metavar="PROMPT", help="The words to go on from.")] = "",
    model: options.Model = None,
    length: Annotated[
        int | None,
        Option(
            metavar="N", help="Write this many tokens, across sentences.  [default: a sentence]"
        ),
    ] = None,
    samples: Annotated[int, Option("--samples", "-n", metavar="N", help="How many texts.")] = 1,
    greedy: Annotated[bool, Option("--greedy", help="Always take the likeliest word.")] = False,
    temperature: Annotated[
        float, Option(metavar="T", help="Below 1 favours likely words, above 1 rare ones.")
    ] = 1.0,
    top_k: Annotated[int | None, Option(metavar="K", help="Draw from the K likeliest.")] = None,
    top_p: Annotated[
        float, Option(metavar="P", help="Draw from the likeliest words that together have P.")
    ] = 1.0,
    seed: Annotated[
        int | None, Option(metavar="N", min=0, help="The same seed gives the same text.")
    ] = None,
    tokenizer: options.Tokenizer = None,
) -> None:
    """Write random text from a model."""
    import numpy as np

    check_count("--samples", samples)
    loaded = rescorer.load(options.one_model(model), tokenizer=tokenizer)
    random = np.random.default_rng(seed)
    for number in range(samples):
        text = loaded.generate(
            prompt,
            length=length,
            temperature=0 if greedy else temperature,
            top_k=top_k,
            top_p=top_p,
            seed=random,
        )
        console.write(f"\n{text}\n" if number and length else f"{text}\n")


def ngrams(
    pattern: Annotated[
        str, Argument(metavar="PATTERN", help="Words, with * for any one: 'university of *'.")
    ],
    model: options.Model = None,
    top: Top = 20,
    everything: All = False,
    tokenizer: options.Tokenizer = None,
    json: options.Json = False,
) -> None:
    """Look up n-grams, with wildcards.

    Each line has the natural log probability of the whole n-gram, that of its last word, and the
    n-gram.
    """
    from rescorer.api import load_ngrams

    loaded = load_ngrams(options.one_model(model), tokenizer)
    found = loaded.ngrams(pattern, None if everything else top)
    if json:
        console.write(as_json({"ngrams": [item._asdict() for item in found]}))
    elif found:
        console.write("".join(f"{whole:.6f}\t{last:.6f}\t{text}\n" for text, whole, last in found))
    else:
        console.tell(f"No n-gram of {loaded.name} fits the pattern.")


def info(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model's name or file.")
    ] = DEFAULT_MODEL,
    verify: Annotated[
        bool, Option("--verify", help="Read all of an .rlm file and check its checksum.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Describe an n-gram model, or a neural model from `train`."""
    from rescorer.api import load_ngrams
    from rescorer.neural.model import NeuralModel

    if isinstance(loaded := rescorer.load(model), NeuralModel):
        facts = loaded.info()
        rows, is_verified = _neural_rows(facts), True  # Loading has checked the file.
    else:
        facts = (ngrams := load_ngrams(loaded)).info()
        rows, is_verified = _ngram_rows(facts), verify and ngrams.verify()
    rows.append(("Size in memory", f"{facts['bytes']:,} bytes"))
    if verify:
        facts["verified"] = is_verified
        rows.append(("Checksum", "correct" if is_verified else "none in this format"))
    console.write(as_json(facts) if json else as_table(rows, "<<"))


def _neural_rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    rows = []
    for part in facts["parts"]:
        if len(facts["parts"]) > 1:
            rows.append(("Part", f"{part['weight']:.4g} {part['name']}"))
        rows.append(("Architecture", part["architecture"]))
        if epochs := part["epochs"]:
            best = f"{part['held_out_perplexity']:.2f}, after epoch {epochs}"
            rows.append(("Held-out perplexity", best))
    direction = ", read backward" if facts["backward"] else ""
    return [
        *rows,
        ("Vocabulary", f"{facts['words']:,} tokens{direction}"),
        ("Tokenizer", facts["tokenizer"]),
        ("Language", facts["language"]),
    ]


def _ngram_rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    caveat = "" if facts["normalised"] else " (its scores are not probabilities)"
    return [
        ("Order", f"{facts['order']}{', backward' if facts['backward'] else ''}"),
        *((f"{n}-grams", f"{count:,}") for n, count in enumerate(facts["ngrams"], 1)),
        ("Vocabulary", "closed" if facts["closed"] else "open, with <unk>"),
        ("Smoothing", (facts["smoothing"] or "not recorded") + caveat),
        ("Tokenizer", facts["tokenizer"]),
        ("Language", facts["language"]),
        ("Form", facts["form"]),
    ]
