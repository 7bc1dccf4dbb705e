"""Measures one setting. It runs as a program, so that start-up and memory are that setting's alone."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import msgspec

from sokuyaku import SokuyakuError, Translator
from sokuyaku.bench.machine import peak_megabytes
from sokuyaku.bench.records import Job, Measurement
from sokuyaku.engine import batching
from sokuyaku.engine.portable import PortableDecoding
from sokuyaku.engine.session import Binding, Session


def measure_in_fresh_process(job: Job) -> Measurement:
    # -P: a file in the working folder must not stand in for a module.
    child = subprocess.run([sys.executable, "-P", "-m", __name__], input=msgspec.json.encode(job), capture_output=True)
    if child.returncode:
        reason = child.stderr.decode(errors="replace").strip().splitlines() or [f"exit status {child.returncode}"]
        raise SokuyakuError(f"Measuring {job.setting} failed: {reason[-1]}")
    return msgspec.json.decode(child.stdout, type=Measurement)


def _measure(job: Job) -> Measurement:
    setting = job.setting
    calls = [job.sentences[first : first + setting.batch] for first in range(0, len(job.sentences), setting.batch)]
    translator = Translator(
        setting.model, source=job.source, target=job.target, threads=setting.threads, device=setting.device
    )

    def translate(sentences: list[str]) -> list[str]:
        return [result.text for result in translator.translate_batch(sentences, beam=setting.beam)]

    def seconds(sentences: list[str]) -> float:
        began = time.perf_counter()
        translate(sentences)
        return time.perf_counter() - began

    translate(calls[0])
    cold_start = time.time() - job.launched
    call_seconds = [list(map(seconds, calls)) for _ in range(job.rounds)]
    peak = peak_megabytes()
    tokenizer = translator.pipeline.tokenizer
    spent = _watch_stages(tokenizer)
    results = [result for call in calls for result in translator.translate_batch(call, beam=setting.beam)]
    stages = _stage_seconds(spent)
    return Measurement(
        setting=setting,
        provider=translator.pipeline.engine.provider(),
        precision=translator.manifest.precision,
        cold_start_seconds=cold_start,
        peak_megabytes=peak,
        call_seconds=call_seconds,
        source_tokens=[len(tokenizer.encode(sentence)) for sentence in job.sentences],
        target_tokens=[sum(segment.tokens for segment in result.segments) for result in results],
        translations=[result.text for result in results],
        stage_seconds=stages,
    )


def _watch_stages(tokenizer: object) -> list[tuple[str, float]]:
    """Put stopwatches on the stages, in this process only, so that other programs pay nothing for them."""
    spent: list[tuple[str, float]] = []

    def watched(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            began = time.perf_counter()
            result = function(*arguments)
            spent.append((stage, time.perf_counter() - began))
            return result

        return call

    for stage, owner, name in [
        ("tokenizer", tokenizer, "encode"),
        ("tokenizer", tokenizer, "decode"),
        ("encoder", Session, "run"),
        ("decoder", Binding, "__call__"),
        ("encoder", PortableDecoding, "__init__"),
        ("decoder", PortableDecoding, "step"),
        ("search", batching, "search"),
    ]:
        setattr(owner, name, watched(stage, getattr(owner, name)))
    return spent


def _stage_seconds(spent: list[tuple[str, float]]) -> dict[str, float]:
    stages = dict.fromkeys(["tokenizer", "encoder", "decoder", "search"], 0.0)
    for stage, seconds in spent:
        stages[stage] += seconds
    stages["search"] -= stages["encoder"] + stages["decoder"]  # which ran inside it
    return stages


if __name__ == "__main__":
    try:
        measurement = _measure(msgspec.json.decode(sys.stdin.buffer.read(), type=Job))
    except SokuyakuError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(msgspec.json.encode(measurement))
