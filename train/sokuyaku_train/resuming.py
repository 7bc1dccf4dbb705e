"""The file from which a stopped run goes on."""

import pickle
from pathlib import Path
from typing import Any

import msgspec
import torch

from sokuyaku.atomic import staged
from sokuyaku.errors import TrainingError
from sokuyaku_train.recipe import Recipe

STATE_NAME = "resume.pt"
STATE_VERSION = 1


def save_state(folder: Path, recipe: Recipe, corpus_digest: str, state: dict[str, Any]) -> None:
    header = {"format_version": STATE_VERSION, "recipe": msgspec.to_builtins(recipe), "corpus": corpus_digest}
    with staged(folder / STATE_NAME) as path, path.open("wb") as stream:
        torch.save(header | state, stream)


def load_state(folder: Path, recipe: Recipe, corpus_digest: str) -> dict[str, Any] | None:
    path = folder / STATE_NAME
    if not path.exists():
        if folder.is_file() or any(folder.glob("[!.]*")):
            raise TrainingError(f"{folder} is in use and is not a run to resume; choose another folder.")
        return None
    try:
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as cause:
        raise TrainingError(f"{path} is damaged; restore it, or train into another folder.") from cause
    if state["format_version"] > STATE_VERSION:
        raise TrainingError(f"{path} was written by a newer sokuyaku; upgrade this one.")
    saved = msgspec.convert(state["recipe"], Recipe)
    sections = "data", "vocabulary", "model", "training"
    changed = [f"[{key}]" for key in sections if getattr(saved, key) != getattr(recipe, key)]
    if state["corpus"] != corpus_digest:
        changed.append("corpus")
    if changed:
        raise TrainingError(
            f"{folder} was started with a different {' and '.join(changed)}; "
            "undo the change to resume it, or choose another folder."
        )
    return state
