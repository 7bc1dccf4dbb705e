"""`sokuyaku get`, `import`, `export` and `vectors export`."""

import sys
from pathlib import Path
from typing import get_args

import click

from sokuyaku.bundle import Manifest, Precision, is_plain_name
from sokuyaku.catalog import models_folder
from sokuyaku.cli.streams import OutputFile
from sokuyaku.errors import CheckpointError, InputError
from sokuyaku.io.files import read_text

_output = click.option("-o", "--output", type=click.Path(path_type=Path), metavar="BUNDLE", help="The folder to write.")
_install = click.option("--install", metavar="NAME", help="Instead of -o: install it, so that its languages find it.")
_precision = click.option("--precision", type=click.Choice(get_args(Precision)), default="int8", show_default=True)
_sample = click.option(
    "--sample",
    metavar="FILE",
    type=Path,
    callback=lambda _, __, path: _lines(path),
    help="Source sentences like yours, one a line, on which to tune int8.",
)


@click.command("get")
@click.argument("pair", required=False)
@click.option("--choice", help="Another of the pair's models, such as t5-small.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before downloading. Only a terminal is asked.")
@click.option("--mirror", metavar="URL", envvar="SOKUYAKU_MIRROR", show_envvar=True, help="A copy of Mozilla's files.")
def get_command(pair: str | None, choice: str | None, yes: bool, mirror: str | None) -> None:
    """Install a full-size model as the default for PAIR, such as ja-en. Without PAIR, list what there is."""
    from sokuyaku_export.export import check_destination
    from sokuyaku_export.installing import Offer, find_offers, install, published, ranked
    from sokuyaku_export.registry import released_models

    offers: list[Offer] = [*published().models]
    if not any(offer.choice == choice for offer in offers):
        try:
            offers += released_models(mirror)
        except (InputError, CheckpointError) as cause:
            click.echo(f"Firefox's models are left out. {cause}", err=True)
    if pair is None:
        for one in ranked(offers):
            size, score = one.megabytes and f"{one.megabytes} MB", one.comet and f"COMET {one.comet:.3f}"
            click.echo(
                "\t".join(map(str, [one.pair, one.choice, one.origin, size or "?", one.licence or "?", score or "?"]))
            )
        return
    for offer, *others in find_offers(offers, pair.lower(), choice):
        check_destination(destination := models_folder() / offer.pair)
        try:
            megabytes, licence = offer.terms()
            click.echo(f"{offer.origin}: {megabytes:.0f} MB to download, licence {licence}", err=True)
            if not yes and sys.stdin.isatty():
                click.confirm("Download it?", default=True, abort=True, err=True)
            _report_agreement(install(offer, destination))
        except (InputError, CheckpointError) as cause:
            if not others:
                raise
            way_on = f"sokuyaku get {offer.pair} --choice {others[0].choice}"
            raise CheckpointError(f"{cause} The next choice is `{way_on}`.") from cause
        click.echo(f"Installed in {destination}. It now translates {offer.pair}.", err=True)


@click.command("import")
@click.argument("location", metavar="SOURCE")
@_output
@_install
@_precision
@_sample
@click.option("--from", "source", metavar="CODES", help="The source language, if the checkpoint does not name it.")
@click.option("--to", "target", metavar="CODES", help="The target language, likewise.")
@click.option("--prompt", default="", help="Text that the model expects before each sentence.")
@click.option("--revision", help="A commit, tag or branch on the hub.")
def import_command(
    location: str,
    output: Path | None,
    install: str | None,
    precision: Precision,
    sample: list[str],
    source: str | None,
    target: str | None,
    prompt: str,
    revision: str | None,
) -> None:
    """Make a bundle from a T5, Marian, M2M100, NLLB or Firefox Translations model.

    SOURCE is a folder, or a Hugging Face hub id to download.
    """
    from sokuyaku_export.export import check_destination, export_bundle
    from sokuyaku_export.importers import import_checkpoint

    output = _destination(output, install)
    check_destination(output)  # before a long download
    # The checkpoint has no name here, so that export can free its weights.
    manifest = export_bundle(
        import_checkpoint(location, source, target, prompt, revision), output, precision, None, sample
    )
    _report(output, manifest)


@click.command("export")
@click.argument("run", type=click.Path(path_type=Path))
@_output
@_install
@_precision
@_sample
def export_command(
    run: Path, output: Path | None, install: str | None, precision: Precision, sample: list[str]
) -> None:
    """Make a bundle from a training run's latest checkpoint, or from another bundle."""
    from sokuyaku_export.export import export_bundle, load_checkpoint

    output = _destination(output, install)
    _report(output, export_bundle(load_checkpoint(run), output, precision, sample=sample))


@click.command("export")
@click.argument("path", metavar="VECTORS", type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=OutputFile(), metavar="FILE.onnx")
def export_vectors_command(path: Path, output: Path) -> None:
    """Save as an ONNX graph that looks words up and finds their nearest neighbours."""
    from sokuyaku.vectors import Vectors
    from sokuyaku_export.vectors import export_vectors

    if output.suffix.lower() != ".onnx":
        raise click.UsageError(f"End the name {output.name} in .onnx.")
    export_vectors(Vectors.load(path), output)


def _lines(path: Path | None) -> list[str]:
    lines = list(filter(None, map(str.strip, read_text(path).splitlines()))) if path else []
    if path and not lines:
        raise InputError(f"{path} has no sentences.")
    return lines


def _destination(output: Path | None, name: str | None) -> Path:
    if name is None and output:
        return output
    if name is None or output:
        raise click.UsageError("Give either -o BUNDLE or --install NAME.")
    if not is_plain_name(name) or name.startswith(".") or name == "builtin":
        raise click.UsageError(f"{name!r} cannot be a model's name; choose a plain one, such as t5-small.")
    return models_folder() / name


def _report(output: Path, manifest: Manifest) -> None:
    megabytes = sum(file.size for file in manifest.files.values()) / 1e6
    click.echo(
        f"Wrote {output}: {manifest.precision}, {megabytes:.1f} MB, licence {manifest.profile.licence}",
        err=True,
    )
    _report_agreement(manifest)
    for known in manifest.known_translations:
        click.echo(f"  {known.source}-{known.target}: {known.text} -> {known.translation}", err=True)


def _report_agreement(manifest: Manifest) -> None:
    if not (agreement := manifest.agreement):
        return
    if agreement.given_up:
        click.echo(
            f"The model strayed from its own fp32, so the bundle does without: {', '.join(agreement.given_up)}. "
            "It is slower for that. Tuning on your own sentences, with --sample, may help.",
            err=True,
        )
    if manifest.precision != "fp32":
        click.echo(
            f"On {agreement.sentences} {agreement.text} sentences it chooses {agreement}, "
            f"and {agreement.same_outputs:.0%} of the translations are the same.",
            err=True,
        )
