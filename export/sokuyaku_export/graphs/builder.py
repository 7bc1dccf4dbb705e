"""A thin layer over onnx-ir that makes a graph read like arithmetic."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import RemoveUnusedNodesPass

from sokuyaku.errors import CheckpointError
from sokuyaku_export.graphs.scales import Scales

Value = ir.Value
# Plain numbers become constants: int64 or float32.
Operand = Value | NDArray[Any] | np.generic | Sequence[int] | int | float | None

CONTRIB = "com.microsoft"
WATCHED = "watched/"
_OPSETS = {"": 24, CONTRIB: 1}
_IR_VERSION = 12


class Builder:
    def __init__(self, name: str, tensors: Mapping[str, ir.ExternalTensor], scales: Scales | None) -> None:
        """Without `scales`, the graph is for tuning, and also gives out the activations that are watched."""
        self.tensors, self.scales = tensors, scales or Scales()
        self._watching = scales is None
        self._graph = ir.Graph([], [], nodes=[], opset_imports=dict(_OPSETS), name=name)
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

    def output(self, name: str, value: Value, dtype: ir.DataType, shape: Sequence[int | str]) -> None:
        value.name, value.dtype, value.shape = name, dtype, ir.Shape(shape)
        self._graph.outputs.append(value)

    def watch(self, name: str, value: Value, through: str = "Identity") -> None:
        if self._watching:
            self.output(WATCHED + name, self.op(through, value), ir.DataType.FLOAT, ["rows", 1, "channels"])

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
        name = f"{self._scope}/{kind}_{len(self._graph)}"
        results = [ir.val(f"{name}:{index}") for index in range(outputs)]
        operands = [self._operand(operand) for operand in inputs]
        self._graph.append(ir.node(kind, operands, attributes, domain=domain, outputs=results, name=name))
        return results

    def serialise(self) -> bytes:
        model = ir.Model(self._graph, ir_version=_IR_VERSION, producer_name="sokuyaku")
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
