"""`sokuyaku translate`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import msgspec

import sokuyaku
from sokuyaku.cli.decoding import (
    decoding_flags,
    no_split_flag,
    point_to_larger_model,
    progress_bar,
    read_glossary,
    text_flags,
)
from sokuyaku.cli.streams import input_lines
from sokuyaku.io.encodings import check_encoding


@click.command("translate")
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@decoding_flags
@no_split_flag
@text_flags
@click.option("--alternatives", type=int, default=0, help="Other translations to give; implies --json.")
@click.option("--json", "as_json", is_flag=True, help="One object a line, with scores, segments and warnings.")
def translate_command(
    texts: tuple[str, ...],
    source_language: str | None,
    target_language: str | None,
    model: str | None,
    threads: int | None,
    device: str,
    no_split: bool,
    glossary: Path | None,
    alternatives: int,
    as_json: bool,
    strict: bool,
    encoding: str | None,
    **options: Any,
) -> None:
    """Translate each TEXT, or else each line of standard input, to a line of standard output."""
    check_encoding(encoding)
    line, codes = 0, set[str]()
    with (
        sokuyaku.Translator(
            model, source=source_language, target=target_language, threads=threads, device=device
        ) as translator,
        progress_bar(len(texts) or None, wanted=bool(texts) or not (sys.stdin and sys.stdin.isatty())) as bar,
    ):
        terms = read_glossary(glossary, translator)
        routes: set[tuple[str, ...]] = {(translator.source, translator.target)}
        arrivals: Iterable[Iterable[str]] = [texts] if texts else input_lines(translator.languages, encoding)
        for lines in arrivals:
            results = translator.translate_batch(
                lines,
                **options,
                glossary=terms,
                alternatives=alternatives,
                split=not no_split,
                progress=bar.update,
            )
            bar.clear()
            for result in results:
                line += 1
                print(msgspec.json.encode(result).decode() if as_json or alternatives else result.text)
                if len(result.route) > 1 and result.route not in routes:
                    routes.add(result.route)
                    click.echo(f"Route, first at line {line}: {' -> '.join(result.route)}", err=True)
                for warning in result.warnings:
                    click.echo(f"Warning, line {line} [{warning.code}]: {warning.message}", err=True)
                    if warning.code == "unsure" and warning.code not in codes:
                        point_to_larger_model(result.route)
                    codes.add(warning.code)
            sys.stdout.flush()
    if strict and codes:
        sys.exit(1)
