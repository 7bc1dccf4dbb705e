"""`sokuyaku vectors train`."""

from pathlib import Path
from typing import Any, get_args

import click
from tqdm import tqdm

from sokuyaku.cli.vectors import output_flag
from sokuyaku.vectors import check_destination
from sokuyaku.vectors.folder import Method
from sokuyaku_train.word2vec import Settings, train_vectors
from sokuyaku_train.word2vec.settings import Split


@click.command("train", context_settings={"show_default": True})
@click.argument("corpus", type=click.Path(path_type=Path))
@output_flag
@click.option("--method", type=click.Choice(get_args(Method)), default=Settings.method)
@click.option("--dim", default=Settings.dim, help="Numbers in a vector.")
@click.option("--window", default=Settings.window, help="Words on each side.")
@click.option("--negative", default=Settings.negative, help="Negative samples for each prediction.")
@click.option("--sample", default=Settings.sample, help="Thin out words that are commoner than this; 0 keeps all.")
@click.option("--min-count", default=Settings.min_count, help="Leave out words that are rarer.")
@click.option("--epochs", default=Settings.epochs)
@click.option("--alpha", type=float, help="The first learning rate.  [default: 0.05; for cbow, by --dim]")
@click.option("--split", type=click.Choice(get_args(Split)), default=Settings.split, help="auto: Japanese by morpheme.")
@click.option("--threads", type=int, help="Four at most are used.  [default: the usable cores]")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default=Settings.device)
@click.option("--seed", default=Settings.seed)
def train_command(corpus: Path, output: Path, **options: Any) -> None:
    """Train word2vec on CORPUS, a sentence or paragraph a line.

    An OUT that ends in .bin, .vec or .txt gets word2vec's format. Any other is a folder, which can also predict.
    """
    settings = Settings(**options)
    check_destination(output)  # before the long part
    with tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", leave=False, disable=None) as bar:
        vectors = train_vectors(corpus, settings, lambda done: bar.update(done - bar.n))
    vectors.save(output)
    click.echo(f"Wrote {output}: {len(vectors):,} words, {settings.dim} dimensions.", err=True)
