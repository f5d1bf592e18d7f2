"""Notes to the user. The library logs them as warnings, and the command line shows them."""

import logging

from rescorer.errors import printable

log = logging.getLogger("rescorer")


def _make_printable(record: logging.LogRecord) -> bool:
    """Keep a file's odd name from breaking a handler, or from adding a line to its log."""
    record.msg, record.args = printable(record.getMessage()), ()
    return True


log.addFilter(_make_printable)
