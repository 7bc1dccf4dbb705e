"""Figures from raw samples, and the two questions asked of them: what fits, and what got worse."""

import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sokuyaku.bench.records import Measurement, Report
from sokuyaku.errors import InputError, OptionError

LENGTHS = {"1-10": range(11), "11-20": range(11, 21), "21-40": range(21, 41), "41+": range(41, 2**31)}
_LEAST_CHANGE = 0.10  # fresh processes differ by this much on a quiet machine
_LEAST_CHRF_CHANGE = 0.5


def latencies(measurement: Measurement, lengths: range = range(2**31)) -> list[float]:
    """Milliseconds that each sentence of these lengths waited, which is the time of its whole call."""
    return [
        1000 * calls[index // measurement.setting.batch]
        for calls in measurement.call_seconds
        for index, tokens in enumerate(measurement.source_tokens)
        if tokens in lengths
    ]


def percentile(samples: Sequence[float], rank: float) -> float:
    """By nearest rank, so that a tail figure is a time that was really seen."""
    return float(np.percentile(samples, rank, method="inverted_cdf"))


def round_seconds(measurement: Measurement) -> float:
    return statistics.median(map(sum, measurement.call_seconds))


@dataclass(frozen=True)
class Budget:
    rank: float
    milliseconds: float

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"p(100|\d\d?(?:\.\d+)?)=(\d+(?:\.\d+)?)(ms|s)", text.lower().replace(" ", ""))
        if not match:
            raise OptionError(f"A budget is a percentile and a time, such as p95=150ms, not {text!r}.")
        return cls(float(match[1]), float(match[2]) * (1000 if match[3] == "s" else 1))

    def latency(self, measurement: Measurement) -> float:
        return percentile(latencies(measurement), self.rank)

    def best(self, measurements: Sequence[Measurement]) -> Measurement | None:
        """Of those that fit: the highest chrF or, without references, the widest beam; then the fastest."""
        return max(
            (measurement for measurement in measurements if self.latency(measurement) <= self.milliseconds),
            key=lambda fit: (fit.setting.beam if fit.chrf is None else fit.chrf, -round_seconds(fit)),
            default=None,
        )


def regressions(old: Report, new: Report) -> list[str]:
    earlier = {measurement.setting: measurement for measurement in old.measurements}
    pairs = [(earlier[now.setting], now) for now in new.measurements if now.setting in earlier]
    if not pairs:
        raise InputError("The two reports share no setting, so there is nothing to compare.")
    return [f"{now.setting}: {change}" for before, now in pairs for change in _changes(before, now)]


def _changes(old: Measurement, new: Measurement) -> Iterator[str]:
    # Beyond the noise: slower by a margin, and even the best new round slower than the worst old one.
    ratio = round_seconds(new) / round_seconds(old)
    if ratio > 1 + _LEAST_CHANGE and min(map(sum, new.call_seconds)) > max(map(sum, old.call_seconds)):
        yield f"takes {ratio:.2f} times as long"
    if old.peak_megabytes and new.peak_megabytes and new.peak_megabytes > old.peak_megabytes * (1 + _LEAST_CHANGE):
        yield f"peak memory rose from {old.peak_megabytes:.0f} to {new.peak_megabytes:.0f} MB"
    if old.chrf is not None and new.chrf is not None and new.chrf < old.chrf - _LEAST_CHRF_CHANGE:
        yield f"chrF fell from {old.chrf:.1f} to {new.chrf:.1f}"
