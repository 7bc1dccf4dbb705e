"""How work is fitted to the machine: its cores, its processes and its GPU."""

import sys
import threading

import loky
import numpy as np
import pytest

from sample_sentences import SENTENCES
from sokuyaku import CancelledError, Translator
from sokuyaku.bundle import Bundle
from sokuyaku.catalog import BUILTIN
from sokuyaku.engine import batching, gpu
from sokuyaku.engine.cores import quota
from sokuyaku.engine.portable import PortableStepper
from sokuyaku.pipeline import spreading

TEXTS = ["", "<b>猫</b>が好きです。", "Привет, мир.", *SENTENCES[:20]]


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, None),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "150000 100000\n"}, 1.5),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
    ],
)
def test_a_containers_quota(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert quota(tmp_path) == cores


@pytest.fixture
def many_cores(monkeypatch):
    monkeypatch.setattr(spreading, "_LEAST_TEXTS", 2)
    monkeypatch.setattr(spreading, "_WORTH_STARTING", 0)
    with Translator("ja-en", threads=6) as translator:
        yield translator


def test_processes_give_the_same_results_and_can_be_cancelled(many_cores, ja_en, monkeypatch):
    options, counts, cancel = (
        {"glossary": {"猫": "Felix"}, "memory": {SENTENCES[1]: "Known."}, "keep": ["犬"]},
        [],
        threading.Event(),
    )
    expected = ja_en.translate_batch(TEXTS, **options)
    monkeypatch.setattr(batching.Workers, "decode", None)  # so that this process cannot have done it
    assert many_cores.translate_batch(TEXTS, progress=counts.append, **options) == expected
    assert sum(counts) == len(TEXTS)
    with pytest.raises(CancelledError):
        many_cores.translate_batch(SENTENCES * 9, cancel=cancel, progress=lambda count: count and cancel.set())


@pytest.mark.parametrize("obstacle", ["frozen", "no semaphores"])
def test_where_processes_cannot_start_threads_do_the_work(many_cores, ja_en, monkeypatch, obstacle):
    def refuse(*_, **__):
        assert obstacle != "frozen"
        raise OSError

    monkeypatch.setattr(sys, "frozen", obstacle == "frozen", raising=False)
    monkeypatch.setattr(loky, "ProcessPoolExecutor", refuse)
    assert many_cores.translate_batch(TEXTS) == ja_en.translate_batch(TEXTS)


@pytest.mark.parametrize(("gigabytes", "sizes"), [(0, [32] * 64), (12, [250] * 8 + [48]), (80, [1024] * 2)])
def test_a_gpus_batches_grow_with_its_memory(monkeypatch, gigabytes, sizes):
    found = []
    monkeypatch.setattr(gpu, "memory_bytes", lambda: gigabytes * 10**9)
    monkeypatch.setattr(batching, "PortableStepper", lambda bundle, graphs, *_: graphs)
    monkeypatch.setattr(
        batching, "search", lambda graphs, sources, *_: found.append((graphs.step, len(sources))) or sources
    )
    workers = batching.Engine(Bundle.open(BUILTIN), 1, "cuda").workers(2048)
    workers.decode([[number] * 10 for number in range(2048)], batching.Search((0,), 1, 4, 1.0), lambda _: None)
    assert found == [("half-step.onnx", size) for size in sizes]


def test_the_fp16_graphs_score_as_the_fp32_ones_do(ja_en):
    bundle, direction = Bundle.open(BUILTIN), ja_en.pipeline.direction
    sources = [direction.wrap(ja_en.pipeline.tokenizer.encode(text)) for text in SENTENCES[:8]]
    half, full = (
        [
            scores[0]
            for scores, _ in PortableStepper(bundle, graphs, 1).start(sources, 1, 2).step([direction.start[0]] * 8)
        ]
        for graphs in (bundle.manifest.half, bundle.manifest.portable)
    )
    assert 0 < np.abs(np.subtract(half, full)).max() < 0.02
