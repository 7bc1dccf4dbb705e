"""`sokuyaku eval`."""

from pathlib import Path

import click
import msgspec

import sokuyaku
from sokuyaku.cli.decoding import decoding_flags, no_split_flag, progress_bar
from sokuyaku.text.files import read_aligned


@click.command("eval")
@click.option("--source", required=True, type=click.Path(path_type=Path), help="Sentences, one a line.")
@click.option("--reference", required=True, type=click.Path(path_type=Path), help="Their translations, line by line.")
@decoding_flags
@no_split_flag
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def eval_command(
    source: Path,
    reference: Path,
    source_language: str | None,
    target_language: str | None,
    model: str | None,
    beam: int | None,
    length_penalty: float | None,
    threads: int | None,
    device: str,
    no_split: bool,
    as_json: bool,
) -> None:
    """Translate a file and print its BLEU and chrF, with sacrebleu's signatures."""
    from sokuyaku.scoring import bleu, chrf

    with (
        sokuyaku.Translator(
            model, source=source_language, target=target_language, threads=threads, device=device
        ) as translator,
        progress_bar(None) as bar,
    ):
        sources, references = zip(*read_aligned(source, reference, (translator.source, translator.target)), strict=True)
        bar.total = len(sources)
        results = translator.translate_batch(
            sources, beam=beam, length_penalty=length_penalty, split=not no_split, progress=bar.update
        )
    translations = [result.text for result in results]
    scores = [bleu(translations, references, translator.target), chrf(translations, references)]
    if as_json:
        click.echo(msgspec.json.encode(scores).decode())
    else:
        for score in scores:
            click.echo(f"{score.name} {score.score:.2f}  {score.signature}")
