"""From what a user calls a model to a bundle and a direction."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from sokuyaku.bundle import MANIFEST_NAME, Bundle, Profile
from sokuyaku.errors import BundleError, LanguageError

BUILTIN = Path(__file__).parent / "models" / "builtin"
_PAIR = re.compile(r"([a-z]{2,3})-([a-z]{2,3})", re.IGNORECASE)
_LISTED = 12


def find_model(model: str | os.PathLike[str], source: str | None, target: str | None) -> tuple[Bundle, str, str]:
    """The bundle, and the source and target as its manifest spells them."""
    folder = Path(model).expanduser()
    source, target = source and source.lower(), target and target.lower()
    if model == "builtin":
        folder = BUILTIN
    elif isinstance(model, str) and (pair := _PAIR.fullmatch(model.lower())) and not (folder / MANIFEST_NAME).exists():
        if (source or pair[1], target or pair[2]) != pair.groups():
            raise LanguageError(f"The pair {model} contradicts the languages given with it; give one or the other.")
        folder, source, target = BUILTIN, pair[1], pair[2]
    elif not folder.is_dir():
        raise BundleError(
            f"There is no model {str(model)!r}; give a bundle's folder, a pair such as ja-en, or builtin."
        )
    bundle = Bundle.open(folder.resolve())
    return bundle, *_direction(bundle.manifest.profile, source, target)


def _direction(profile: Profile, source: str | None, target: str | None) -> tuple[str, str]:
    """A language that is left out is filled in when there is only one choice."""
    sources = [source] if source else [code for code in profile.sources if code != target]
    targets = [target] if target else [code for code in profile.targets if [code] != sources]
    offer = f"The model {profile.name} translates from {_listed(profile.sources)} to {_listed(profile.targets)}"
    for side, code, known in ("from", source, profile.sources), ("to", target, profile.targets):
        if code and code not in known:
            raise LanguageError(f"{offer}, not {side} {code!r}; `sokuyaku import` brings in other models.")
    if len(sources) != 1 or len(targets) != 1:
        raise LanguageError(f"{offer}; choose the source and target (--from and --to).")
    if sources == targets:
        raise LanguageError(f"The source and the target are both {sources[0]}; choose two languages.")
    return sources[0], targets[0]


def _listed(codes: Collection[str]) -> str:
    if len(codes) > _LISTED:
        return f"{len(codes)} languages (see its {MANIFEST_NAME})"
    return "/".join(codes)
