"""`sokuyaku vectors`."""

from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from sokuyaku.cli.commands import Commands, Entry
from sokuyaku.cli.streams import OutputFile
from sokuyaku.errors import needing_extra
from sokuyaku.vectors import Neighbour, Vectors, check_destination
from sokuyaku.vectors.evaluation import evaluate

_COMMANDS = {
    "train": Entry("sokuyaku_train.word2vec.commands", "Train word2vec on a text file.", "train"),
    "similar": Entry(__name__, "List the nearest words."),
    "analogy": Entry(__name__, "Solve WORD - MINUS + PLUS."),
    "predict": Entry(__name__, "List the words that a trained model expects."),
    "eval": Entry(__name__, "Score on analogies or on ratings of similarity."),
    "plot": Entry(__name__, "Draw words, with arrows between pairs."),
    "convert": Entry(__name__, "Save in another of word2vec's formats, or as a folder."),
    "export": Entry("sokuyaku_export.commands", "Save as an ONNX graph.", "export", "export_vectors_command"),
}
_vectors = click.argument("path", metavar="VECTORS", type=click.Path(path_type=Path))
output_flag = click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="OUT")
_words = click.argument("words", metavar="WORD...", nargs=-1, required=True)
_count = click.option("-n", "--count", default=10, show_default=True)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("vectors", cls=Commands, table=_COMMANDS)
def vectors_command() -> None:
    """Train and use word vectors. VECTORS is a folder from `vectors train`, or a word2vec or GloVe file."""


@click.command("similar")
@_vectors
@_words
@_count
@_json
def similar_command(path: Path, words: tuple[str, ...], count: int, as_json: bool) -> None:
    """List the words nearest to WORD, or to the sum of several, with their cosines."""
    _list(Vectors.load(path).similar(*words, count=count), as_json)


@click.command("analogy")
@_vectors
@click.argument("word")
@click.argument("minus")
@click.argument("plus")
@_count
@_json
def analogy_command(path: Path, word: str, minus: str, plus: str, count: int, as_json: bool) -> None:
    """List the words nearest to WORD - MINUS + PLUS, as in: king man woman."""
    _list(Vectors.load(path).analogy(word, minus, plus, count), as_json)


@click.command("predict")
@_vectors
@_words
@_count
@_json
def predict_command(path: Path, words: tuple[str, ...], count: int, as_json: bool) -> None:
    """List the likely word amid the WORDs (CBOW), or the likely words around one (skip-gram)."""
    _list(Vectors.load(path).predict(*words, count=count), as_json)


@click.command("eval")
@_vectors
@click.argument("sets", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--commonest", type=click.IntRange(4), default=30_000, show_default=True, help="Words for analogies.")
@_json
def eval_command(path: Path, sets: tuple[Path, ...], commonest: int, as_json: bool) -> None:
    """Score on each FILE, whose rows are two words and a rating, or the four words of an analogy."""
    vectors = Vectors.load(path)
    for file in sets:
        found = evaluate(vectors, file, commonest)
        line = f"{click.format_filename(file)}: {found.measure} {found.score:.3f}, on {found.used:,} of {found.items:,}"
        click.echo(msgspec.json.encode(found).decode() if as_json else line)


@click.command("plot")
@_vectors
@_words
@click.option("-o", "--output", required=True, type=OutputFile(), metavar="OUT")
def plot_command(path: Path, words: tuple[str, ...], output: Path) -> None:
    """Draw the WORDs' two principal components. A pair such as japan:tokyo gets an arrow."""
    with needing_extra("`sokuyaku vectors plot`", "plot"):
        from sokuyaku.vectors.plot import save_plot

    vectors = Vectors.load(path)
    save_plot(vectors, [[word] if word in vectors else word.split(":") for word in words], output)


@click.command("convert")
@_vectors
@output_flag
def convert_command(path: Path, output: Path) -> None:
    """Save as OUT: word2vec's binary (.bin) or text (.vec, .txt) format, or else a folder, which loads fastest."""
    check_destination(output)
    Vectors.load(path).save(output)


def _list(neighbours: Sequence[Neighbour], as_json: bool) -> None:
    if as_json:
        click.echo(msgspec.json.encode([found._asdict() for found in neighbours]).decode())
    else:
        click.echo("".join(f"{word}\t{score:.4f}\n" for word, score in neighbours), nl=False)
