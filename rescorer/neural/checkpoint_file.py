"""The file from which an unfinished training resumes."""

from msgspec import Struct

from rescorer.io.tensor_files import TensorFormat


class TrainingState(Struct):
    """How far a training has come."""

    job: str
    """A description of all that decides the result, except the number of epochs."""
    epoch: int = 0
    batch: int = 0
    halvings: int = 0
    """The number of times that the learning rate has been halved."""
    misses: int = 0
    """The number of epochs in a row that have not lowered the held-out perplexity."""
    best_epoch: int = 0
    best_perplexity: float | None = None


CHECKPOINT = TensorFormat("rescorer-checkpoint", 1, TrainingState, "Delete it to start again")
