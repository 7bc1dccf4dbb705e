"""What a benchmark asks and finds. `Report` is the JSON file, raw samples included."""

from typing import Annotated

import msgspec

from sokuyaku.bench.machine import Machine
from sokuyaku.bundle import Record

FORMAT_VERSION = 1


class Setting(Record, frozen=True, kw_only=True):
    model: str
    device: str
    beam: int
    threads: int
    batch: int  # sentences in each call

    def __str__(self) -> str:
        return f"{self.model} {self.device} beam={self.beam} threads={self.threads} batch={self.batch}"


class Job(Record, frozen=True, kw_only=True):
    setting: Setting
    source: str
    target: str
    sentences: list[str]
    rounds: int
    launched: float  # by the wall clock, which both processes share


class Measurement(Record, frozen=True, kw_only=True):
    setting: Setting
    provider: str
    precision: str
    cold_start_seconds: float
    peak_megabytes: float | None
    call_seconds: Annotated[list[list[float]], msgspec.Meta(min_length=1)]  # [round][call]
    source_tokens: list[int]
    target_tokens: list[int]
    translations: list[str]
    stage_seconds: dict[str, float]  # of one further round, summed over threads
    chrf: float | None = None


class Report(Record, frozen=True, kw_only=True):
    format_version: int
    machine: Machine
    source: str
    target: str
    sentences_sha256: str
    measurements: list[Measurement]
