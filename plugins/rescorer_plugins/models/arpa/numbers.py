"""The numbers of an ARPA file: decimal text for base-10 logs, with -99 for the log of 0."""

import math

import numpy as np

from rescorer.ngram.words.fields import Fields
from rescorer.plugin_api import Array

LOG_ZERO = -99.0
_MAX_LOG = 100.0  # A back-off weight of 99.999 stands for one that is undefined.
_LN_10 = math.log(10)


def to_base_10(natural: Array) -> Array:
    return np.clip(natural.astype(np.float64) / _LN_10, LOG_ZERO, -LOG_ZERO)


def parse_logs(fields: Fields, indices: Array) -> Array:
    """Parse the fields at `indices` into natural logs. An unusable number becomes NaN."""
    values = fields.decimals(indices)
    for other in np.flatnonzero(np.isnan(values)):
        try:
            values[other] = float(fields.text(indices[other]))
        except ValueError:
            break
    values[values <= LOG_ZERO] = -np.inf
    values[values > _MAX_LOG] = np.nan
    return (values * _LN_10).astype(np.float32)
