"""`sokuyaku train`."""

from pathlib import Path

import click

threads_option = click.option("--threads", type=int, help="[default: the usable cores]")
device_option = click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True)


@click.command("train")
@click.argument("recipe", type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="RUN", help="The run's folder.")
@click.option("--data", type=click.Path(path_type=Path), help="The corpus's folder.  [default: the recipe's]")
@threads_option
@device_option
def train_command(recipe: Path, output: Path, data: Path | None, threads: int | None, device: str) -> None:
    """Train, fine-tune or distil a model from a TOML recipe. The same command resumes a run that was stopped."""
    from sokuyaku_train.devices import use_threads
    from sokuyaku_train.recipe import read_recipe
    from sokuyaku_train.run import train

    use_threads(threads)
    if train(read_recipe(recipe), recipe.parent, data or recipe.parent, output, device, progress=True):
        click.echo(f"Finished. Next: sokuyaku export {output} -o BUNDLE", err=True)


@click.command("tune")
@click.argument("files", metavar="PAIRS...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--from", "source", required=True, metavar="CODE", help="The source language.")
@click.option("--to", "target", required=True, metavar="CODE", help="The target language.")
@click.option("--install", "name", required=True, metavar="NAME", help="The new model's name, for --model.")
@click.option("--model", help="The model to start from.  [default: the one that translates these languages]")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), default=10, show_default=True, help="At most.")
@click.option("--force", is_flag=True, help="Replace an installed model of that name.")
@threads_option
@device_option
def tune_command(
    files: tuple[Path, ...],
    source: str,
    target: str,
    name: str,
    model: str | None,
    minutes: float,
    force: bool,
    threads: int | None,
    device: str,
) -> None:
    """Teach a model your own PAIRS (TSV, CSV, TMX or PO). It is installed only if it is better on some held back."""
    from sokuyaku_train.devices import use_threads
    from sokuyaku_train.fine_tuning import fine_tune

    use_threads(threads)
    report = fine_tune(files, source, target, name, model, minutes, force, device)
    click.echo(report.describe())
    if not report.is_better:
        raise click.ClickException("It is no better, so it is not installed. More pairs, or more --minutes, may help.")
    click.echo(f"Installed. Next: sokuyaku translate TEXT --model {name}", err=True)
