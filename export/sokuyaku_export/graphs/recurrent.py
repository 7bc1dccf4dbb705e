"""An RNN's graphs, with the inputs and outputs of a Transformer's, so that the runtime cannot tell them apart.

The decoder's state lives at position 0 of the cache. Its first value comes with the memory.
"""

import numpy as np
import onnx_ir as ir

from sokuyaku.bundle import States
from sokuyaku_export.architecture import Recurrent
from sokuyaku_export.graphs.builder import Builder, Value
from sokuyaku_export.graphs.candidates import output_candidates
from sokuyaku_export.graphs.products import embedding_table, in_float, linear, look_up, prepare, times_transposed
from sokuyaku_export.graphs.step_inputs import StepInputs
from sokuyaku_export.weights_file import SCALE_SUFFIX

_FLOAT, _INT32, _INT64 = ir.DataType.FLOAT, ir.DataType.INT32, ir.DataType.INT64
_SHARED = "decoder.layers.0"  # where the weights that belong to no one layer are kept
# Where each of ONNX's gates stands among torch's.
_GATE_ORDER = {"lstm": [0, 3, 1, 2], "gru": [1, 0, 2]}


def _state_names(network: Recurrent) -> tuple[list[str], list[str]]:
    """The memory's and the cache's."""
    cache = [f"state.{number}" for number in range(network.decoder_layers * network.vectors_a_layer)]
    return [*(f"first_{name}" for name in cache), *(["keys", "values"] if network.attention != "none" else [])], cache


def build_encoder(graph: Builder, network: Recurrent) -> None:
    tokens = graph.input("tokens", _INT64, ["rows", "length"])
    lengths = graph.op("Cast", graph.input("lengths", _INT64, ["rows"]), to=_INT32)
    x = look_up(graph, "embedding.weight", graph.op("Transpose", tokens), network.embedding_scale)
    graph.show("encoder.embeddings", x)
    for layer in range(network.encoder_layers):
        read = [_read(graph, network, f"encoder.layers.{layer}.{name}", x, lengths) for name in network.directions]
        x, summary = (graph.op("Concat", *parts, axis=2) for parts in zip(*read, strict=True))
    graph.show("encoder.states", x)
    # [length, rows, width] -> [rows, 1, length, width]
    values = graph.op("Unsqueeze", graph.op("Transpose", x, perm=[1, 0, 2]), [1])
    shape, (memory, cache) = graph.op("Shape", values), _state_names(network)
    first = graph.op("Tanh", _product(graph, f"{_SHARED}.bridge", graph.op("Transpose", summary, perm=[1, 0, 2])))
    parts = graph.node("Split", [graph.op("Unsqueeze", first, [1])], len(cache), axis=3, num_outputs=len(cache))
    states = [graph.op("Expand", part, shape) for part in parts]
    if network.attention != "none":
        keys = _product(graph, f"{_SHARED}.attention.key", graph.op("Reshape", values, [-1, 1, network.width]))
        states += graph.op("Reshape", keys, shape), values
    for name, state in zip(memory, states, strict=True):
        graph.output(name, state, _FLOAT, ["rows", 1, "length", network.width])


def _read(graph: Builder, network: Recurrent, name: str, x: Value, lengths: Value) -> tuple[Value, Value]:
    """One direction of one layer: [length, rows, width] in; the same, and its last vector [1, rows, width], out."""
    width = graph.weight_shape(f"{name}.hidden.weight")[0]
    order = np.concatenate([np.arange(width) + gate * width for gate in _GATE_ORDER[network.cell]])

    def matrix(part: str) -> Value:
        stored = f"{name}.{part}.weight"
        weight = in_float(graph, graph.weight(stored), graph.optional_weight(stored + SCALE_SUFFIX))
        return graph.op("Unsqueeze", graph.op("Gather", graph.op("Transpose", weight), order), [0])

    biases = (graph.op("Gather", graph.weight(f"{name}.{part}.bias"), order) for part in ("input", "hidden"))
    inputs = (
        x,
        matrix("input"),
        matrix("hidden"),
        graph.op("Unsqueeze", graph.op("Concat", *biases, axis=0), [0]),
        lengths,
    )
    as_torch = {"linear_before_reset": 1} if network.cell == "gru" else {}
    direction = "reverse" if name.endswith("leftward") else "forward"
    with graph.scope(name):
        every, last = graph.node(
            network.cell.upper(), inputs, 2, "", hidden_size=width, direction=direction, **as_torch
        )
        return graph.op("Squeeze", every, [1]), last


