"""Training on 93 million words within 2 GB, beside KenLM with the same budget."""

import math

import kenlm

import rescorer
from harness import setup, table
from speed import training

if __name__ == "__main__":
    with setup(__doc__) as bench:
        ours, _, binary = training(bench, bench.sample(93_000_000), "--memory", "2G")
        lines = bench.corpus("en-test").read_text().splitlines()
        result, scores = rescorer.load(ours).perplexity(lines), kenlm.Model(str(binary)).full_scores
        theirs = math.fsum(value for line in lines for value, _, _ in scores(line))
        figures = {"rescorer": result.perplexity, "KenLM": 10 ** (-theirs / result.tokens)}
        table(["5-gram", "Perplexity"], [(name, f"{value:.4f}") for name, value in figures.items()])
