"""Where to train, and in what precision."""

import os

import torch

from sokuyaku.arguments import check_count
from sokuyaku.errors import TrainingError
from sokuyaku.options import MAX_THREADS


def choose_device(device: str) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise TrainingError("This torch finds no CUDA device; install a CUDA build of it, or use --device cpu.")
    if device == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    torch.cuda.set_device(chosen := torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
    return chosen


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return torch.bfloat16 if native else torch.float32


def use_threads(threads: int | None) -> None:
    """For training, and for the translations that score it."""
    if threads is not None:
        check_count("threads", threads, 1, MAX_THREADS)
        torch.set_num_threads(threads)
