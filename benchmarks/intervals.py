"""How often the 95% intervals of `measure` hold the true figure, on draws from real calls."""

import numpy as np

from harness import setup, table
from rescorer.io.source import Source
from rescorer.runtime.arrays import Array
from rescorer_plugins.speech.measuring.intervals import Resampling, summed
from rescorer_plugins.speech.measuring.job import measurer_of
from rescorer_plugins.speech.measuring.pairing import pair_up

DRAWS, BLOCKS = 500, 20


def wer(sums: Array) -> Array:
    return 100 * sums[..., 0] / sums[..., 1]


def in_blocks(calls: list[Array]) -> Array:
    stretches = np.vstack(calls)
    return summed(stretches, np.arange(len(stretches)) * BLOCKS // len(stretches))


def in_recordings(calls: list[Array]) -> Array:
    return np.array([call.sum(axis=0) for call in calls])


def are_held(units: Array, truth: Array) -> list[bool]:
    """Say whether the intervals hold the first system's WER, and the difference of the two."""
    resampling, misses = Resampling(units, units[:, 0, 1], wer), truth - wer(units.sum(axis=0))
    cases = (resampling.margins(0), misses[0]), (resampling.margins(1, 0), misses[1] - misses[0])
    return [low <= miss <= high for (low, high), miss in cases]


if __name__ == "__main__":
    with setup(__doc__) as bench:
        names = "reference", "espnet", "google"
        reference, *systems = (Source(bench.data / f"calls/{name}.txt.gz") for name in names)
        measurer = measurer_of(pair_up(systems, [reference]), None, "whisper", None)
    calls = [
        np.array([[(a.errors, a.length) for a in each.alignments] for each in call.stretches()])
        for call in measurer.utterances
    ]
    truth, random, rows = wer(np.vstack(calls).sum(axis=0)), np.random.default_rng(0), []
    blocks, recordings = ("Blocks", in_blocks), ("Recordings", in_recordings)
    for count, (unit, grouped) in ((3, blocks), (7, blocks), (7, recordings), (22, recordings)):
        draws = random.integers(len(calls), size=(DRAWS, count))
        held = [are_held(grouped([calls[n] for n in draw]), truth) for draw in draws]
        rows.append([count, unit, *(f"{share:.0%}" for share in np.mean(held, axis=0))])
    table(["Calls drawn", "Unit", "One system's WER", "The difference of two systems"], rows)
