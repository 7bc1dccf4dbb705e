"""`sokuyaku models`."""

import shutil
import sys
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import sokuyaku
from sokuyaku.bundle import Bundle, is_plain_name, read_manifest
from sokuyaku.catalog import available, installed, listed, model_folder, models_folder
from sokuyaku.errors import BundleError

# Another processor rounds differently, which can change a word but not most of a sentence.
_LEAST_LIKENESS = 0.6


@click.group("models", invoke_without_command=True)
@click.pass_context
def models_command(context: click.Context) -> None:
    """List the installed models, or verify or remove one."""
    if not context.invoked_subcommand:
        context.invoke(list_command)


@models_command.command("list")
def list_command() -> None:
    """Name, languages, precision, size, licence, origin and agreement with fp32, separated by tabs."""
    for folder in available():
        try:
            manifest = read_manifest(folder)
        except BundleError as cause:
            click.echo(f"{folder.name}\t{cause}")
            continue
        profile, size = manifest.profile, sum(file.size for file in manifest.files.values())
        languages = f"{listed(profile.sources)} to {listed(profile.targets)}"
        fields = [folder.name, languages, manifest.precision, f"{size / 1e6:.0f} MB", profile.licence, profile.origin]
        click.echo("\t".join([*fields, str(manifest.agreement or "")]))
    click.echo(f"Models are installed in {models_folder()}", err=True)


@models_command.command("verify")
@click.argument("names", metavar="[MODEL]...", nargs=-1)
def verify_command(names: tuple[str, ...]) -> None:
    """Check each MODEL's files, and replay its known translations. By default, all are checked."""
    failed = False
    for folder in list(map(model_folder, names)) or available():
        try:
            _verify(folder)
            click.echo(f"{folder.name}: sound")
        except BundleError as cause:
            click.echo(f"{folder.name}: {cause}")
            failed = True
    sys.exit(int(failed))


@models_command.command("remove")
@click.argument("name")
def remove_command(name: str) -> None:
    """Delete an installed model."""
    from sokuyaku.engine.packs import tidy_cache

    folder = models_folder() / name
    if not is_plain_name(name) or folder not in installed():
        raise BundleError(f"No model named {name!r} is installed in {models_folder()}; `sokuyaku models` lists them.")
    # Out of sight first, so that no program finds half a bundle. Of a link, only the link goes.
    with TemporaryDirectory(prefix=".", dir=folder.parent) as holder:
        shutil.move(folder, holder)
    tidy_cache()


def _verify(folder: Path) -> None:
    for known in Bundle.open(folder).manifest.known_translations:
        with sokuyaku.Translator(folder, source=known.source, target=known.target) as translator:
            text = translator.translate(known.text, beam=1, raw=True).text
        if SequenceMatcher(None, text, known.translation, autojunk=False).ratio() < _LEAST_LIKENESS:
            raise BundleError(f"It gives {text!r} where it gave {known.translation!r}; import it again.")
