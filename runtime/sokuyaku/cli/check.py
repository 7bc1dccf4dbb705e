"""`sokuyaku check`."""

import sys
from pathlib import Path

import click
import msgspec

import sokuyaku
from sokuyaku.cli.decoding import keep_flag
from sokuyaku.errors import InputError


@click.command("check")
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("translations", required=False, type=click.Path(path_type=Path))
@click.option("--from", "source", required=True, metavar="CODE", help="The source language.")
@click.option("--to", "target", required=True, metavar="CODE", help="The target language.")
@keep_flag
@click.option("--json", "as_json", is_flag=True, help="One object a line.")
def check_command(
    file: Path, translations: Path | None, source: str, target: str, keep: tuple[str, ...], as_json: bool
) -> None:
    """Check translations, whoever made them. It needs no model, and exits with 1 if it finds a fault.

    FILE is PO, TMX, TSV or CSV; or a text whose TRANSLATIONS are on the same lines of another.
    """
    from sokuyaku.documents.pairs import read_units

    checked = faulty = 0
    for unit in read_units([file, translations] if translations else [file], (source, target)):
        if not (unit.source.strip() and unit.target.strip()):
            continue
        try:
            warnings = sokuyaku.check(unit.source, unit.target, source=source, target=target, keep=keep)
        except InputError as cause:
            raise InputError(f"{file}:{unit.place}: {cause}") from cause
        checked, faulty = checked + 1, faulty + bool(warnings)
        for found in warnings:
            if as_json:
                click.echo(
                    msgspec.json.encode(unit._asdict() | {"code": found.code, "message": found.message}).decode()
                )
            else:
                click.echo(f"{click.format_filename(file)}:{unit.place}: [{found.code}] {found.message}")
    if not checked:
        raise InputError(f"{file} has no {source} text with a translation into {target}.")
    click.echo(f"{checked:,} translations checked; {faulty:,} with a warning.", err=True)
    sys.exit(bool(faulty))
