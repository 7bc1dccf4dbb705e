"""sokuyaku's defaults beside CTranslate2's best settings and transformers, in turn, on the same weights.

    python benchmarks/compare.py t5-small --tune newstest2013.en --report newstest2014.en

It exits with 1 if a target is missed. It needs Linux and the dev extra.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import click

import engines
import models
from sokuyaku.bench.machine import describe_machine
from sokuyaku.bench.tables import format_table
from sokuyaku.engine.cores import usable_cores
from sokuyaku.io.files import read_text

# By the work and the beam, with VNNI.
TARGET_RATIOS = {("single", 1): 3.5, ("single", 4): 3.5, ("bulk", 1): 1.8, ("bulk", 4): 2.2}
BUILTIN_RATIOS = {"single": 3.0, "bulk": 1.8}
# transformers is so much slower that it gets a share of the lines, and is compared by characters a second.
TRANSFORMERS_SHARE = 8


def spread(lines, count):
    """`count` lines from all over the file."""
    return lines[:: max(1, len(lines) // count)][:count]


def best_peer_settings(model, lines, beam, bulk):
    cores = usable_cores()
    if bulk:
        choices = [{"workers": cores, "threads": 1, "batch": batch} for batch in (16, 32, 64, 128)]
        choices.append({"workers": 1, "threads": cores, "batch": 64})
    else:
        choices = [{"threads": threads} for threads in sorted({1, cores})]
    return min(choices, key=lambda choice: engines.run("ctranslate2", model, lines, beam, bulk, **choice)["seconds"])


def compare(model, settings, lines, beam, work, rounds, with_transformers):
    """A row of the table, and the targets that it misses."""
    bulk = work == "bulk"
    ours, peer = [], []
    for _ in range(rounds):
        ours.append(engines.run("sokuyaku", model, lines, beam, bulk))
        peer.append(engines.run("ctranslate2", model, lines, beam, bulk, **settings))

    def both(figure):
        return [statistics.median(run[figure] for run in runs) for runs in (ours, peer)]

    ratios = [theirs["seconds"] / mine["seconds"] for mine, theirs in zip(ours, peer, strict=True)]
    ratio, seconds, megabytes, cold = statistics.median(ratios), both("seconds"), both("megabytes"), both("cold_start")
    row = {
        "work": f"{work}, beam {beam}",
        "lines": len(lines),
        "lines/s": " / ".join(f"{len(lines) / value:.1f}" for value in seconds),
        "ratio": f"{ratio:.2f} ({min(ratios):.2f}-{max(ratios):.2f})",
        "peak MB": " / ".join(f"{value:.0f}" for value in megabytes),
        "private MB": " / ".join(f"{value:.0f}" for value in both("private")),
        "first result s": " / ".join(f"{value:.2f}" for value in cold),
        "CTranslate2's best": " ".join(f"{name}={value}" for name, value in settings.items()),
    }
    if model["hub_id"] and with_transformers:
        some = lines[::TRANSFORMERS_SHARE]
        slow = engines.run("transformers", model, some, beam, bulk)["seconds"] / len("".join(some))
        row["ratio to transformers"] = f"{slow / (seconds[0] / len(''.join(lines))):.1f}"
    met = {"speed": ratio >= (BUILTIN_RATIOS[work] if model["source"] == "ja" else TARGET_RATIOS[work, beam])}
    if not bulk:
        met |= {"memory": megabytes[0] <= megabytes[1], "start": cold[0] <= cold[1]}
    return row, [f"{row['work']}: {target}" for target, reached in met.items() if not reached]


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(models.NAMES))
@click.option("--tune", required=True, type=Path, help="Sentences on which CTranslate2's settings are chosen.")
@click.option("--report", required=True, type=Path, multiple=True, help="Sentences that are timed.")
@click.option("--bulk-lines", default=1000, show_default=True)
@click.option("--single-lines", default=100, show_default=True)
@click.option("--rounds", default=3, show_default=True)
@click.option("--transformers", is_flag=True, help="Time transformers too, on t5-small.")
def main(name, tune, report, bulk_lines, single_lines, rounds, transformers):
    print(f"{name}: sokuyaku / CTranslate2, both int8\n{describe_machine()}", flush=True)
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        model = models.prepare(name, Path(folder))
        counts, tuning = {"single": single_lines, "bulk": bulk_lines}, read_text(tune).splitlines()
        best = {
            (work, beam): best_peer_settings(model, spread(tuning, count // 4), beam, work == "bulk")
            for work, count in counts.items()
            for beam in (1, 4)
        }
        engines.run("sokuyaku", model, tuning[:1], 1, False)  # a machine's first run packs the weights
        for path in report:
            rows, lines = [], read_text(path).splitlines()
            for (work, beam), settings in best.items():
                row, misses = compare(model, settings, spread(lines, counts[work]), beam, work, rounds, transformers)
                rows.append(row)
                missed += [f"{path.name}, {miss}" for miss in misses]
            print(f"\n{path.name}\n{format_table(rows)}", flush=True)
    print("\n" + ("\n".join(f"Missed: {miss}" for miss in missed) or "Every target is met."))
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
