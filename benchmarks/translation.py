"""BLEU of translation rescoring with the default model."""

from asr import rescore
from harness import setup, table

SETS = {
    "wmt22-de-en-noscores": [],
    "moses-europarl": [],
    "joshua-bn-en": [],
    "joshua-en-zh": ["--lang", "zh", "-m", "zh"],
}

if __name__ == "__main__":
    with setup(__doc__) as bench:
        rows = []
        for name, language in SETS.items():
            lists = bench.lists(f"mt-{name}")
            untuned, crossed, free, itself = (
                rescore(bench, lists, "--app", "translation", *language, *options)
                for options in (
                    [],
                    ["--folds", 5],
                    ["--folds", 5, "--regularisation", 0],
                    ["--tune", lists],
                )
            )
            figures = [
                untuned["first_pass"],
                *(r["rescored"] for r in (untuned, crossed, free, itself)),
            ]
            rows.append([name, *(f"{figure:.2f}" for figure in figures)])
            rows[-1].insert(4, "{:.2f} to {:.2f}".format(*crossed["gain_interval"]))
        heading = ["Lists", "First pass", "Untuned", "Cross-validated", "Its gain, 95%"]
        table([*heading, "Without regularisation", "Tuned on itself"], rows)
