"""`sokuyaku eval`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

import sokuyaku
from sokuyaku.cli.decoding import language_flags, no_split_flag, progress_bar, search_flags
from sokuyaku.errors import InputError, OptionError
from sokuyaku.io.atomic import check_writable, staged
from sokuyaku.io.tables import spreadsheet_text


@click.command("eval")
@click.argument("files", metavar="[PAIRS]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--source", type=click.Path(path_type=Path), help="Sentences, one a line, instead of PAIRS.")
@click.option("--reference", type=click.Path(path_type=Path), help="Their translations, line by line.")
@language_flags
@click.option("--model", "models", multiple=True, help="A folder or a name; repeat it to compare models.")
@search_flags
@no_split_flag
@click.option("--save", type=click.Path(path_type=Path), metavar="FILE", help="Write the translations there, as CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON, a line for each model.")
def eval_command(
    files: tuple[Path, ...],
    source: Path | None,
    reference: Path | None,
    source_language: str | None,
    target_language: str | None,
    models: tuple[str, ...],
    threads: int | None,
    device: str,
    no_split: bool,
    save: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Translate the sources of PAIRS (TSV, CSV, TMX or PO), and print BLEU and chrF with sacrebleu's signatures."""
    from sokuyaku.scoring import bleu, chrf

    if bool(source) != bool(reference) or bool(files) == bool(source):
        raise OptionError("Give either files of pairs, or both --source and --reference.")
    groups = [[source, reference]] if source and reference else [[file] for file in files]
    if save:
        check_writable(save)
        if save.exists() and any(path.exists() and save.samefile(path) for group in groups for path in group):
            raise OptionError(f"{save} is an input, which is never overwritten; save to another file.")
    columns: dict[str, Sequence[str]] = {}
    for model in models or [None]:
        settings: dict[str, Any] = {"source": source_language, "target": target_language, "threads": threads}
        with sokuyaku.Translator(model, **settings, device=device) as translator:
            source_language, target_language = (
                source_language or translator.source,
                target_language or translator.target,
            )
            columns = columns or _read(groups, (translator.source, translator.target))
            with progress_bar(len(columns["source"])) as bar:
                results = translator.translate_batch(
                    columns["source"], **options, split=not no_split, progress=bar.update
                )
        columns[f"translation by {model}" if model else "translation"] = texts = [result.text for result in results]
        scores = [bleu(texts, columns["reference"], translator.target), chrf(texts, columns["reference"])]
        if as_json:
            click.echo(msgspec.json.encode(scores).decode())
        for score in [] if as_json else scores:
            click.echo(f"{model}: " * (len(models) > 1) + f"{score.name} {score.score:.2f}  {score.signature}")
    if save:
        with staged(save) as path:
            path.write_bytes(spreadsheet_text([list(columns), *zip(*columns.values(), strict=True)]))


def _read(groups: Sequence[Sequence[Path]], languages: tuple[str, str]) -> dict[str, Sequence[str]]:
    from sokuyaku.documents.pairs import read_pairs

    if not (pairs := [pair for group in groups for pair in read_pairs(group, languages) if all(pair)]):
        raise InputError(f"{groups[0][0]} is empty, or has no {'-'.join(languages)} pair.")
    return dict(zip(("source", "reference"), zip(*pairs, strict=True), strict=True))
