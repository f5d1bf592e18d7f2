"""The numbers of an ARPA file: decimal text for base-10 logs, with -99 for the log of 0."""

import math

import numpy as np

from rescorer.plugin_api import Array, Fields, kernel

LOG_ZERO = -99.0
_LN_10 = math.log(10)
_POWERS_OF_TEN = 10.0 ** np.arange(19)


def to_base_10(natural: Array) -> Array:
    return np.clip(natural.astype(np.float64) / _LN_10, LOG_ZERO, -LOG_ZERO)


def parse_logs(fields: Fields, indices: Array) -> Array:
    """These fields as natural logs, with NaN for any that is not a usable number."""
    values = _parse_plain_decimals(fields.data, fields.spans[indices])
    for other in np.flatnonzero(np.isnan(values)):
        try:
            values[other] = float(fields.text(indices[other]))
        except ValueError:
            break
    values[values <= LOG_ZERO] = -np.inf
    values[values > -LOG_ZERO] = np.nan
    return (values * _LN_10).astype(np.float32)


@kernel
def _parse_plain_decimals(data: Array, spans: Array) -> Array:
    """Parse the common form, such as -1.25. Anything else is NaN, and is left to Python."""
    values = np.empty(len(spans))
    for i in range(len(spans)):
        start, end = spans[i, 0], spans[i, 1]
        negative = data[start] == 45
        digits, mantissa, point, plain = 0, np.int64(0), -1, True
        for position in range(start + negative, end):
            if 48 <= data[position] <= 57 and digits < 18:
                digits, mantissa = digits + 1, 10 * mantissa + np.int64(data[position]) - 48
            elif data[position] == 46 and point < 0:
                point = digits
            else:
                plain = False
        value = mantissa / _POWERS_OF_TEN[digits - point if point >= 0 else 0]
        values[i] = (-value if negative else value) if plain and digits else np.nan
    return values
