"""The cache of packed weights, which must never change a result or hide a damaged bundle."""

import os
import platform
import shutil
import subprocess
import sys
import time

import pytest

from processes import run_python
from sample_sentences import SENTENCES
from sokuyaku import SokuyakuError, Translator


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SOKUYAKU_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "packed"


def translations(bundle):
    return Translator(bundle, source="ja").translate_batch(SENTENCES[:8])


def test_results_are_the_same_without_it_as_it_is_made_and_from_it(bundle, cache, monkeypatch):
    made, read = translations(bundle), translations(bundle)
    assert len(list(cache.glob("*/*.onnx/weights"))) == 2
    for weights in cache.glob("*/*/weights"):
        os.truncate(weights, 1000)
    assert made == read == translations(bundle)
    for unusable in "", str(bundle / "manifest.json" / "cache"):
        monkeypatch.setenv("SOKUYAKU_CACHE", unusable)
        assert translations(bundle) == made


def test_a_bundle_that_is_damaged_later_is_refused_even_under_its_old_time(bundle, cache):
    translations(bundle)
    before = (weights := bundle / "weights.safetensors").stat()
    with weights.open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(b"oops")
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(SokuyakuError, match="checksum"):
        translations(bundle)


def test_a_new_bundle_is_not_cached_and_the_packs_of_one_that_has_gone_are_deleted(bundle, cache, tmp_path):
    other = shutil.copytree(bundle, tmp_path / "other")
    Translator(bundle, source="ja")
    (first,) = cache.iterdir()
    shutil.rmtree(bundle)
    (other / "manifest.json").touch()
    Translator(other, source="ja")
    assert list(cache.iterdir()) == [first]
    os.utime(other / "manifest.json", (time.time() - 60,) * 2)
    Translator(other, source="ja")
    (second,) = cache.iterdir()
    assert second != first


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_sessions_share_one_copy_of_the_weights(bundle, cache):
    translations(bundle)
    script = f"""
import re, sokuyaku
private = lambda: int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
engine = sokuyaku.Translator({str(bundle)!r}, source="ja").pipeline.engine
engine.stepper(2)
before = private()
engine.stepper(1)
print(private() - before)
"""
    assert int(run_python(script).stdout) < (bundle / "weights.safetensors").stat().st_size / 2


@pytest.mark.skipif(not shutil.which("qemu-x86_64") or platform.machine() != "x86_64", reason="needs qemu-user on x86")
def test_another_processor_may_share_the_cache(bundle, cache, cats):
    translations(bundle)
    arguments = ["-m", "sokuyaku", "translate", SENTENCES[0], "--from", "ja", "--threads", "1", "--model", bundle]
    command = ["qemu-x86_64", "-cpu", "Nehalem", sys.executable, *arguments]
    assert subprocess.run(command, capture_output=True, text=True, timeout=200).stdout == f"{cats}\n"
