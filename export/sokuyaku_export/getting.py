"""`sokuyaku get`: downloads the recommended model for a pair, imports it, checks it and installs it."""

import sys
from functools import partial
from importlib.resources import files
from pathlib import Path

import click
import msgspec

from sokuyaku import Translator
from sokuyaku.bundle import Record
from sokuyaku.catalog import models_folder
from sokuyaku.errors import CheckpointError, LanguageError
from sokuyaku_export.export import check_destination, export_bundle
from sokuyaku_export.importers import import_checkpoint
from sokuyaku_export.importers.repository import Repository


class Offer(Record, frozen=True, kw_only=True):
    pair: str
    choice: str
    hub_id: str
    sentence: str
    word: str


def read_catalogue() -> list[Offer]:
    content = files(__package__).joinpath("catalogue.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, list[Offer]])["models"]


@click.command("get")
@click.argument("pair", required=False)
@click.option("--choice", help="Another of the pair's models, such as t5-small.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before downloading. Only a terminal is asked.")
def get_command(pair: str | None, choice: str | None, yes: bool) -> None:
    """Install a full-size model as the default for PAIR, such as ja-en. Without PAIR, list what there is."""
    if pair is None:
        click.echo("\n".join(f"{offer.pair}\t{offer.choice}\t{offer.hub_id}" for offer in read_catalogue()))
        return
    offer = _find(pair.lower(), choice)
    check_destination(destination := models_folder() / offer.pair)
    repository = Repository(offer.hub_id)
    megabytes = repository.download_size() / 1e6
    click.echo(f"{offer.hub_id}: {megabytes:.0f} MB to download, licence {repository.licence()}", err=True)
    if not yes and sys.stdin.isatty():
        click.confirm("Download it?", default=True, abort=True, err=True)
    export_bundle(import_checkpoint(offer.hub_id), destination, check=partial(_check, offer))
    click.echo(f"Installed in {destination}. It now translates {offer.pair}.", err=True)


def _find(pair: str, choice: str | None) -> Offer:
    offers = [offer for offer in read_catalogue() if offer.pair == pair]
    if found := next((offer for offer in offers if choice in (None, offer.choice)), None):
        return found
    if offers:
        raise LanguageError(f"For {pair}, the choices are {', '.join(offer.choice for offer in offers)}.")
    raise LanguageError(
        f"The catalogue has no model for {pair}; `sokuyaku get` lists it. Two models reach most pairs through "
        "English, and `sokuyaku import` takes others."
    )


def _check(offer: Offer, folder: Path) -> None:
    source, target = offer.pair.split("-")
    with Translator(folder, source=source, target=target) as translator:
        text = translator.translate(offer.sentence, raw=True).text
    if offer.word.casefold() not in text.casefold():
        raise CheckpointError(
            f"{offer.hub_id} translates {offer.sentence!r} as {text[:200]!r}, without {offer.word!r}, "
            "so it is not installed; try another --choice."
        )
