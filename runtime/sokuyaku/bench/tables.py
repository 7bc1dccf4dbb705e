"""A report as text."""

from collections.abc import Sequence

from sokuyaku.bench.figures import LENGTHS, latencies, percentile, round_seconds
from sokuyaku.bench.records import Measurement, Report


def format_report(report: Report) -> str:
    numbered = list(enumerate(report.measurements, 1))
    settings = [{"#": number, **_setting(measurement)} for number, measurement in numbered]
    speeds = [{"#": number, **_speed(measurement)} for number, measurement in numbered]
    waits = [
        {"#": number, "source tokens": label, "samples": len(samples)}
        | {f"p{rank} ms": f"{percentile(samples, rank):.1f}" for rank in (50, 95, 99)}
        for number, measurement in numbered
        for label, samples in [
            ("all", latencies(measurement)),
            *((label, latencies(measurement, lengths)) for label, lengths in LENGTHS.items()),
        ]
        if samples
    ]
    heading = f"{report.machine}\n{report.source}-{report.target}, {len(report.measurements[0].translations)} sentences"
    return "\n\n".join([heading, *map(format_table, (settings, speeds, waits))])


def format_table(rows: Sequence[dict[str, object]]) -> str:
    cells = [list(rows[0]), *([str(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in cells)


def _setting(measurement: Measurement) -> dict[str, object]:
    setting = measurement.setting
    return {
        "model": setting.model,
        "precision": measurement.precision,
        "provider": measurement.provider,
        "beam": setting.beam,
        "threads": setting.threads,
        "batch": setting.batch,
    }


def _speed(measurement: Measurement) -> dict[str, object]:
    seconds, staged = round_seconds(measurement), sum(measurement.stage_seconds.values())
    return {
        "cold start s": f"{measurement.cold_start_seconds:.2f}",
        "sentences/s": f"{len(measurement.translations) / seconds:,.1f}",
        "tokens/s": f"{sum(measurement.target_tokens) / seconds:,.0f}",
        "peak MB": "-" if measurement.peak_megabytes is None else f"{measurement.peak_megabytes:.0f}",
        **{stage: f"{spent / staged:.0%}" if staged else "-" for stage, spent in measurement.stage_seconds.items()},
        "chrF": "-" if measurement.chrf is None else f"{measurement.chrf:.1f}",
    }
