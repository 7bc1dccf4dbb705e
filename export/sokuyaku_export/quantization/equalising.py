"""Evens out the channels that enter each product, as SmoothQuant (Xiao et al., 2023) does.

A few channels are often many times the size of the rest, and set the int8 step for all. Dividing a channel
where it is made, and multiplying the weights that read it, leaves the model's function as it was.
"""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Checkpoint, LazyWeights, Tensor
from sokuyaku_export.quantization.calibration import Observations

_READERS = ("query_key_value", "query", "input", "gate")


def equalise(checkpoint: Checkpoint, seen: Observations) -> Checkpoint:
    by_input: dict[str, Tensor] = {}
    by_output: dict[str, Tensor] = {}

    def rescaled(name: str) -> Tensor:
        tensor = checkpoint.weights[name] * by_input[name] if name in by_input else checkpoint.weights[name]
        if (factors := by_output.get(name)) is None:
            return tensor
        # The values are the last outputs of a joined product.
        return np.asarray(tensor.T / np.pad(factors, (len(tensor) - len(factors), 0), constant_values=1), np.float32).T

    weights = LazyWeights(checkpoint.weights, rescaled)
    for activation, maker, readers in _sites(checkpoint):
        peaks = seen.activations[activation].peaks
        read = np.abs(np.concatenate([weights[f"{reader}.weight"] for reader in readers])).max(axis=0)
        # Half of the unevenness moves into the weights. The floors leave silent or unread channels be.
        factors = np.sqrt(np.maximum(peaks, np.median(peaks) / 4) / np.maximum(read, np.median(read) / 4 + 1e-6))
        factors /= np.median(factors)
        by_input |= {f"{reader}.weight": factors for reader in readers}
        by_output |= {f"{maker}.weight": factors, f"{maker}.bias": factors}
    return replace(
        checkpoint, weights=weights, architecture=msgspec.structs.replace(checkpoint.architecture, equalised=True)
    )


def _sites(checkpoint: Checkpoint) -> Iterator[tuple[str, str, list[str]]]:
    """Each activation that can be rescaled, the weights that make it, and those that read it."""
    architecture = checkpoint.architecture
    assert isinstance(architecture, Architecture)
    modules = sorted({name.rpartition(".")[0] for name in checkpoint.weights})
    for sublayer in [module.removesuffix(".output") for module in modules if module.endswith(".output")]:
        # After a post-norm the activation is also the residual stream, which must keep its size.
        if architecture.norm_first:
            readers = [f"{sublayer}.{part}" for part in _READERS if f"{sublayer}.{part}" in modules]
            yield f"{sublayer}.entering", f"{sublayer}.norm", readers
        if sublayer.endswith("attention"):
            maker = "value" if sublayer.endswith("cross_attention") else "query_key_value"
            yield f"{sublayer}.mixed", f"{sublayer}.{maker}", [f"{sublayer}.output"]
        elif architecture.activation == "relu" or f"{sublayer}.gate" in modules:
            yield f"{sublayer}.hidden", f"{sublayer}.input", [f"{sublayer}.output"]
    if architecture.norm_first:
        yield "encoder.output", "encoder.norm", [module for module in modules if module.endswith((".key", ".value"))]
