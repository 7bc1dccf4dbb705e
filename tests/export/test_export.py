"""Writing bundles, and reading them back."""

import numpy as np
import onnx
import pytest
import torch
from transformers.models.t5.modeling_t5 import T5Attention

from sokuyaku import Translator
from sokuyaku.bundle import Bundle
from sokuyaku.catalog import BUILTIN
from sokuyaku.errors import CheckpointError
from sokuyaku_export.architecture import relative_buckets
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_export.importers import import_checkpoint


@pytest.fixture
def checkpoint(tiny):
    return import_checkpoint(str(tiny("t5-gated-untied").folder))


def test_an_fp32_bundle_reads_back_as_its_checkpoint(checkpoint, tmp_path):
    export_bundle(checkpoint, tmp_path / "out", "fp32")
    found = load_checkpoint(tmp_path / "out")
    assert (found.architecture, found.profile) == (checkpoint.architecture, checkpoint.profile)
    np.testing.assert_equal(found.weights, checkpoint.weights)


def test_an_int8_bundle_can_be_exported_again_without_loss(checkpoint, tmp_path):
    export_bundle(checkpoint, tmp_path / "first")
    first = load_checkpoint(tmp_path / "first")
    export_bundle(first, tmp_path / "second")
    assert first.weights.keys() == {*checkpoint.weights, "output.bias"}
    for name, tensor in load_checkpoint(tmp_path / "second").weights.items():
        np.testing.assert_allclose(tensor, first.weights[name], rtol=1e-6, atol=1e-5 * (name == "output.bias"))


def test_graphs_are_valid_onnx_and_hold_no_weights(checkpoint, tmp_path):
    graphs = export_bundle(checkpoint, tmp_path / "out").fused
    for name in graphs.encoder, graphs.step:
        onnx.checker.check_model(tmp_path / "out" / name)
        graph = onnx.load(tmp_path / "out" / name, load_external_data=False).graph
        weights = [tensor for tensor in graph.initializer if tensor.name in checkpoint.weights]
        assert weights
        assert all(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in weights)


@pytest.mark.parametrize("precision", ["int8", "fp16"])
def test_the_portable_graphs_have_only_standard_operators(checkpoint, precision, tmp_path):
    graphs = export_bundle(checkpoint, tmp_path / "out", precision).portable
    for path in tmp_path / "out" / graphs.encoder, tmp_path / "out" / graphs.step:
        onnx.checker.check_model(path, full_check=True)
        assert [(entry.domain, entry.version) for entry in onnx.load(path).opset_import] == [("", 20)]


def test_the_builtin_bundle_has_todays_graphs(tmp_path):
    fresh, shipped = export_bundle(load_checkpoint(BUILTIN), tmp_path / "out"), Bundle.open(BUILTIN).manifest
    assert fresh.files.keys() == shipped.files.keys()
    for name in (name for name in shipped.files if name.endswith(".onnx")):
        graphs = [onnx.load(folder / name, load_external_data=False).graph for folder in (tmp_path / "out", BUILTIN)]
        # Tuned numbers may differ in their last digits from one processor to another.
        assert [node.name for node in graphs[0].node] == [node.name for node in graphs[1].node], (
            "export the built-in bundle again"
        )
    assert fresh.fused == shipped.fused


def test_a_failed_export_leaves_the_older_bundle(checkpoint, bundle):
    checkpoint.weights["decoder.norm.weight"] = np.ones(5, np.float32)
    with pytest.raises(CheckpointError, match="do not fit"):
        export_bundle(checkpoint, bundle)
    assert Bundle.open(bundle).manifest.profile.name == "builtin"
    assert list(bundle.parent.iterdir()) == [bundle]


def test_an_older_bundle_is_replaced(checkpoint, bundle):
    export_bundle(checkpoint, bundle)
    assert Translator(bundle).manifest.profile.name == "t5-gated-untied"
    assert list(bundle.parent.iterdir()) == [bundle]


def test_a_folder_with_other_files_is_left_alone(bundle, refusal):
    (bundle / "notes.txt").write_text("mine")
    assert "left alone" in refusal("export", BUILTIN, "-o", bundle)
    assert "left alone" in refusal("export", BUILTIN, "-o", bundle / "notes.txt")
    assert (bundle / "notes.txt").read_text() == "mine"


def test_a_folder_that_is_no_run_is_refused(refusal, tmp_path):
    assert "neither a training run" in refusal("export", tmp_path, "-o", tmp_path / "out")


@pytest.mark.parametrize("both_ways", [True, False])
@pytest.mark.parametrize(("count", "distance"), [(32, 128), (32, 256), (64, 128)])
def test_relative_buckets_match_transformers(count, distance, both_ways):
    offsets = np.arange(-300, 301)
    expected = T5Attention._relative_position_bucket(torch.tensor(offsets), both_ways, count, distance)
    assert relative_buckets(offsets, count, distance, both_ways).tolist() == expected.tolist()
