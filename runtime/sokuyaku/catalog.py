"""From what a user calls a model and its languages, to the bundles that translate between them."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from sokuyaku.bundle import MANIFEST_NAME, Profile, read_manifest
from sokuyaku.errors import BundleError, LanguageError

BUILTIN = Path(__file__).parent / "models" / "builtin"
AUTO, PIVOT = "auto", "en"
_PAIR = re.compile(r"(auto|[a-z]{2,3})-([a-z]{2,3})", re.IGNORECASE)
_LISTED = 12


class Hop(NamedTuple):
    folder: Path
    source: str
    target: str


def models_folder() -> Path:
    """Every bundle in it is installed."""
    if chosen := os.environ.get("SOKUYAKU_MODELS"):
        return Path(chosen).expanduser().absolute()
    import platformdirs  # not needed when the model is named

    return platformdirs.user_data_path("sokuyaku", appauthor=False) / "models"


@dataclass(frozen=True)
class Catalog:
    """The models that a translator may use, the preferred first, and the languages that were asked for."""

    profiles: dict[Path, Profile]
    source: str
    target: str

    @classmethod
    def open(cls, model: str | os.PathLike[str] | None, source: str | None, target: str | None) -> Self:
        source, target = source and source.lower(), target and target.lower()
        pair = isinstance(model, str) and not Path(model, MANIFEST_NAME).exists() and _PAIR.fullmatch(model.lower())
        if pair:
            if (source or pair[1], target or pair[2]) != pair.groups():
                raise LanguageError(f"The pair {model} contradicts the languages given with it; give one or the other.")
            source, target = pair[1], pair[2]
        profiles = find_profiles(None if pair else model)
        return cls(profiles, *_direction(profiles.values(), source, target))

    def sources(self) -> list[str]:
        """The languages that lead to the target."""
        codes = dict.fromkeys(code for profile in self.profiles.values() for code in profile.sources)
        return [code for code in codes if code != self.target and self._route(code)]

    def route(self, source: str) -> list[Hop]:
        """One model, or else two by way of English."""
        if route := self._route(source):
            return route
        raise LanguageError(
            f"No model translates {source} to {self.target}, even through English; `sokuyaku get` installs others."
        )

    def _route(self, source: str) -> list[Hop]:
        if direct := self._hop(source, self.target):
            return [direct]
        first, second = self._hop(source, PIVOT), self._hop(PIVOT, self.target)
        return [first, second] if first and second else []

    def _hop(self, source: str, target: str) -> Hop | None:
        able = (
            folder for folder, model in self.profiles.items() if source in model.sources and target in model.targets
        )
        # `sokuyaku get` names a model after its pair.
        best = min(able, key=lambda folder: folder.name != f"{source}-{target}", default=None)
        return Hop(best, source, target) if best and source != target else None


def installed() -> list[Path]:
    # A name with a dot in front is a bundle that is still being written.
    return sorted(manifest.parent for manifest in models_folder().glob(f"[!.]*/{MANIFEST_NAME}"))


def available() -> list[Path]:
    """The preferred first."""
    return [*installed(), BUILTIN]


def find_profiles(model: str | os.PathLike[str] | None) -> dict[Path, Profile]:
    """That model's, or else all the installed ones' and the built-in one's."""
    folders = available() if model is None else [model_folder(model)]
    return {folder: read_manifest(folder).profile for folder in folders}


def model_folder(model: str | os.PathLike[str]) -> Path:
    if model == "builtin":
        return BUILTIN
    if (folder := Path(model).expanduser()).is_dir() or (folder := models_folder() / model).is_dir():
        return folder.resolve()
    raise BundleError(
        f"There is no model {str(model)!r}; give a bundle's folder, an installed name, or a pair such as ja-en."
    )


def _direction(profiles: Collection[Profile], source: str | None, target: str | None) -> tuple[str, str]:
    """A language that is left out is filled in when there is only one choice."""
    readable = dict.fromkeys(code for profile in profiles for code in profile.sources)
    writable = dict.fromkeys(code for profile in profiles for code in profile.targets)
    sources = [source] if source else [code for code in readable if code != target]
    targets = [target] if target else [code for code in writable if [code] != sources]
    subject = f"The model {next(iter(profiles)).name} translates" if len(profiles) == 1 else "The models translate"
    offer = f"{subject} from {listed(readable)} to {listed(writable)}"
    for side, code, known in ("from", source, [*readable, AUTO]), ("to", target, writable):
        if code and code not in known:
            raise LanguageError(f"{offer}, not {side} {code!r}; `sokuyaku get` installs other models.")
    if len(sources) != 1 or len(targets) != 1:
        raise LanguageError(f"{offer}; choose the source and target (--from and --to).")
    if sources == targets:
        raise LanguageError(f"The source and the target are both {sources[0]}; choose two languages.")
    return sources[0], targets[0]


def listed(codes: Collection[str]) -> str:
    if len(codes) > _LISTED:
        return f"{len(codes)} languages (see its {MANIFEST_NAME})"
    return "/".join(codes)
