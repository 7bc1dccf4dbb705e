"""A model with its optimisers: one update at a time, and all the state that resuming needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sokuyaku_export.checkpoint import Weights
from sokuyaku_train.corpus import Example, pad
from sokuyaku_train.loss import token_loss
from sokuyaku_train.models.transformer import Transformer
from sokuyaku_train.muon import Muon
from sokuyaku_train.recipe import Recipe
from sokuyaku_train.vocabulary import PADDING_ID


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return torch.bfloat16 if native else torch.float32


class Learner:
    def __init__(self, recipe: Recipe, vocabulary_size: int, device: torch.device) -> None:
        shape, self.training = recipe.model, recipe.training
        self.device, self.dtype = device, fastest_dtype(device)
        self.step = 0
        torch.manual_seed(self.training.seed)
        self.model = Transformer(
            shape.describe(),
            vocabulary_size,
            shape.feed_forward,
            PADDING_ID,
            shape.dropout,
            shape.embedding_dropout,
        ).to(device)
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, parameter in self.model.named_parameters():
            (matrices if parameter.ndim == 2 and "embedding" not in name else others).append(parameter)
        rate = self.training.learning_rate
        self.optimisers = (
            Muon(matrices, rate, self.training.weight_decay, self.dtype),
            torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        )

    def loss(self, batch: Sequence[Example]) -> Tensor:
        source = pad([example.source for example in batch], self.device)
        target = pad([example.target for example in batch], self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            logits = self.model(source, target[:, :-1])
        return token_loss(logits, target[:, 1:], PADDING_ID, self.training.label_smoothing)

    def update(self, batch: Sequence[Example], total_steps: int) -> float:
        """Learn from one batch and return its loss."""
        # Dropout follows the step number, so a resumed run needs no saved generator.
        torch.manual_seed(int(np.random.SeedSequence([self.training.seed, self.step]).generate_state(1)[0]))
        self.model.train().zero_grad()
        loss = self.loss(batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        warming = (self.step + 1) / (self.training.warmup_steps + 1)
        cooling = (1 - self.step / total_steps) / self.training.decay_share
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.training.learning_rate * min(warming, 1.0, cooling)
            optimiser.step()
        self.step += 1
        return loss.item()

    @torch.no_grad()
    def mean_loss(self, batches: Sequence[Sequence[Example]]) -> float:
        self.model.eval()
        tokens = [sum(len(example.target) - 1 for example in batch) for batch in batches]
        return float(np.average([self.loss(batch).item() for batch in batches], weights=tokens))

    def weights(self) -> Weights:
        return {name: tensor.cpu().numpy() for name, tensor in self.model.state_dict().items()}

    def state(self) -> dict[str, Any]:
        optimisers = [optimiser.state_dict() for optimiser in self.optimisers]
        return {"step": self.step, "model": self.model.state_dict(), "optimisers": optimisers}

    def restore(self, state: dict[str, Any]) -> None:
        self.step = state["step"]
        self.model.load_state_dict(state["model"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
