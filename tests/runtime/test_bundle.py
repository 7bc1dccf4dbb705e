"""Bundles that cannot be trusted are refused in one line."""

import json

import pytest

from sokuyaku import Translator
from sokuyaku.bundle import Bundle
from sokuyaku.catalog import BUILTIN

FILES = sorted(path.name for path in BUILTIN.iterdir())


@pytest.fixture
def refused(refusal, bundle):
    return lambda: refusal("translate", "猫です。", "--from", "ja", "--model", bundle)


def edit_manifest(bundle, change):
    manifest = json.loads((bundle / "manifest.json").read_bytes())
    change(manifest)
    (bundle / "manifest.json").write_text(json.dumps(manifest))


def test_a_copy_in_any_folder_replays_its_known_translations(bundle):
    known = Bundle.open(bundle).manifest.known_translations
    assert len(known) == 2
    for entry in known:
        with Translator(bundle, source=entry.source, target=entry.target) as translator:
            assert translator.translate(entry.text, beam=1, raw=True).text == entry.translation


def test_the_builtin_model_is_small_and_credited():
    assert sum(path.stat().st_size for path in BUILTIN.parent.rglob("*") if path.is_file()) <= 40_000_000
    assert "Tatoeba" in Bundle.open(BUILTIN).manifest.profile.credit


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(bundle, refused, name):
    (bundle / name).unlink()
    assert name in refused()


@pytest.mark.parametrize("filler", [b"", b"\0"])
@pytest.mark.parametrize("name", FILES)
def test_a_half_copied_file_is_named(bundle, refused, name, filler):
    content = (bundle / name).read_bytes()
    half = len(content) // 2
    (bundle / name).write_bytes(content[:half] + filler * (len(content) - half))
    assert name in refused()


def test_a_newer_format_asks_for_an_upgrade(bundle, refused):
    edit_manifest(bundle, lambda manifest: manifest.update(format_version=99, profile="laid out another way"))
    assert "format version 99" in refused()


@pytest.mark.parametrize("name", ["../step.onnx", "/tmp/step.onnx", "..\\step.onnx", "C:step.onnx", "..", "."])
def test_a_path_that_leaves_the_folder_is_refused(bundle, refused, name):
    def escape(manifest):
        manifest["fused"]["step"] = name
        manifest["files"][name] = manifest["files"]["step.onnx"]

    (bundle.parent / "step.onnx").write_bytes((bundle / "step.onnx").read_bytes())
    edit_manifest(bundle, escape)
    assert "outside the bundle's folder" in refused()


def test_a_wrong_field_is_named(bundle, refused):
    edit_manifest(bundle, lambda manifest: manifest["profile"].update(beam="four"))
    assert "profile.beam" in refused()


def test_a_missing_bundle_is_named(refusal, tmp_path):
    assert "absent" in refusal("translate", "猫", "--model", tmp_path / "absent")
