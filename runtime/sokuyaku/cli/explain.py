"""`sokuyaku explain`."""

from pathlib import Path

import click

import sokuyaku
from sokuyaku.cli.decoding import language_flags, model_flag
from sokuyaku.cli.streams import OutputFile


@click.command("explain")
@click.argument("text")
@click.option("-o", "--output", required=True, type=OutputFile(), metavar="PAGE.html")
@language_flags
@model_flag
@click.option("--translation", help="Follow this translation instead of the model's own.")
def explain_command(
    text: str,
    output: Path,
    source_language: str | None,
    target_language: str | None,
    model: str | None,
    translation: str | None,
) -> None:
    """Write a web page that shows one sentence's way through the model."""
    with sokuyaku.Translator(model, source=source_language, target=target_language) as translator:
        explanation = translator.explain(text, translation)
    explanation.save(output)
    click.echo(explanation.translation)
