"""Fits a network to a text by AdamW, with truncated backpropagation through time.

The model is a running average of the weights (Polyak averaging), which evens out the noise of the
steps. An epoch that does not lower its held-out perplexity halves the learning rate, and two in a
row stop the training.
"""

import math
import time
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rescorer.errors import RescorerError
from rescorer.io.streams import writing
from rescorer.io.tensor_files import group, prefixed
from rescorer.neural.batching import Batches
from rescorer.neural.checkpoint_file import CHECKPOINT, TrainingState
from rescorer.neural.corpus import TrainingText
from rescorer.neural.network import Inference, set_weights, weights_of
from rescorer.ngram.words.vocabulary import EOS
from rescorer.plugins.contracts.trainer import Trainer
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import unguarded
from rescorer.runtime.progress import progress

WEIGHT_DECAY, MAX_GRADIENT = 0.05, 1.0
_PATIENCE = 2
_MIN_GAIN = 0.002  # A smaller share of the perplexity does not count as progress.
_AVERAGED_EPOCHS, _MAX_AVERAGED_BATCHES = 0.25, 1_000
_CHECKPOINT_SECONDS = 60


class Fitting:
    def __init__(
        self, trainer: Trainer, text: TrainingText, seed: int, job: str, device: Any
    ) -> None:
        self._trainer, self._text, self._seed, self._device = trainer, text, seed, device
        self.batches, self.state = Batches(text.tokens, trainer, seed), TrainingState(job)
        torch.manual_seed(seed)
        self._module = module = trainer.network(len(text.counts))
        if module.output.bias is not None:  # The network then starts as a unigram model.
            unigrams = np.log((text.counts + 0.5) / len(text.tokens))
            module.output.bias.data[:] = torch.as_tensor(unigrams - unigrams.mean())
        self._average = deepcopy(module).to(device).requires_grad_(False)
        self._optimiser = torch.optim.AdamW(
            module.to(device).parameters(), weight_decay=WEIGHT_DECAY, fused=True
        )
        self._hidden: tuple[Any, ...] = ()
        self.best = weights_of(module)
        """The weights of the epoch that did best on the held-out text."""

    def run(self, epochs: int, checkpoint: Path | None) -> None:
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)
        state = self.state
        while state.epoch < epochs and state.misses < _PATIENCE:
            saved = time.monotonic()
            with progress(f"Epoch {state.epoch + 1}", len(self.batches)) as advance:
                advance(state.batch)
                for batch in self.batches.of_epoch(state.epoch, state.batch):
                    self.learn(batch)
                    advance(1)
                    if checkpoint and time.monotonic() - saved > _CHECKPOINT_SECONDS:
                        self._save(checkpoint)
                        saved = time.monotonic()
            report = self._end_epoch()
            if checkpoint:
                self._save(checkpoint)
            log.warning("%s", report)

    def learn(self, batch: Array) -> None:
        """Take one step. On a CPU its dropout is seeded anew, so that resuming changes nothing."""
        trainer, state, module = self._trainer, self.state, self._module
        torch.default_generator.manual_seed(hash((self._seed, state.epoch, state.batch)) % 2**63)
        ids = torch.as_tensor(batch, device=self._device)
        features, hidden = module(ids[:, :-1], self._hidden)
        logits, targets = module.output(features), ids[:, trainer.window :]
        self._optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten()).backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), MAX_GRADIENT)
        self._optimiser.param_groups[0]["lr"] = trainer.learning_rate / 2**state.halvings
        self._optimiser.step()
        self._hidden = () if trainer.shuffled else tuple(each.detach() for each in hidden)
        state.batch += 1
        self._update_average()

    def _update_average(self) -> None:
        window = min(max(_AVERAGED_EPOCHS * len(self.batches), 1), _MAX_AVERAGED_BATCHES)
        for mean, new in zip(self._average.parameters(), self._module.parameters(), strict=True):
            mean.lerp_(new.detach(), 1 / window)
        for kept, new in zip(self._average.buffers(), self._module.buffers(), strict=True):
            kept.copy_(new)

    def _end_epoch(self) -> str:
        """Judge the epoch by the held-out text, and return a line about it."""
        state, perplexity = self.state, self._held_out_perplexity()
        state.epoch, state.batch, self._hidden = state.epoch + 1, 0, ()
        best = state.best_perplexity or math.inf
        if perplexity < best:
            state.best_epoch, state.best_perplexity = state.epoch, perplexity
            self.best = weights_of(self._average)
        elif state.best_perplexity is None:
            raise RescorerError(
                "The training diverged. Give the architecture a lower learning_rate."
            )
        is_miss = not perplexity < best * (1 - _MIN_GAIN)
        state.misses = state.misses + 1 if is_miss else 0
        state.halvings += is_miss
        report = f"Epoch {state.epoch}: the held-out perplexity is {perplexity:.2f}."
        return f"{report} It has stopped falling." if state.misses == _PATIENCE else report

    def _held_out_perplexity(self) -> float:
        """Score each sentence by itself, leaving out the words that the training text lacks."""
        tokens = self._text.held_out
        starts = np.concatenate([[0], np.flatnonzero(tokens[:-1] == EOS) + 1, [len(tokens)]])
        scores = Inference(self._average, self._trainer.window).score(tokens, starts)
        is_seen = (self._text.counts[tokens] > 0) | (tokens == EOS)
        with np.errstate(over="ignore"):
            return float(np.exp(-scores[is_seen].sum(dtype=float) / max(is_seen.sum(), 1)))

    def _save(self, checkpoint: Path) -> None:
        arrays = prefixed("latest", weights_of(self._module)) | prefixed("best", self.best)
        arrays |= prefixed("average", weights_of(self._average))
        arrays |= {f"state.{n}": each.cpu().numpy() for n, each in enumerate(self._hidden)}
        for n, moments in self._optimiser.state_dict()["state"].items():
            arrays |= {f"moments.{n}.{name}": each.cpu().numpy() for name, each in moments.items()}
        with writing(checkpoint) as stream:
            CHECKPOINT.write(stream, self.state, arrays)

    def _resume(self, checkpoint: Path) -> None:
        with unguarded():  # The checkpoint is written again as the training goes on.
            state, arrays, _ = CHECKPOINT.read(checkpoint)
        if state.job != self.state.job:
            raise RescorerError(
                f"{checkpoint}: this is from a training with another text or other options. "
                "Repeat that command to resume it, or delete the file."
            )
        self.state, self.best = state, group("best", arrays)
        set_weights(self._module, group("latest", arrays))
        set_weights(self._average, group("average", arrays))
        hidden = group("state", arrays)
        in_order = (hidden[str(n)] for n in range(len(hidden)))
        self._hidden = tuple(torch.tensor(each).to(self._device) for each in in_order)
        optimiser = self._optimiser.state_dict()
        for n in optimiser["param_groups"][0]["params"]:
            if moments := group(f"moments.{n}", arrays):
                optimiser["state"][n] = {name: torch.tensor(each) for name, each in moments.items()}
        self._optimiser.load_state_dict(optimiser)
        epoch, done = state.epoch + 1, 100 * state.batch / len(self.batches)
        log.warning("Resuming from %s, at %.0f%% of epoch %d.", checkpoint, done, epoch)
