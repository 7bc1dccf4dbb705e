"""A thin layer over onnx-ir that makes a graph read like arithmetic."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import RemoveUnusedNodesPass

from sokuyaku.bundle import SHOWN, States
from sokuyaku.errors import CheckpointError
from sokuyaku_export.graphs.scales import Scales

Value = ir.Value
# Plain numbers become constants: int64 or float32.
Operand = Value | NDArray[Any] | np.generic | Sequence[int] | int | float | None

CONTRIB = "com.microsoft"
WATCHED = "watched/"
_PORTABLE_OPSET, _FUSED_OPSET = 20, 24
_OTHER_OPSETS = {CONTRIB: 1, "ai.onnx.ml": 2}


class Builder:
    """A `portable` graph has only standard operators, and computes in floating point.

    One that is `calibrating`, for calibration, or `showing`, for `explain`, also gives out activations.
    """

    def __init__(
        self,
        name: str,
        tensors: Mapping[str, ir.ExternalTensor],
        *,
        scales: Scales | None = None,
        portable: bool = False,
        in_half: bool = False,
        calibrating: bool = False,
        showing: bool = False,
    ) -> None:
        self.name, self.tensors, self.scales, self.portable = name, tensors, scales or Scales(), portable
        self.stored = tensors["embedding.weight"].dtype if "embedding.weight" in tensors else ir.DataType.FLOAT
        self.in_half = in_half
        self._watching, self._showing = calibrating, showing
        opset = _PORTABLE_OPSET if portable else _FUSED_OPSET
        self._graph = ir.Graph([], [], nodes=[], opset_imports={"": opset}, name=name)
        self._scope = name
        self._constants: dict[tuple[str, tuple[int, ...], bytes], Value] = {}

    @contextmanager
    def scope(self, path: str) -> Iterator[None]:
        """Name the nodes made inside after `path`, so that profiles read well."""
        outer, self._scope = self._scope, path
        yield
        self._scope = outer

    def input(self, name: str, dtype: ir.DataType, shape: Sequence[int | str]) -> Value:
        value = ir.val(name, dtype, shape)
        self._graph.inputs.append(value)
        return value

    def output(self, name: str, value: Value, dtype: ir.DataType, shape: Sequence[int | str | None]) -> None:
        value.name, value.dtype, value.shape = name, dtype, ir.Shape(shape)
        self._graph.outputs.append(value)

    def watch(self, name: str, value: Value, through: str = "Identity") -> None:
        if self._watching:
            self.output(WATCHED + name, self.op(through, value), ir.DataType.FLOAT, ["rows", 1, "channels"])

    def show(self, name: str, value: Value, rank: int = 3) -> Value:
        if self._showing:
            self.output(SHOWN + name, self.op("Identity", value), ir.DataType.FLOAT, [None] * rank)
        return value

    def states(self, names: Sequence[str], heads: int, head_size: int, grows: bool = True) -> States:
        """Those inputs, each with the outputs that are named after it."""
        outputs = [str(value.name) for value in self._graph.outputs]
        return States(
            inputs=tuple(names),
            outputs={output: name for output in outputs if (name := output.rpartition(".")[0]) in names},
            dtype="int8" if self.scales.state_peaks and grows else "float32",
            heads=heads,
            head_size=head_size,
            grows=grows,
        )

    def weight(self, name: str) -> Value:
        if name not in self._graph.initializers:
            self._initializer(name, self._tensor(name))
        return self._graph.initializers[name]

    def optional_weight(self, name: str) -> Value | None:
        return self.weight(name) if name in self.tensors else None

    def weight_shape(self, name: str) -> tuple[int, ...]:
        return self._tensor(name).shape.numpy()

    def op(self, kind: str, *inputs: Operand, domain: str = "", **attributes: Any) -> Value:
        return self.node(kind, inputs, 1, domain, **attributes)[0]

    def node(
        self, kind: str, inputs: Sequence[Operand], outputs: int, domain: str = "", **attributes: Any
    ) -> list[Value]:
        if domain:
            self._graph.opset_imports[domain] = _OTHER_OPSETS[domain]
        name = f"{self._scope}/{kind}_{len(self._graph)}"
        results = [ir.val(f"{name}:{index}") for index in range(outputs)]
        operands = [self._operand(operand) for operand in inputs]
        self._graph.append(ir.node(kind, operands, attributes, domain=domain, outputs=results, name=name))
        return results

    def scan(self, update: Callable[..., Value], state: Value, sequences: Sequence[Value]) -> Value:
        """Each `update(graph, state, *items)` in turn. A state is [rows, width], and the rest [rows, length, width]."""
        body, kind = Builder(f"{self._scope}/scan_{len(self._graph)}", {}), (ir.DataType.FLOAT, ["rows", "width"])
        new = update(body, *(body.input(f"{body.name}/{place}", *kind) for place in range(1 + len(sequences))))
        for name in "state", "item":
            body.output(f"{body.name}/{name}", body.op("Identity", new), *kind)
        axes = {"scan_input_axes": [1] * len(sequences), "scan_output_axes": [1]}
        inputs = [state, *sequences]
        _, states = self.node("Scan", inputs, 2, "", body=body._graph, num_scan_inputs=len(sequences), **axes)
        return states

    def serialise(self) -> bytes:
        model = ir.Model(self._graph, ir_version=9 if self.portable else 12, producer_name="sokuyaku")
        RemoveUnusedNodesPass()(model)
        return bytes(ir.to_proto(model).SerializeToString())

    def _tensor(self, name: str) -> ir.ExternalTensor:
        if name not in self.tensors:
            raise CheckpointError(f"The checkpoint has no weight {name}, which its architecture needs.")
        return self.tensors[name]

    def _initializer(self, name: str, tensor: ir.TensorProtocol) -> Value:
        value = ir.val(name, tensor.dtype, tensor.shape.numpy(), const_value=tensor)
        self._graph.register_initializer(value)
        return value

    def _operand(self, operand: Operand) -> Value | None:
        if operand is None or isinstance(operand, Value):
            return operand
        array = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        key = array.dtype.str, array.shape, array.tobytes()
        if key not in self._constants:
            name = f"constant_{len(self._constants)}"
            self._constants[key] = self._initializer(name, ir.tensor(array, name=name))
        return self._constants[key]
