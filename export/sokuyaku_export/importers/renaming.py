"""Moves weights from a family's names to a checkpoint's."""

import re
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from sokuyaku.errors import CheckpointError
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Weights

_SELF_ATTENTION_QUERY = re.compile(r"(.*\.self_attention)\.query\.(weight|bias)")


def rename(tensors: Weights, rules: Sequence[tuple[str, str]], architecture: Architecture) -> Weights:
    """Apply each (pattern, replacement) in turn to every name, and keep the two stacks' weights."""
    weights = {}
    for name, tensor in tensors.items():
        for pattern, replacement in rules:
            name = re.sub(pattern, replacement, name)
        if re.match(r"(en|de)coder\.(layers\.|norm\.|position_bias)", name):
            weights[name] = tensor
    for stack, depth in ("encoder", architecture.encoder_layers), ("decoder", architecture.decoder_layers):
        _check_layers(weights, stack, depth)
    # One product for queries, keys and values is faster than three.
    for match in filter(None, map(_SELF_ATTENTION_QUERY.fullmatch, list(weights))):
        names = [f"{match[1]}.{part}.{match[2]}" for part in ("query", "key", "value")]
        if any(name not in weights or weights[name].shape != weights[match[0]].shape for name in names):
            raise CheckpointError(f"The checkpoint lacks matching queries, keys and values for {match[1]}.")
        weights[f"{match[1]}.query_key_value.{match[2]}"] = np.concatenate([weights.pop(name) for name in names])
    return weights


def _check_layers(weights: Weights, stack: str, depth: int) -> None:
    """A bias or a gate is optional to the graphs, so one that has gone missing would pass unseen."""
    names = [name.split(".", 3)[2:] for name in weights if name.startswith(f"{stack}.layers.")]
    if (found := len({layer for layer, _ in names})) != depth:
        raise CheckpointError(f"The settings give the {stack} {depth} layers, but the weights have {found}.")
    for layer, part in product(range(depth), {part for _, part in names}):
        if (name := f"{stack}.layers.{layer}.{part}") not in weights:
            raise CheckpointError(f"The checkpoint has no weight {name}, which its other layers have.")


def tied(tensors: Mapping[str, NDArray[np.float32]], *names: str) -> NDArray[np.float32]:
    """The one table that these names stand for. A file may hold it under any of them."""
    stored = [name for name in names if name in tensors]
    if not stored:
        raise CheckpointError(f"The checkpoint has no weight {names[0]}, which its architecture needs.")
    first, *copies = stored
    for name in copies:
        if not np.array_equal(tensors[first], tensors[name]):
            raise CheckpointError(
                f"config.json ties {name} to {first}, but the stored copies differ, and the wrong one would talk "
                "nonsense; try another --revision."
            )
    return tensors[first]


def tables(source: NDArray[np.float32], target: NDArray[np.float32], output: NDArray[np.float32]) -> Weights:
    """The three token tables, each stored once."""
    weights = {"embedding.weight": source}
    if not np.array_equal(target, source):
        weights["target_embedding.weight"] = target
    if not np.array_equal(output, target):
        weights["output.weight"] = output
    return weights
