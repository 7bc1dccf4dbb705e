"""Cross-entropy with label smoothing."""

from typing import Any

import torch
from torch import Tensor


class _SmoothedCrossEntropy(torch.autograd.Function):
    # The logits are a step's largest tensor. torch's loss widens them to float32 and passes over them
    # many times; the gradient is simply the softmax minus the smoothed target.

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor, weights: Tensor, smoothing: float) -> Tensor:
        gradient = logits.softmax(1, dtype=logits.dtype)
        # Indexing, since scatter_ would copy the whole of a bfloat16 tensor twice.
        places = torch.arange(len(targets), device=targets.device), targets
        right = gradient[places].float()
        spread = smoothing / logits.shape[1]
        gradient.sub_(spread).index_put_(places, (right - spread - (1 - smoothing)).to(logits.dtype))
        ctx.save_for_backward(gradient, weights)
        return -(right.clamp(min=1e-30).log() * weights).sum()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None, None]:
        gradient, weights = ctx.saved_tensors
        return gradient.mul_((weights * upstream)[:, None].to(gradient.dtype)), None, None, None


def token_loss(logits: Tensor, targets: Tensor, padding_id: int, smoothing: float) -> Tensor:
    """The mean negative log-likelihood of a token. Smoothing changes its gradient, not its value."""
    targets = targets.flatten()
    real = targets != padding_id
    loss: Tensor = _SmoothedCrossEntropy.apply(  # type: ignore[no-untyped-call]
        logits.flatten(0, 1), targets, real / real.sum(), smoothing
    )
    return loss
