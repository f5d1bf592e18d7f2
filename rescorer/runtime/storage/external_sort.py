"""Sorts more rows than fit in memory, with DuckDB."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from rescorer.runtime.arrays import Array
from rescorer.runtime.progress import progress
from rescorer.runtime.storage.scratch import scratch_error
from rescorer.runtime.threads import slices, thread_count

_BATCH_ROWS = 1 << 19
_THREAD_BYTES = 128 << 20


def sort_rows(columns: Sequence[Array], keys: int, memory: int) -> Iterator[list[Array]]:
    """Sort rows by their first `keys` columns, and yield them in batches, as lists of columns.

    DuckDB spills to temporary files what does not fit in `memory` bytes.
    """
    import duckdb

    named = {f"c{k}": column for k, column in enumerate(columns)}
    query = f"CREATE TABLE sorted AS FROM given ORDER BY {', '.join([*named][:keys])}"
    settings: dict[str, Any] = {
        "memory_limit": f"{memory}B",
        "threads": min(thread_count(), max(memory // _THREAD_BYTES, 1)),
    }
    try:
        with (
            tempfile.TemporaryDirectory(prefix="rescorer-") as folder,
            duckdb.connect(config={**settings, "temp_directory": folder}) as database,
            ThreadPoolExecutor(1) as pool,
            progress("Sorting", None),
        ):

            def fetch(query: str) -> list[Array]:
                """Run a query, and return its columns.

                The query runs in another thread, since DuckDB would turn a signal into an error of
                its own.
                """
                running = pool.submit(lambda: [*database.execute(query).fetchnumpy().values()])
                try:
                    return running.result()
                finally:
                    while not running.done():
                        database.interrupt()
                        wait([running], 0.1)

            fetch("SET enable_progress_bar = false")
            database.register("given", named)
            fetch(query)
            for part in slices(len(columns[0]), _BATCH_ROWS):
                yield fetch(f"FROM sorted WHERE rowid >= {part.start} AND rowid < {part.stop}")
    except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
        reason = str(error).splitlines()[0]
        if isinstance(error, duckdb.OutOfMemoryException) and "offload" not in reason:
            raise MemoryError(reason) from error
        raise scratch_error(reason) from error