def build_step(graph: Builder, network: Recurrent) -> tuple[States, States]:
    """Returns its memory and its cache."""
    inputs, (memory_names, cache_names) = StepInputs(graph), _state_names(network)
    starting, lengths = graph.op("Equal", inputs.position, np.zeros(1, np.int32)), inputs.source_lengths
    memory = {name: inputs.memory(name, _FLOAT, ["rows", 1, "length", network.width]) for name in memory_names}
    cache = {name: inputs.cache(name, _FLOAT, ["rows", 1, "capacity", network.width]) for name in cache_names}
    state = [
        graph.op("Where", starting, *(graph.op("Gather", held, 0, axis=2) for held in (memory[f"first_{name}"], past)))
        for name, past in cache.items()
    ]
    size = network.vectors_a_layer
    x = graph.op(
        "Unsqueeze", look_up(graph, embedding_table(graph, "decoder"), inputs.tokens, network.embedding_scale), [1]
    )
    if network.attention == "bahdanau":
        context = _attend(graph, network, state[-size], memory, lengths)
        x = graph.op("Concat", x, context, axis=2)
    for layer in range(network.decoder_layers):
        own = slice(layer * size, (layer + 1) * size)
        state[own] = _cell(graph, f"decoder.layers.{layer}", x, *state[own])
        x = state[own][0]
    graph.show("decoder.states", x)
    if network.attention == "luong":
        context = _attend(graph, network, x, memory, lengths)
    if network.attention != "none":
        x = graph.op("Concat", x, context, axis=2)
    for (name, past), vector in zip(cache.items(), state, strict=True):
        present = graph.op("Unsqueeze", vector, [1])
        present = present if graph.portable else graph.op("TensorScatter", past, present, axis=2)
        graph.output(f"{name}.present", present, _FLOAT, ["rows", 1, "capacity", network.width])
    output_candidates(graph, network, graph.op("Tanh", _product(graph, f"{_SHARED}.combine", x)), inputs.count)
    return graph.states(memory_names, 1, network.width), graph.states(cache_names, 1, network.width)


def _cell(graph: Builder, name: str, x: Value, hidden: Value, cell: Value | None = None) -> list[Value]:
    """One step of an LSTM or, without a cell vector, of a GRU."""
    op = graph.op
    with graph.scope(name):
        new, old = _product(graph, f"{name}.input", x), _product(graph, f"{name}.hidden", hidden)
        if cell is not None:
            enter, forget, fresh, leave = graph.node("Split", [op("Add", new, old)], 4, axis=2, num_outputs=4)
            cell = op("Add", op("Mul", op("Sigmoid", forget), cell), op("Mul", op("Sigmoid", enter), op("Tanh", fresh)))
            return [op("Mul", op("Sigmoid", leave), op("Tanh", cell)), cell]
        *gates, (new, old) = zip(
            *(graph.node("Split", [part], 3, axis=2, num_outputs=3) for part in (new, old)), strict=True
        )
        reset, keep = (op("Sigmoid", op("Add", *parts)) for parts in gates)
        fresh = op("Tanh", op("Add", new, op("Mul", reset, old)))
        return [op("Add", fresh, op("Mul", keep, op("Sub", hidden, fresh)))]


def _attend(graph: Builder, network: Recurrent, query: Value, memory: dict[str, Value], lengths: Value) -> Value:
    op, name = graph.op, f"{_SHARED}.attention"
    with graph.scope(name):
        keys, values = (op("Squeeze", memory[part], [1]) for part in ("keys", "values"))
        positions = op("Cast", op("Range", 0, op("Gather", op("Shape", keys), 1), 1), to=_INT32)
        real = op("Less", positions, op("Reshape", lengths, [-1, 1, 1]))  # [rows, 1, length]
        if network.attention == "bahdanau":
            mixed = op("Tanh", op("Add", keys, _product(graph, f"{name}.query", query)))
            scores = op("Unsqueeze", op("MatMul", mixed, graph.weight(f"{name}.score")), [1])
        else:
            scores = times_transposed(graph, query, keys, rank=3)
        # The padding holds whatever was in memory, so it is replaced, not just weighted by zero.
        values = op("Where", op("Transpose", real, perm=[0, 2, 1]), values, 0.0)
        weights = op("Softmax", op("Where", real, scores, -1e30))
        graph.show(f"{_SHARED}.cross_attention.weights", op("Unsqueeze", weights, [1]), 4)
        return op("MatMul", weights, values)


def _product(graph: Builder, name: str, x: Value) -> Value:
    return linear(graph, name, prepare(graph, f"{name}.entering", x))
