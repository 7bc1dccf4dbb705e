"""A model with its optimisers: one update at a time, and all the state that resuming needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from sokuyaku.errors import TrainingError
from sokuyaku_export.checkpoint import Checkpoint, Weights
from sokuyaku_train.devices import fastest_dtype
from sokuyaku_train.distributed import ProcessGroup
from sokuyaku_train.examples import Batch
from sokuyaku_train.loss import token_loss
from sokuyaku_train.models import PADDING, model_from, weights_of
from sokuyaku_train.muon import Muon
from sokuyaku_train.recipe import Recipe

_MOST_WARMING = 0.1


class Learner:
    """`start` has the weights, and `state` the rest of what a resumed run had reached."""

    def __init__(
        self, recipe: Recipe, start: Checkpoint, state: dict[str, Any] | None, processes: ProcessGroup
    ) -> None:
        self.training, self.processes, self.rate = recipe.training, processes, recipe.learning_rate
        self.dtype = fastest_dtype(processes.device) if self.training.bfloat16 else torch.float32
        self.model = model_from(start.architecture, start.weights, recipe.model).to(processes.device)
        self._shared = DistributedDataParallel(self.model) if processes.size > 1 else self.model
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, parameter in self.model.named_parameters():
            is_table = "embedding" in name or name.startswith("output")
            (matrices if parameter.ndim == 2 and not is_table else others).append(parameter)
        self.optimisers = (
            Muon(matrices, self.rate, self.training.weight_decay, self.dtype),
            torch.optim.AdamW(others, self.rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        )
        self.step: int = state["step"] if state else 0
        for optimiser, saved in zip(self.optimisers, state["optimisers"] if state else [], strict=False):
            optimiser.load_state_dict(saved)

    @property
    def summary(self) -> str:
        count, dtype = sum(part.numel() for part in self.model.parameters()), str(self.dtype).removeprefix("torch.")
        return f"{count:,} parameters, {dtype} on {self.processes.size} x {self.processes.device.type}"

    def update(self, batch: Batch, done: float) -> float:
        """Learn from this process's part of a batch, and return its loss. `done` is the share of the run behind."""
        processes = self.processes
        # Dropout follows the step number, so a resumed run needs no saved generator.
        torch.manual_seed(
            int(np.random.SeedSequence([self.training.seed, self.step, processes.rank]).generate_state(1)[0])
        )
        self.model.train().zero_grad()
        own = batch.part(slice(processes.rank, None, processes.size))
        loss = self._loss(self._shared, own if len(own.source) else batch.part(slice(1)))
        # The processes' gradients are averaged, so each weighs in by its tokens.
        torch.autograd.backward(loss * (processes.size * own.predicted_tokens / batch.predicted_tokens))
        if not torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0).isfinite():
            raise TrainingError(
                f"The gradient became NaN or infinite at step {self.step + 1:,}. The run keeps its last checkpoint; "
                "train into another folder with a lower `learning_rate`."
            )
        # A short run, such as fine-tuning on a few pairs, must not spend itself warming up.
        warming = max((self.step + 1) / (self.training.warmup_steps + 1), done / _MOST_WARMING)
        cooling = (1 - done) / self.training.decay_share
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.rate * min(warming, 1.0, cooling)
            optimiser.step()
        self.step += 1
        return loss.item()

    @torch.no_grad()
    def mean_loss(self, batches: Sequence[Batch]) -> float:
        losses = [self._loss(self.model.eval(), batch).item() for batch in batches]
        return float(np.average(losses, weights=[batch.predicted_tokens for batch in batches]))

    def weights(self) -> Weights:
        return weights_of(self.model)

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "weights": {name: torch.from_numpy(array) for name, array in self.weights().items()},
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
        }

    def _loss(self, model: torch.nn.Module, batch: Batch) -> Tensor:
        device = self.processes.device
        source, target = (torch.from_numpy(ids).to(device) for ids in batch)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            logits = model(source, target[:, :-1])
        return token_loss(logits, target[:, 1:], PADDING, self.training.label_smoothing)
