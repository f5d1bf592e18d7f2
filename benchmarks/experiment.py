"""Runs experiment.yaml twice, and gives its table, its times and its memory."""

import shutil
import time
from pathlib import Path

from harness import run, setup, table

if __name__ == "__main__":
    with setup(__doc__) as bench:
        config = shutil.copy(Path(__file__).with_suffix(".yaml"), bench.scratch)
        (bench.scratch / "data").symlink_to(bench.data.absolute())
        folder, rows, reports = bench.scratch / "out", [], set()
        for name in ("First run", "Rerun"):
            start = time.perf_counter()
            finished = run("rescorer", "evaluate", config, "-o", folder)
            seconds = time.perf_counter() - start
            rows.append([name, f"{seconds:.1f}", f"{finished.peak_bytes / 1e9:.2f}"])
            reports.add((folder / "report.json").read_text())
        print(finished.output)
        table(["", "Seconds", "Peak GB"], rows)
        print("The two reports", "are the same." if len(reports) == 1 else "differ.")
