"""The models that `sokuyaku get` offers, which are checked before they are installed."""

from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

import msgspec

from sokuyaku import Translator
from sokuyaku.bundle import Manifest, Record
from sokuyaku.catalog import PIVOT
from sokuyaku.errors import CheckpointError, LanguageError
from sokuyaku.languages import match_code
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import export_bundle
from sokuyaku_export.importers import import_checkpoint
from sokuyaku_export.importers.repository import Repository
from sokuyaku_export.registry import FirefoxModel


class HubModel(Record, frozen=True, kw_only=True):
    pair: str
    choice: str
    origin: str  # its id on the hub
    revision: str | None = None
    megabytes: int | None = None
    licence: str | None = None
    comet: float | None = None  # COMET-22 on FLORES, as Mozilla publishes it

    def terms(self) -> tuple[float, str]:
        """The download's megabytes and the licence, as the hub has them now."""
        repository = Repository(self.origin, self.revision)
        return repository.download_size() / 1e6, repository.licence()

    def fetch(self) -> Checkpoint:
        return import_checkpoint(self.origin, revision=self.revision)


class Dog(Record, frozen=True, kw_only=True):
    sentence: str
    word: str


class Published(Record, frozen=True, kw_only=True):
    models: list[HubModel]
    dogs: dict[str, Dog]


Offer = HubModel | FirefoxModel


def published() -> Published:
    return msgspec.toml.decode(files(__package__).joinpath("published_models.toml").read_bytes(), type=Published)


def ranked(offers: Sequence[Offer]) -> list[Offer]:
    """By pair. In each, the best published score comes first, and those with none come last."""
    return sorted(offers, key=lambda offer: (offer.pair, -(offer.comet or 0)))


def find_offers(offers: Sequence[Offer], pair: str, choice: str | None) -> list[list[Offer]]:
    """The choices for the pair, or else for each half of its way through English. The one to install is first."""
    offers = ranked(offers)
    codes = sorted({code for offer in offers for code in offer.pair.split("-")})
    # Either code may have a hyphen of its own, as in en-zh-Hant.
    splits = ((pair[:place], pair[place + 1 :]) for place, character in enumerate(pair) if character == "-")
    for source, target in ([match_code(code, codes) for code in split] for split in splits):
        for route in [f"{source}-{target}"], [f"{source}-{PIVOT}", f"{PIVOT}-{target}"]:
            halves = [[offer for offer in offers if offer.pair == half] for half in route]
            if all(halves) and source != target:
                return [_chosen_first(half, choice) for half in halves]
    raise LanguageError(
        f"There is no model for {pair}, even through English; `sokuyaku get` lists what there is, and "
        "`sokuyaku import` takes others."
    )


def _chosen_first(offers: list[Offer], choice: str | None) -> list[Offer]:
    if choice and all(offer.choice != choice for offer in offers):
        raise LanguageError(f"For {offers[0].pair}, the choices are {', '.join(offer.choice for offer in offers)}.")
    return sorted(offers, key=lambda offer: offer.choice != choice)


def install(offer: Offer, destination: Path) -> Manifest:
    return export_bundle(offer.fetch(), destination, check=partial(_check, offer))


def _check(offer: Offer, folder: Path) -> None:
    source, target = offer.pair.split("-")
    dogs = published().dogs
    if source not in dogs or target not in dogs:
        return
    sentence, word = dogs[source].sentence, dogs[target].word
    with Translator(folder, source=source, target=target) as translator:
        text = translator.translate(sentence, raw=True).text
    if word.casefold() not in text.casefold():
        raise CheckpointError(
            f"{offer.origin} translates {sentence!r} as {text[:200]!r}, without {word!r}, so it is not installed."
        )
