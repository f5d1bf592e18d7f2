"""DuckDB beside Dask, at sorting more rows than fit in their budget.

Each reads a mapped file of rows, sorts them by a key of 64 bits, and hands them back in order.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness import measure, setup, table
from rescorer.runtime.arrays import Array
from rescorer.runtime.storage.external_sort import sort_rows
from rescorer.runtime.threads import slices

ROWS, BUDGET = 100_000_000, 2 << 30


def by_duckdb(path: Path) -> Iterator[Array]:
    columns = np.load(path, mmap_mode="r")
    return (keys for keys, _ in sort_rows([*columns], 1, BUDGET * 3 // 4))


def by_dask(path: Path) -> Iterator[Array]:
    import dask.dataframe
    import distributed
    import pandas

    def read(part: slice) -> object:
        keys, values = np.load(path, mmap_mode="r")[:, part]
        return pandas.DataFrame({"key": keys, "value": values})

    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(memory_limit=BUDGET, **options):
        rows = dask.dataframe.from_map(read, slices(ROWS, 1 << 21)).sort_values("key").persist()
        yield from (part.result()["key"].to_numpy() for part in distributed.futures_of(rows))


ENGINES = {"DuckDB": by_duckdb, "Dask": by_dask}

if __name__ == "__main__" and sys.argv[1] in ENGINES:
    assert sum(map(len, ENGINES[sys.argv[1]](Path(sys.argv[2])))) == ROWS
elif __name__ == "__main__":
    with setup(__doc__) as bench:
        path = bench.scratch / "rows.npy"
        np.save(path, np.random.default_rng(0).integers(1 << 62, size=(2, ROWS)))
        found = measure({n: [sys.executable, __file__, n, path] for n in ENGINES}, bench.runs)
        rows = [(n, f"{m.seconds:.1f}", f"{m.private_bytes / 1e9:.2f}") for n, m in found.items()]
        table([f"Sorting {ROWS:,} rows", "Seconds", "Private GB"], rows)
