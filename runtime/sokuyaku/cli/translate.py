"""`sokuyaku translate`."""

import io
import sys
from collections.abc import Iterable
from typing import cast

import click
import msgspec

from sokuyaku import Translator
from sokuyaku.cli.decoding import decoding_flags, progress_bar
from sokuyaku.text.files import stream_lines


def _text_encoding(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError as cause:
        raise click.BadParameter(f"{name!r} is not a text encoding.") from cause
    return name


@click.command("translate")
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@decoding_flags
@click.option("--alternatives", type=int, default=0, help="Other translations to give; implies --json.")
@click.option("--json", "as_json", is_flag=True, help="One object a line, with scores, segments and warnings.")
@click.option("--strict", is_flag=True, help="Exit with 1 if there was a warning.")
@click.option("--encoding", callback=_text_encoding, help="Of standard input.  [default: detected]")
def translate_command(
    texts: tuple[str, ...],
    source_language: str | None,
    target_language: str | None,
    model: str,
    beam: int | None,
    length_penalty: float | None,
    threads: int | None,
    no_split: bool,
    alternatives: int,
    as_json: bool,
    strict: bool,
    encoding: str | None,
) -> None:
    """Translate each TEXT, or else each line of standard input, to a line of standard output."""
    stdin = None if texts else cast(io.BufferedReader, sys.stdin.buffer)
    arrivals: Iterable[Iterable[str]] = stream_lines(stdin, "standard input", encoding) if stdin else [texts]
    line, warned = 0, False
    with (
        Translator(model, source=source_language, target=target_language, threads=threads) as translator,
        progress_bar(len(texts) or None, wanted=not (stdin and stdin.isatty())) as bar,
    ):
        for lines in arrivals:
            results = translator.translate_batch(
                lines,
                beam=beam,
                length_penalty=length_penalty,
                alternatives=alternatives,
                split=not no_split,
                progress=bar.update,
            )
            bar.clear()
            for result in results:
                line += 1
                print(msgspec.json.encode(result).decode() if as_json or alternatives else result.text)
                for warning in result.warnings:
                    click.echo(f"Warning, line {line} [{warning.code}]: {warning.message}", err=True)
                    warned = True
            sys.stdout.flush()
    if strict and warned:
        sys.exit(1)
