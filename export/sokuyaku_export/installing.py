"""The catalogue of recommended models, which are checked before they are installed."""

from functools import partial
from importlib.resources import files
from pathlib import Path

import msgspec

from sokuyaku import Translator
from sokuyaku.bundle import Record
from sokuyaku.errors import CheckpointError, LanguageError
from sokuyaku_export.export import export_bundle
from sokuyaku_export.importers import import_checkpoint


class Offer(Record, frozen=True, kw_only=True):
    pair: str
    choice: str
    hub_id: str
    sentence: str
    word: str


def published_models() -> list[Offer]:
    content = files(__package__).joinpath("published_models.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, list[Offer]])["models"]


def install(offer: Offer, destination: Path) -> None:
    export_bundle(import_checkpoint(offer.hub_id), destination, check=partial(_check, offer))


def find_offer(pair: str, choice: str | None) -> Offer:
    offers = [offer for offer in published_models() if offer.pair == pair]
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
