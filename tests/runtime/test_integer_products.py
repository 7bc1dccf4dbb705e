"""Every int8 product of a bundle is exact, even on x86 without VNNI, whose kernel adds pairs in 16 bits."""

import json
import pickle
import platform
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from processes import run_python
from sokuyaku.bundle import StoredFile
from sokuyaku.catalog import BUILTIN
from sokuyaku_export import weights_file
from sokuyaku_export.export import export_bundle
from sokuyaku_export.importers import import_checkpoint

VERSION_1 = Path(__file__).parents[1] / "cases/version-1/bundle"
GRAPHS = "encoder", "step", "inspect"
ROWS = 1, 2, 7  # the kernels differ by their number
RUN = """
import numpy as np, pathlib, pickle
from sokuyaku.bundle import Bundle
from sokuyaku.engine import stepper
from sokuyaku.engine.session import Session
folder, cases = pathlib.Path({folder!r}), pickle.loads(pathlib.Path({cases!r}).read_bytes())
loaded = stepper.load_stepper(bundle := Bundle.open(folder), 1)
sessions = {{"encoder": loaded.encoder, "step": loaded.step, "inspect": stepper.load_inspector(bundle)}}
print(sum(
    np.count_nonzero(found != wanted)
    for graph, inputs, expected in cases
    for found, wanted in zip(sessions[graph].run(list(expected), inputs), expected.values(), strict=True)
))
print(Session(pathlib.Path({probe!r})).run(["product"], {{"rows": np.full((8, 64), 255, np.uint8)}})[0].max())
"""


def pruned(model, nodes, inputs, outputs):
    """The model with only those outputs, and what they need of `nodes`."""
    needed, kept = {output.name for output in outputs}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.insert(0, node)
            needed.update(node.input)
    weights = [tensor for tensor in model.graph.initializer if tensor.name in needed]
    graph = helper.make_graph(kept, "products", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def expose_products(path):
    """Cut the graph down to its products, with scales of one. Returns each one's name, matrix and zero point."""
    model = onnx.load(path)
    model.graph.initializer.append(numpy_helper.from_array(np.array(1, np.float32), "one"))
    nodes, inputs, outputs, found = list(model.graph.node), [], [], []
    products = [node for node in nodes if node.op_type == "MatMulIntegerToFloat"]
    operands = [helper.make_empty_tensor_value_info(node.input[place]) for node in products for place in (1, 4)]
    values = ReferenceEvaluator(pruned(model, nodes, [], operands)).run(None, {})
    for node, matrix, zero_point in zip(products, values[::2], values[1::2], strict=True):
        node.input[:] = f"{node.name}/rows", node.input[1], "one", "one", node.input[4]
        inputs.append(helper.make_tensor_value_info(node.input[0], TensorProto.UINT8, ["rows", 1, len(matrix)]))
        outputs.append(helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, ["rows", 1, None]))
        found.append((node, matrix, int(zero_point)))
    onnx.save(pruned(model, nodes, inputs, outputs), path)
    return found


def worst_cases(folder):
    """The greatest activations, and what plain integer arithmetic makes of them."""
    manifest, random = json.loads((folder / "manifest.json").read_bytes()), np.random.default_rng(0)
    for graph in GRAPHS:
        products = expose_products(path := folder / f"{graph}.onnx")
        assert len(products) >= 3
        stored = StoredFile.measure(path)
        manifest["files"][path.name] = {"size": stored.size, "sha256": stored.sha256}
        for count in ROWS:
            inputs, expected = {}, {}
            for node, matrix, zero_point in products:
                inputs[node.input[0]] = rows = random.integers(200, 256, (count, 1, len(matrix)), np.uint8)
                rows[0] = 255
                expected[node.output[0]] = ((rows.astype(np.int64) - zero_point) @ matrix).astype(np.float32)
            yield graph, inputs, expected
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("processor", ["this one", "Haswell"])
@pytest.mark.parametrize("model", ["built-in", "imported", "version 1"])
def test_the_products_of_a_bundles_own_sessions_are_exact(model, processor, tiny, tmp_path):
    emulator = ["qemu-x86_64", "-cpu", "Haswell"] if processor == "Haswell" else []
    if emulator and not (shutil.which(emulator[0]) and platform.machine() == "x86_64"):
        pytest.skip("needs qemu-user on x86")
    folder, cases = tmp_path / "bundle", tmp_path / "cases"
    if model == "imported":
        export_bundle(import_checkpoint(str(tiny("t5-gated-untied").folder)), folder)
    else:
        shutil.copytree(BUILTIN if model == "built-in" else VERSION_1, folder)
    cases.write_bytes(pickle.dumps(list(worst_cases(folder))))
    script = RUN.format(folder=str(folder), cases=str(cases), probe=str(VERSION_1 / "saturation.onnx"))
    wrong, probed = map(float, run_python(script, *emulator).stdout.split())
    assert not emulator or probed < 64 * 255 * 127, "the emulated kernel must saturate for this to mean anything"
    assert wrong == 0


@given(arrays(np.float32, st.tuples(st.just(3), st.integers(1, 9)), elements=st.integers(-300, 300)))
def test_no_two_neighbours_can_overflow_16_bits(matrix):
    levels, scale = weights_file.quantise(matrix)
    pairs = np.pad(levels.astype(int), [(0, 0), (0, matrix.shape[1] % 2)]).reshape(3, -1, 2)
    assert 255 * pairs.clip(min=0).sum(axis=2).max() < 2**15
    assert 255 * pairs.clip(max=0).sum(axis=2).min() >= -(2**15)
    assert (np.abs(levels * scale[:, None] - matrix) <= 0.501 * scale[:, None]).all()
