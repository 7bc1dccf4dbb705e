"""The simpler simple recurrent unit (Kim et al., 2019), which a decoder may have in place of self-attention.

It keeps one vector a layer: a running mix of its inputs, in which a gate says how much of the old to keep.
"""

import numpy as np
import onnx_ir as ir

from sokuyaku_export.architecture import Architecture
from sokuyaku_export.graphs.builder import Builder, Value
from sokuyaku_export.graphs.products import Rows, linear
from sokuyaku_export.graphs.step_inputs import StepInputs


def state_name(sublayer: str) -> str:
    return f"{sublayer}.state"


def one_step(graph: Builder, architecture: Architecture, inputs: StepInputs, name: str, rows: Rows) -> Value:
    shape: list[int | str] = ["rows", 1, 1, architecture.width]
    past = graph.op("Squeeze", inputs.cache(state_name(name), ir.DataType.FLOAT, shape), [1])
    # At the start it holds whatever was in memory.
    past = graph.op("Where", graph.op("Equal", inputs.position, np.zeros(1, np.int32)), 0.0, past)
    state = graph.show(state_name(name), _mixed(graph, past, *_fresh_and_gate(graph, name, rows)))
    graph.output(f"{state_name(name)}.present", graph.op("Unsqueeze", state, [1]), ir.DataType.FLOAT, shape)
    return graph.op("Relu", state)


def all_steps(graph: Builder, architecture: Architecture, tokens: Value, name: str, rows: Rows) -> Value:
    """For every position of `tokens`, [sentences, length]."""
    shape = graph.op("Concat", graph.op("Shape", tokens), [architecture.width], axis=0)
    fresh, gate = (graph.op("Reshape", part, shape) for part in _fresh_and_gate(graph, name, rows))
    zeros = graph.op("ConstantOfShape", graph.op("Gather", shape, [0, 2]))
    states = graph.scan(_mixed, zeros, [fresh, gate])
    return graph.op("Relu", graph.op("Reshape", states, [-1, 1, architecture.width]))


def _fresh_and_gate(graph: Builder, name: str, rows: Rows) -> tuple[Value, Value]:
    fresh, gate = graph.node("Split", [linear(graph, f"{name}.input", rows)], 2, axis=2, num_outputs=2)
    return fresh, graph.op("Sigmoid", gate)


def _mixed(graph: Builder, past: Value, fresh: Value, gate: Value) -> Value:
    return graph.op("Add", fresh, graph.op("Mul", gate, graph.op("Sub", past, fresh)))
