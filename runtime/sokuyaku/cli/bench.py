"""`sokuyaku bench`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from sokuyaku.bundle import read_record, write_record
from sokuyaku.cli.decoding import language_flags
from sokuyaku.cli.streams import OutputFile
from sokuyaku.errors import InputError, OptionError, needing_extra
from sokuyaku.io.atomic import staged

if TYPE_CHECKING:
    from sokuyaku.bench.figures import Budget
    from sokuyaku.bench.records import Report

_FILE = click.Path(path_type=Path, dir_okay=False)
_COUNT = click.IntRange(min=1)


@click.command("bench")
@language_flags
@click.option("--model", "models", multiple=True, help="A bundle or a pair.  [default: as `translate` chooses]")
@click.option("--device", "devices", multiple=True, default=["cpu"], show_default=True)
@click.option("--beam", "beams", multiple=True, type=_COUNT, help="[default: 1 and the model's]")
@click.option("--threads", multiple=True, type=_COUNT, help="[default: the usable cores]")
@click.option(
    "--batch", "batches", multiple=True, type=_COUNT, default=[1], show_default=True, help="Sentences a call."
)
@click.option("--source", type=_FILE, help="Your sentences, one a line.  [default: a small sample]")
@click.option("--reference", type=_FILE, help="Their translations, for chrF.")
@click.option("--rounds", type=click.IntRange(min=2), default=5, show_default=True, help="Passes over the sentences.")
@click.option("--budget", metavar="p95=150ms", help="Name the best setting that fits; exit with 1 if none does.")
@click.option("--compare", type=_FILE, help="An earlier --json; exit with 1 on a regression.")
@click.option("--json", "json_path", type=OutputFile(), help="Write the report, with its raw samples.")
@click.option("--plot", type=OutputFile(), help="Draw latency against chrF: a .png, .svg or .pdf.")
def bench_command(
    source_language: str | None,
    target_language: str | None,
    models: tuple[str, ...],
    devices: tuple[str, ...],
    beams: tuple[int, ...],
    threads: tuple[int, ...],
    batches: tuple[int, ...],
    source: Path | None,
    reference: Path | None,
    rounds: int,
    budget: str | None,
    compare: Path | None,
    json_path: Path | None,
    plot: Path | None,
) -> None:
    """Time every combination of the settings, each in a fresh process.

    Repeat --model, --device, --beam, --threads or --batch to sweep over it.
    """
    from sokuyaku.bench.figures import Budget
    from sokuyaku.bench.machine import describe_machine
    from sokuyaku.bench.records import FORMAT_VERSION, Report
    from sokuyaku.bench.sweep import Workload, list_settings
    from sokuyaku.bench.tables import format_report

    # All that can be refused is refused before the long wait.
    limit = Budget.parse(budget) if budget else None
    settings, *direction = list_settings(models, source_language, target_language, devices, beams, threads, batches)
    workload = Workload.read(direction[0], direction[1], source, reference)
    old = read_record(compare, Report, FORMAT_VERSION, InputError) if compare else None
    if old and old.sentences_sha256 != workload.sha256:
        raise InputError(f"{compare} was measured on other sentences or languages, so its times cannot be compared.")
    if json_path and any(path and json_path.resolve() == path.resolve() for path in (source, reference)):
        raise OptionError(f"--json would overwrite {json_path}, which is an input.")
    if plot:
        if not reference:
            raise OptionError("--plot shows quality, so it needs --source and --reference.")
        with needing_extra("--plot", "plot"):
            from sokuyaku.bench.plot import save_plot
            from sokuyaku.plotting import plot_format
        plot_format(plot)

    waiting = tqdm(settings, unit=" settings", leave=False, disable=None)
    report = Report(
        format_version=FORMAT_VERSION,
        machine=describe_machine(),
        source=workload.source,
        target=workload.target,
        sentences_sha256=workload.sha256,
        measurements=[workload.measure(setting, rounds) for setting in waiting],
    )
    click.echo(format_report(report))
    if json_path:
        with staged(json_path) as temporary:
            write_record(temporary, report)
    if plot:
        save_plot(report, limit, plot)
    if not all([not limit or _fits(report, limit), not old or _holds(old, report)]):
        sys.exit(1)


def _fits(report: "Report", budget: "Budget") -> bool:
    best = budget.best(report.measurements)
    shown = best or min(report.measurements, key=budget.latency)
    wanted = f"p{budget.rank:g} = {budget.milliseconds:g} ms"
    verdict = f"Best within {wanted}" if best else f"No setting fits {wanted}; the nearest"
    click.echo(f"\n{verdict}: {shown.setting} ({budget.latency(shown):.1f} ms)")
    return best is not None


def _holds(old: "Report", new: "Report") -> bool:
    from sokuyaku.bench.figures import regressions

    worse = [f"Regression: {change}" for change in regressions(old, new)]
    click.echo("\n" + "\n".join(worse or ["No regression beyond the noise."]))
    if (old.machine.cpu, old.machine.usable_cores) != (new.machine.cpu, new.machine.usable_cores):
        click.echo(f"The earlier report is from another machine: {old.machine}")
    return not worse
