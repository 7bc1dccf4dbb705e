"""`sokuyaku translate-file`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click
import msgspec

import sokuyaku
from sokuyaku import FileReport
from sokuyaku.cli.decoding import decoding_flags, point_to_larger_model, progress_bar, read_glossary, text_flags


@click.command("translate-file")
@click.argument("source", metavar="IN", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", required=True, metavar="OUT", type=click.Path(readable=False), help="A file or a folder."
)
@decoding_flags
@text_flags
@click.option("--force", is_flag=True, help="Translate finished files again, and replace even what people wrote.")
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a run would.")
@click.option("--json", "as_json", is_flag=True, help="Print a report for each file, one object a line.")
def translate_file_command(
    source: Path,
    output: str,
    source_language: str | None,
    target_language: str | None,
    model: str | None,
    threads: int | None,
    device: str,
    glossary: Path | None,
    strict: bool,
    encoding: str | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Translate a document, or a folder of them.

    Run again, it translates only what is new or changed, and keeps people's corrections. PO, XLIFF, .xcstrings and CSV
    may be their own output. The formats are those, and JSON, ARB, YAML, Android XML, .strings and .properties; text,
    Markdown, HTML, EPUB and PDF; SRT, WebVTT and ASS; DOCX, PPTX, XLSX, ODT and ODP.
    """
    for name, path in {"glossary": glossary, "memory": options["memory"]}.items():
        if path and Path(output).exists() and path.exists() and path.samefile(output):
            raise click.UsageError(f"{output} is the {name}, which is never overwritten; choose another output.")
    with (
        sokuyaku.Translator(
            model, source=source_language, target=target_language, threads=threads, device=device
        ) as translator,
        progress_bar(None) as bar,
    ):

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        def show(report: FileReport) -> None:
            bar.clear()
            _describe(report, translator.source)
            if as_json:
                click.echo(msgspec.json.encode(report, enc_hook=click.format_filename).decode())

        reports = translator.translate_file(
            source,
            output,
            **options,
            glossary=read_glossary(glossary, translator),
            encoding=encoding,
            force=force,
            progress=advance,
            on_report=show,
        )
    counts, doubts = Counter(report.status for report in reports), sum(len(report.doubts) for report in reports)
    summary = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    kept, sentences = sum(report.kept for report in reports), sum(report.sentences for report in reports)
    work = f" Sentences translated: {sentences:,}. Earlier translations kept: {kept:,}." * bool(kept)
    click.echo(f"Files: {summary}.{work} Doubtful segments: {doubts:,}.", err=True)
    if unsure := [report for report in reports if any(doubt.code == "unsure" for doubt in report.doubts)]:
        point_to_larger_model(unsure[0].route)
    if (
        counts["failed"]
        or counts["outdated"]
        or counts["unsupported"] == len(reports)
        or (strict and (doubts or counts["unsupported"]))
    ):
        sys.exit(1)


def _describe(report: FileReport, source_language: str) -> None:
    name = click.format_filename(report.source)
    if report.error:
        click.echo(f"{name}: {report.status}. {report.error}", err=True)
    elif report.status == "outdated":
        click.echo(f"{click.format_filename(report.output)}: not up to date.", err=True)
    elif report.status == "nothing to translate":
        click.echo(f"{name}: nothing to translate, so it is copied.", err=True)
    elif len(report.route) > 2 or report.route[:1] not in ((), (source_language,)):
        click.echo(f"{name}: {' -> '.join(report.route)}", err=True)
    for doubt in report.doubts:
        click.echo(f"{name}:{doubt.line}: [{doubt.code}] {doubt.key}{': ' * bool(doubt.key)}{doubt.message}", err=True)
