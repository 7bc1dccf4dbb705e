"""Dropout. On a CPU, torch's draws cost as much as six of the matrix products around them, so NumPy makes them."""

import numpy as np
import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p and input.is_cpu):
            return super().forward(input)
        # Seeded from torch, so that torch.manual_seed decides it. Each 64-bit draw serves four values.
        bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-input.numel() // 4))
        kept = bits.view(np.uint16)[: input.numel()] >= int(self.p * 2**16)
        return input * torch.from_numpy(kept.view(np.uint8)).view_as(input).to(input.dtype).div_(1 - self.p)
