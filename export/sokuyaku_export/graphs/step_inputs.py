"""What every decoder step reads. docs/formats.md describes it."""

from collections.abc import Sequence

import onnx_ir as ir

from sokuyaku_export.graphs.builder import Builder, Value


class StepInputs:
    """A fused step finds its states in order. A portable one picks their rows, so that they can stay on a device."""

    def __init__(self, graph: Builder) -> None:
        self._graph = graph
        self.tokens = graph.input("tokens", ir.DataType.INT64, ["rows"])
        self.position = graph.input("position", ir.DataType.INT32, [1])
        self.source_lengths = graph.input("source_lengths", ir.DataType.INT32, ["rows"])
        self.count = graph.input("count", ir.DataType.INT64, [1])
        names = ("sentences", "parents") if graph.portable else ()
        self._picks = {name: graph.input(name, ir.DataType.INT64, ["rows"]) for name in names}

    def memory(self, name: str, dtype: ir.DataType, shape: Sequence[int | str]) -> Value:
        return self._state(name, dtype, shape, "sentences")

    def cache(self, name: str, dtype: ir.DataType, shape: Sequence[int | str]) -> Value:
        return self._state(name, dtype, shape, "parents")

    def _state(self, name: str, dtype: ir.DataType, shape: Sequence[int | str], pick: str) -> Value:
        if not self._picks:
            return self._graph.input(name, dtype, shape)
        return self._graph.op("Gather", self._graph.input(name, dtype, [pick, *shape[1:]]), self._picks[pick])
