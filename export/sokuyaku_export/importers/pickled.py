"""Reads pytorch_model.bin: the one job in this package that needs torch."""

from pathlib import Path

from sokuyaku.errors import CheckpointError
from sokuyaku_export.checkpoint import Weights


def read_pickled(path: Path) -> Weights:
    import torch

    # Before 2.10, a file could corrupt memory, and so run code, in spite of weights_only (CVE-2026-24747).
    if torch.__version__ < "2.10":
        raise CheckpointError(f"torch {torch.__version__} cannot read {path.name} safely; install 2.10 or newer.")
    try:
        tensors = torch.load(path, map_location="cpu", weights_only=True)
        return {name: tensor.detach().float().numpy() for name, tensor in tensors.items()}
    except Exception as cause:  # a bad pickle can raise anything
        raise CheckpointError(f"{path} is damaged, or holds more than tensors and so is not safe to load.") from cause
