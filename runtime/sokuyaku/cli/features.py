"""`sokuyaku features`."""

import sys
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from sokuyaku.cli.streams import input_lines
from sokuyaku.features import MARKS, Unit, Vocabulary, ngrams, splitter
from sokuyaku.io.files import read_text
from sokuyaku.languages.scripts import is_unspaced_text


@click.command("features")
@click.argument("kind", type=click.Choice(["tokens", "ids", "one-hot", "bag"]))
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option("--unit", type=click.Choice(get_args(Unit)), help="[default: morpheme for Japanese, else word]")
@click.option("--model", default="builtin", show_default=True, help="Whose subwords to use.")
@click.option("--ngrams", "sizes", nargs=2, default=(1, 1), metavar="MIN MAX", help="Runs of this many tokens.")
@click.option("--lower", is_flag=True, help="Put the text in lower case first.")
@click.option("--vocabulary", "listed", type=click.Path(path_type=Path), help="A token a line.  [default: learnt]")
@click.option("--size", type=click.IntRange(1), help="Learn only this many of the commonest tokens.")
@click.option("--sparse", is_flag=True, help="Give each row as {column: count}, without its zeros.")
def features_command(
    kind: str,
    texts: tuple[str, ...],
    unit: Unit | None,
    model: str,
    sizes: tuple[int, int],
    lower: bool,
    listed: Path | None,
    size: int | None,
    sparse: bool,
) -> None:
    """Turn each TEXT, or else each line of standard input, into a line of JSON.

    For ids, one-hot and bag, a line with the vocabulary comes first.
    """
    arrivals = iter([list(texts)]) if texts else input_lines()
    first = next(arrivals, [])
    unit = unit or ("morpheme" if is_unspaced_text(" ".join(first)) else "word")
    split, joiner = splitter(unit, model), "" if unit == "character" else " "
    lines = chain(first, chain.from_iterable(arrivals))
    documents = (ngrams(split(line.lower() if lower else line), *sizes, joiner) for line in lines)
    if kind == "tokens":
        for document in documents:
            _print(document)
        return
    held = [list(map(sys.intern, document)) for document in documents]
    vocabulary = Vocabulary(filter(None, read_text(listed).split("\n"))) if listed else Vocabulary.learn(held, size)

    def row(tokens: list[str]) -> Any:
        counts = Counter(sorted(vocabulary.columns(tokens)))
        return dict(counts) if sparse else [counts[column] for column in range(len(vocabulary))]

    _print([*MARKS, *vocabulary.tokens] if kind == "ids" else vocabulary.tokens)
    if kind == "ids":
        for ids in vocabulary.ids(held):
            _print(ids.tolist())
    else:
        for document in held:
            _print(row(document) if kind == "bag" else [row([token]) for token in document])


def _print(value: object) -> None:
    print(msgspec.json.encode(value).decode())
