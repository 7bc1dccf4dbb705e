"""`sokuyaku train`."""

from pathlib import Path

import click


@click.command("train")
@click.argument("recipe", type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="RUN", help="The run's folder.")
@click.option("--data", type=click.Path(path_type=Path), help="The corpus's folder.  [default: the recipe's]")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True)
def train_command(recipe: Path, output: Path, data: Path | None, device: str) -> None:
    """Train, fine-tune or distil a model from a TOML recipe. The same command resumes a run that was stopped."""
    from sokuyaku_train.recipe import read_recipe
    from sokuyaku_train.run import train

    if train(read_recipe(recipe), recipe.parent, data or recipe.parent, output, device, progress=True):
        click.echo(f"Finished. Next: sokuyaku export {output} -o BUNDLE", err=True)
