"""The forms that checkpoints come in, and those that are refused."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch

from sokuyaku import Translator
from sokuyaku_export.importers import import_checkpoint


@pytest.fixture
def marian(tiny, tmp_path):
    return shutil.copytree(tiny("marian").folder, tmp_path / "checkpoint")


@pytest.fixture
def refused_import(refusal, tmp_path):
    def run(location, *flags):
        before = set(tmp_path.iterdir())
        line = refusal("import", location, "-o", tmp_path / "out", *flags)
        assert set(tmp_path.iterdir()) == before, "nothing half-written may be left"
        return line

    return run


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_weights(folder, change):
    tensors = safetensors.torch.load((folder / "model.safetensors").read_bytes())
    safetensors.torch.save_file(change(tensors), folder / "model.safetensors")


def pickle_weights(folder, content):
    (folder / "model.safetensors").unlink()
    torch.save(content, folder / "pytorch_model.bin")


def assert_same_weights(folder, original, tolerance=0.0):
    found, expected = (import_checkpoint(str(place)).weights for place in (folder, original))
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], rtol=tolerance, atol=tolerance / 100)


def test_pickled_weights_with_every_tied_copy_load(marian, tiny):
    pickle_weights(marian, tiny("marian").model.state_dict())
    assert_same_weights(marian, tiny("marian").folder)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_weights_load(marian, tiny, dtype):
    edit_weights(marian, lambda tensors: {name: tensor.to(dtype) for name, tensor in tensors.items()})
    assert_same_weights(marian, tiny("marian").folder, tolerance=0.005)


def test_sharded_weights_load(marian, tiny):
    (marian / "model.safetensors").unlink()
    tiny("marian").model.save_pretrained(marian, max_shard_size="60KB")
    assert (marian / "model.safetensors.index.json").exists()
    assert_same_weights(marian, tiny("marian").folder)


def import_without_torch(folder, output):
    script = "import sys; sys.modules['torch'] = sys.modules['transformers'] = None; import sokuyaku.__main__"
    return subprocess.run(
        [sys.executable, "-c", script, "import", folder, "-o", output], capture_output=True, text=True
    )


def test_safetensors_import_without_torch(marian, tmp_path):
    assert import_without_torch(marian, tmp_path / "out").returncode == 0
    assert Translator(tmp_path / "out").translate("one two").text


def test_pickled_weights_without_torch_say_what_to_install(marian, tiny, tmp_path):
    pickle_weights(marian, tiny("marian").model.state_dict())
    result = import_without_torch(marian, tmp_path / "out")
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "needs torch" in line
    assert "pip install" in line


def test_a_pickle_that_calls_a_function_is_refused(marian, refused_import):
    class Touches:
        def __reduce__(self):
            return open, (str(marian / "touched"), "w")

    pickle_weights(marian, {"weight": Touches()})
    assert "not safe" in refused_import(marian)
    assert not (marian / "touched").exists()


def test_a_torch_with_a_known_hole_does_not_unpickle(marian, tiny, refused_import, monkeypatch):
    pickle_weights(marian, tiny("marian").model.state_dict())
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion("2.9.1"))
    assert "2.10 or newer" in refused_import(marian)


def test_tied_copies_that_differ_are_caught(marian, refused_import):
    name = "decoder.embed_tokens.weight"
    edit_weights(marian, lambda tensors: tensors | {f"model.{name}": tensors["model.shared.weight"] + 1})
    assert name in refused_import(marian)


def test_a_stale_output_table_is_passed_over(marian):
    expected = import_checkpoint(str(marian)).weights
    edit_weights(marian, lambda tensors: tensors | {"lm_head.weight": tensors["model.shared.weight"] + 1})
    np.testing.assert_equal(import_checkpoint(str(marian)).weights, expected)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "bert"}, "'bert'"),
        ({"activation_function": "mish"}, "'mish'"),
        ({"d_model": "wide"}, "d_model"),
        ({"d_model": 64}, "do not fit"),
        ({"encoder_layers": 1}, "weights have 2"),
        ({"decoder_start_token_id": 9999}, "do not fit"),
    ],
)
def test_a_wrong_configuration_is_named(marian, refused_import, changes, cause):
    edit_json(marian / "config.json", **changes)
    assert cause in refused_import(marian)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "source.spm", "vocab.json"])
def test_a_missing_file_is_named(marian, refused_import, name):
    (marian / name).unlink()
    assert name in refused_import(marian)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "source.spm", "vocab.json"])
def test_a_half_copied_file_is_named(marian, refused_import, name):
    content = (marian / name).read_bytes()
    (marian / name).write_bytes(content[: len(content) // 2])
    assert name in refused_import(marian)


@pytest.mark.parametrize("name", ["model.decoder.layers.1.fc1.weight", "model.encoder.layers.0.fc2.bias"])
def test_a_missing_weight_is_refused(marian, refused_import, name):
    edit_weights(marian, lambda tensors: {key: tensor for key, tensor in tensors.items() if key != name})
    assert "has no weight" in refused_import(marian)


def test_weights_with_nan_are_refused(marian, refused_import):
    edit_weights(marian, lambda tensors: tensors | {"final_logits_bias": tensors["final_logits_bias"] * torch.nan})
    assert "NaN" in refused_import(marian)


def test_a_missing_folder_is_not_taken_for_a_hub_id(refused_import, tmp_path):
    assert "neither a folder nor a hub id" in refused_import(tmp_path / "absent")


def test_languages_can_be_given_where_the_checkpoint_has_none(marian, refused_import, cli, tmp_path):
    edit_json(marian / "tokenizer_config.json", source_lang=None, target_lang=None)
    assert "--from" in refused_import(marian)
    assert cli("import", marian, "-o", tmp_path / "out", "--from", "en", "--to", "JPN").exit_code == 0
    translator = Translator(tmp_path / "out")
    assert (translator.source, translator.target) == ("en", "ja")
