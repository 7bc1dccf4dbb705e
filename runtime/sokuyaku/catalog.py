"""From what a user calls a model and its languages, to the bundles that translate between them."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from sokuyaku.bundle import MANIFEST_NAME, Profile, is_bundle, read_manifest
from sokuyaku.errors import BundleError, LanguageError
from sokuyaku.languages import Language, find_language, match_code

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
    damaged: dict[Path, BundleError] = field(default_factory=dict)  # installed, but unreadable
    locales: dict[str, str] = field(default_factory=dict)  # what was asked for, such as pt-BR, by the models' code

    @classmethod
    def open(cls, model: str | os.PathLike[str] | None, source: str | None, target: str | None) -> Self:
        pair = _as_pair(model) if isinstance(model, str) else None
        if pair:
            if any(code and not match_code(code, [own], True) for code, own in ((source, pair[1]), (target, pair[2]))):
                raise LanguageError(f"The pair {model} contradicts the languages given with it; give one or the other.")
            source, target = source or pair[1], target or pair[2]
        profiles, damaged = find_profiles(None if pair else model)
        try:
            codes = _direction(profiles.values(), source, target)
        except LanguageError as cause:
            raise _with_damaged(cause, damaged) from None
        return cls(
            profiles,
            *codes,
            damaged,
            {code: asked for code, asked in zip(codes, (source, target), strict=True) if asked},
        )

    def language(self, code: str) -> Language:
        return find_language(self.locales.get(code, code))

    def sources(self) -> list[str]:
        """The languages that lead to the target."""
        codes = dict.fromkeys(code for profile in self.profiles.values() for code in profile.sources)
        return [code for code in codes if code != self.target and self._route(code)]

    def route(self, source: str) -> list[Hop]:
        """One model, or else two by way of English."""
        route = self._route(source)
        # Another model must not quietly stand in for the one that was installed for a pair.
        for folder, cause in self.damaged.items():
            if folder.name in (f"{source}-{self.target}", *(f"{hop.source}-{hop.target}" for hop in route)):
                raise BundleError(*cause.args)
        if route:
            return route
        lack = f"No model translates {source} to {self.target}, even through English; `sokuyaku get` installs others."
        raise _with_damaged(LanguageError(lack), self.damaged)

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


def find_profiles(model: str | os.PathLike[str] | None) -> tuple[dict[Path, Profile], dict[Path, BundleError]]:
    """That model's, or else all the installed ones' and the built-in one's; and why any of those cannot be read."""
    profiles, damaged = {}, {}
    for folder in available() if model is None else [model_folder(model)]:
        try:
            profiles[folder] = read_manifest(folder).profile
        except BundleError as cause:
            if model is not None or folder == BUILTIN:
                raise
            damaged[folder] = cause
    return profiles, damaged


def model_folder(model: str | os.PathLike[str]) -> Path:
    if model == "builtin":
        return BUILTIN
    # Not Path's methods, which raise for some bad names.
    if os.path.isdir(folder := os.path.expanduser(model)) or os.path.isdir(folder := str(models_folder() / model)):  # noqa: PTH111, PTH112
        return Path(folder).resolve()
    raise BundleError(
        f"There is no model {str(model)!r}; give a bundle's folder, an installed name, or a pair such as ja-en."
    )


def _as_pair(model: str) -> re.Match[str] | None:
    """A name such as my-mt is no pair if a model that translates other languages is installed under it."""
    pair = _PAIR.fullmatch(model.lower())
    if not pair or is_bundle(Path(model)):
        return None
    if is_bundle(folder := models_folder() / model):
        profile = read_manifest(folder).profile
        return pair if pair[1] in profile.sources and pair[2] in profile.targets else None
    return pair


def _with_damaged(error: LanguageError, damaged: dict[Path, BundleError]) -> LanguageError:
    return LanguageError(" ".join(map(str, [error, *damaged.values()])))


def _direction(profiles: Collection[Profile], source: str | None, target: str | None) -> tuple[str, str]:
    """A language that is left out is filled in when there is only one choice."""
    readable = dict.fromkeys(code for profile in profiles for code in profile.sources)
    writable = dict.fromkeys(code for profile in profiles for code in profile.targets)
    # A model may read a script that it does not write, but must not write another than was asked for.
    source = source and (match_code(source, [*readable, AUTO], any_script=True) or source.lower())
    target = target and (match_code(target, writable) or target.lower())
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
