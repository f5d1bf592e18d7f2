"""Chooses where neural networks run."""

import os
from typing import Any

from rescorer.errors import RescorerError
from rescorer.runtime.extras import require
from rescorer.runtime.threads import thread_count


def torch_device() -> Any:
    """Return the device that RESCORER_DEVICE names. The default is a GPU, if torch finds one.

    If RESCORER_THREADS is set, this also makes torch keep to it.
    """
    torch = require("torch", "neural")
    if os.environ.get("RESCORER_THREADS"):
        torch.set_num_threads(thread_count())
    if not (name := os.environ.get("RESCORER_DEVICE")):
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except Exception as error:  # Each back end raises its own kind.
        raise RescorerError(
            f"RESCORER_DEVICE is {name!r}, which torch cannot use here. Set it to cpu, or unset it."
        ) from error
