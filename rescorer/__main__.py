"""The process: its signals and streams, from before the first slow import to the exit."""

import gc
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

_signals: list[int] = []


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    """Unwinding removes any temporary file. Whatever else a library makes of it goes unsaid."""
    _signals.append(number)
    sys.unraisablehook = lambda error: os._exit(128 + number)  # It fell into a callback.
    raise SystemExit(128 + number)


def _drop_unwritable_output() -> None:
    """Python would try again at exit, complain, and change the status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        except ValueError:  # A server has closed it.
            pass


def main(*command: str) -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed, as by >&- in a shell.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", closefd=False))
    # Our threads do the parallel work, and BLAS would only spend time on starting its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and candidate lists make many objects and few cycles.
    gc.set_threshold(200_000)
    try:
        from rescorer.cli.main import run

        status = run([*command, *sys.argv[1:]])
    finally:
        _drop_unwritable_output()
        gc.freeze()  # Spares the collections at exit, which numba's modules make slow.
        if _signals:
            sys.exit(128 + _signals[0])
    sys.exit(status)


def ispell_main() -> NoReturn:
    main("ispell")


if __name__ == "__main__":
    main()
