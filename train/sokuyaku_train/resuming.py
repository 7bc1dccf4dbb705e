"""The file from which a stopped run goes on."""

import io
import pickle
from pathlib import Path
from typing import Any

import msgspec
import torch

from sokuyaku.errors import TrainingError
from sokuyaku.io.atomic import check_writable, staged
from sokuyaku_train.recipe import Recipe

STATE_NAME = "resume.pt"
STATE_VERSION = 2


def save_state(folder: Path, recipe: Recipe, corpus_digest: str, state: dict[str, Any]) -> None:
    header = {"format_version": STATE_VERSION, "recipe": msgspec.to_builtins(recipe), "corpus": corpus_digest}
    # By way of memory, since torch hides the cause of a failed write.
    torch.save(header | state, content := io.BytesIO())
    with staged(folder / STATE_NAME) as path:
        path.write_bytes(content.getbuffer())


def load_state(folder: Path) -> dict[str, Any] | None:
    path = folder / STATE_NAME
    if not folder.is_file():
        check_writable(path)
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
    # A run goes on with the pairs that it started with, and version 1 compared their lengths in bytes.
    state.setdefault("lengths_in_bytes", state["format_version"] == 1)
    return state


def check_unchanged(folder: Path, state: dict[str, Any], recipe: Recipe, corpus_digest: str) -> None:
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
