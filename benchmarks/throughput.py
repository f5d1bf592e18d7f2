"""Time and memory of rescoring large files with `en`."""

import gzip
import json
from functools import partial

from harness import medians, run, setup, table

if __name__ == "__main__":
    with setup(__doc__) as bench:
        lines = gzip.decompress(bench.lists("asr-librispeech-dev-other").read_bytes()).splitlines()
        bare = [json.dumps(json.loads(line) | {"reference": None}).encode() for line in lines]
        lists, rows = bench.scratch / "lists.jsonl", []
        command = partial(run, "rescorer", "rescore", lists, "-o", bench.scratch / "out.jsonl")
        for label, records in (("no", bare), ("yes", lines)):
            for count in (10_000, 100_000, 300_000):  # Each list has ten candidates.
                with lists.open("wb") as file:
                    file.writelines(records[n % len(records)] + b"\n" for n in range(count))
                peak = command().peak_bytes
                [seconds] = medians({"rescore": command}, bench.runs).values()
                rows.append([f"{10 * count:,}", label, f"{seconds:.1f}", f"{peak / 1e6:.0f}"])
        table(["Candidates", "References", "Seconds", "Peak MB"], rows)
