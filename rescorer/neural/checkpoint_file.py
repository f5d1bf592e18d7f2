"""The file from which an unfinished training resumes."""

from msgspec import Struct

from rescorer.io.tensor_files import TensorFormat


class Standing(Struct):
    """How far a training has come."""

    job: str
    """Everything that decides its result, but for the number of epochs."""
    epoch: int = 0
    batch: int = 0
    halvings: int = 0
    misses: int = 0
    best_epoch: int = 0
    best_perplexity: float | None = None


CHECKPOINT = TensorFormat("rescorer-checkpoint", 1, Standing, "Delete it to train from the start")
