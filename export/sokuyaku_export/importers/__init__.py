"""Reads checkpoints in transformers' layouts and Firefox's, from a folder or the Hugging Face hub."""

from collections.abc import Callable

from sokuyaku.errors import CheckpointError
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.importers.bart_like import import_m2m100, import_marian
from sokuyaku_export.importers.firefox import import_firefox, is_firefox_model
from sokuyaku_export.importers.languages import Languages
from sokuyaku_export.importers.repository import Repository
from sokuyaku_export.importers.t5 import import_t5

_FAMILIES: dict[str, Callable[[Repository, Languages], Checkpoint]] = {
    "m2m_100": import_m2m100,
    "marian": import_marian,
    "t5": import_t5,
}


def import_checkpoint(
    location: str, source: str | None = None, target: str | None = None, prompt: str = "", revision: str | None = None
) -> Checkpoint:
    """`source`, `target` and `prompt` are for a checkpoint that does not name its own languages."""
    repository, languages = Repository(location, revision), Languages(source, target, prompt)
    if is_firefox_model(repository):
        return import_firefox(repository, languages)
    family = repository.settings("config.json", required=True).get("model_type")
    if not isinstance(family, str) or family not in _FAMILIES:
        raise CheckpointError(
            f"{location} has the architecture {family!r}, which cannot be imported; "
            f"the known ones are {', '.join(_FAMILIES)}."
        )
    return _FAMILIES[family](repository, languages)
