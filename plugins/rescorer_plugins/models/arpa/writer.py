"""Writes ARPA files."""

from functools import partial
from typing import BinaryIO

import numpy as np

from rescorer import RescorerError
from rescorer.ngram.tables.leftward import LN_10, LOG_ZERO
from rescorer.ngram.tables.listing import Listing
from rescorer.plugin_api import UNK, Array, NgramModel, progress, quote
from rescorer.runtime.kernels import kernel
from rescorer.runtime.threads import slices, thread_map

SETTINGS_MARK = b"# rescorer: "
"""Starts a comment before \\data\\, which other toolkits skip, with the model's settings."""

_BATCH_LINES = 1 << 16
_DECIMALS = 7
_NUMBER_BYTES = len("-99.") + _DECIMALS
_TAB, _LINE_FEED, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


def write_arpa(model: NgramModel, stream: BinaryIO) -> None:
    words = [word.encode() for word in model.words()]
    words[UNK] = model.settings.unk_spelling.encode()
    spellings = np.frombuffer(b"".join(words), np.uint8)
    if not spellings.all():
        word = next(word for word in model.words() if "\0" in word)
        raise RescorerError(f"An ARPA file cannot hold the NUL in {quote(word)}. Write .rlm.")
    if settings := model.describe_settings():
        stream.write(SETTINGS_MARK + settings + b"\n")
    starts = np.cumsum([0, *map(len, words)])
    counts = "".join(f"ngram {n}={count}\n" for n, count in enumerate(model.tables.sizes, 1))
    stream.write(f"\\data\\\n{counts}".encode())

    def lines(listing: Listing, part: slice) -> tuple[Array, int]:
        rows = listing.words[part]
        columns = [listing.log_probability[part], listing.backoff[part]]
        logs = np.column_stack(columns[:1] if rows.shape[1] == model.order else columns)
        numbers = np.clip(logs.astype(np.float64) / LN_10, LOG_ZERO, -LOG_ZERO)
        size = (starts[rows + 1] - starts[rows] + 1).sum() + numbers.size * (_NUMBER_BYTES + 1)
        text = np.empty(size, np.uint8)
        return text[: _format(rows, numbers, spellings, starts, text)], len(rows)

    with progress("Writing the ARPA file", sum(model.tables.sizes)) as advance:
        for order, listing in enumerate(model.listings(), 1):
            stream.write(f"\n\\{order}-grams:\n".encode())
            parts = slices(len(listing.words), _BATCH_LINES)
            for text, count in thread_map(partial(lines, listing), parts):
                stream.write(text.data)
                advance(count)
    stream.write(b"\n\\end\\\n")


@kernel
def _format(rows: Array, numbers: Array, spellings: Array, starts: Array, text: Array) -> int:
    """Write each row to `text` as its first number, its words and any second number.

    Return the number of bytes written. An optional character is always stored, and is kept only if
    `end` then moves past it.
    """
    end = 0
    for row in range(len(rows)):
        for column in range(numbers.shape[1]):
            units = round(numbers[row, column] * 10**_DECIMALS)
            text[end] = _MINUS
            end += units < 0
            whole, fraction = divmod(abs(units), 10**_DECIMALS)
            text[end] = _ZERO + whole // 10
            end += whole >= 10
            text[end], text[end + 1] = _ZERO + whole % 10, _POINT
            end += 1
            if fraction:
                for place in range(_DECIMALS, 0, -1):
                    text[end + place] = _ZERO + fraction % 10
                    fraction //= 10
                end += 1 + _DECIMALS
            text[end] = _TAB
            end += 1
            if column == 0:
                for word in rows[row]:
                    for position in range(starts[word], starts[word + 1]):
                        text[end] = spellings[position]
                        end += 1
                    text[end] = _SPACE
                    end += 1
                text[end - 1] = _TAB
        text[end - 1] = _LINE_FEED
    return end
