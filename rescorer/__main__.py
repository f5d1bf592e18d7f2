"""The entry point, which sets up signals and streams before the first slow import, and exits."""

import gc
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

_signals: list[int] = []


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    """Handle a signal by raising `SystemExit`, so that unwinding removes any temporary file.

    A library may turn the exception into another error. The signal is recorded so that `main` still
    exits quietly, with the signal's status.
    """
    _signals.append(number)
    # If the exception is raised inside a callback, Python would only report it and carry on.
    sys.unraisablehook = lambda error: os._exit(128 + number)
    raise SystemExit(128 + number)


def _drop_unwritable_output() -> None:
    """Flush the standard streams, and point any that cannot be written at the null device.

    Otherwise Python would flush the stream again at exit, complain, and change the exit status.
    """
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        except ValueError:  # A server has closed the stream.
            pass


def main(*command: str) -> NoReturn:
    """Run the command line, with `command` put before the process's arguments, and exit."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The stream is closed, as by >&- in a shell.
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
        gc.freeze()  # This skips the collections at exit, which numba's modules make slow.
        if _signals:
            sys.exit(128 + _signals[0])
    sys.exit(status)


if __name__ == "__main__":
    main()
