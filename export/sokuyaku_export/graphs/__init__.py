"""Builds ONNX graphs directly, over the weights file's tensors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import onnx_ir as ir

from sokuyaku.bundle import Graphs
from sokuyaku_export.architecture import Architecture, Network
from sokuyaku_export.graphs import recurrent, transformer
from sokuyaku_export.graphs.builder import Builder
from sokuyaku_export.graphs.scales import Scales


@dataclass
class Built:
    entries: dict[str, Any] = field(default_factory=dict)  # the manifest's
    files: dict[str, bytes] = field(default_factory=dict)


def build_graphs(network: Network, tensors: Mapping[str, ir.ExternalTensor], scales: Scales | None) -> Built:
    """Without `scales`, the fused graphs are for calibration."""
    built, is_transformer = Built(), isinstance(network, Architecture)
    family: Any = transformer if is_transformer else recurrent

    def keep(graph: Builder) -> str:
        built.files[name := f"{graph.name}.onnx"] = graph.serialise()
        return name

    def pair(prefix: str, new: partial[Builder]) -> Graphs:
        family.build_encoder(encoder := new(f"{prefix}encoder"), network)
        memory, cache = family.build_step(step := new(f"{prefix}step"), network)
        return Graphs(encoder=keep(encoder), step=keep(step), memory=memory, cache=cache)

    fused = partial(Builder, tensors=tensors, scales=scales, calibrating=scales is None)
    portable = partial(Builder, tensors=tensors, portable=True)
    # T5's products overflow in fp16.
    half = not (isinstance(network, Architecture) and network.norm == "rms")
    fast = pair("", fused)
    built.entries = {"fused": fast, "inspect": None}
    if scales is None:  # calibration runs no other graph
        built.entries |= {"portable": fast, "explaining": fast}
        return built
    stored = tensors["embedding.weight"].dtype
    built.entries["portable"] = pair("portable-", partial(portable, in_half=half and stored == ir.DataType.FLOAT16))
    if half and stored == ir.DataType.INT8:
        built.entries["half"] = pair("half-", partial(portable, in_half=True))
    built.entries["explaining"] = pair("explaining-", partial(portable, showing=True))
    if is_transformer:
        family.build_inspector(inspect := fused("inspect"), network)
        built.entries["inspect"] = keep(inspect)
    return built
