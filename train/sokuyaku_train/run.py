"""A training run in a folder, which holds the latest checkpoint and the state to resume from."""

import hashlib
import math
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from tqdm import tqdm

from sokuyaku.atomic import staged
from sokuyaku.bundle import JsonVocabulary, Markers, Profile
from sokuyaku.errors import TrainingError
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_train.augmenting import augment
from sokuyaku_train.corpus import Example, make_batches, make_examples, read_pairs
from sokuyaku_train.learner import Learner
from sokuyaku_train.recipe import Recipe
from sokuyaku_train.vocabulary import END_ID, Subwords

STATE_NAME = "resume.pt"
STATE_VERSION = 1
_TOKENIZER_NAME = "tokenizer.json"


def train(recipe: Recipe, data_folder: Path, folder: Path, device: str = "auto", progress: bool = False) -> None:
    """Train to the recipe's end, going on from the state in `folder` if there is one."""
    run = _Run(recipe, data_folder, folder, _choose_device(device))
    learner, settings = run.learner, recipe.training
    epoch_steps = len(run.batches(0))
    total = epoch_steps * settings.epochs
    with tqdm(total=total, initial=learner.step, unit="step", disable=not progress, mininterval=1) as bar:
        if progress:
            bar.write(run.summary, bar.fp)
        for epoch in range(learner.step // epoch_steps, settings.epochs):
            for batch in run.batches(epoch)[learner.step % epoch_steps :]:
                loss = learner.update(batch, total)
                if not math.isfinite(loss):
                    raise TrainingError(f"The loss became {loss} at step {learner.step}; lower `learning_rate`.")
                bar.set_postfix(epoch=epoch + 1, loss=f"{loss:.3f}", refresh=False)
                bar.update()
                if learner.step % settings.checkpoint_steps == 0:
                    run.save()
            if progress and run.dev:
                bar.write(f"Epoch {epoch + 1}: dev loss {learner.mean_loss(run.dev):.3f}", bar.fp)
    run.save()


def _choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("This torch finds no CUDA device; install a CUDA build of it, or use --device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class _Run:
    def __init__(self, recipe: Recipe, data_folder: Path, folder: Path, device: torch.device) -> None:
        self.recipe, self.folder, data = recipe, folder, recipe.data
        pairs = read_pairs(data_folder, data.train)
        dev_pairs = read_pairs(data_folder, data.dev) if data.dev else None
        self.corpus_digest = hashlib.sha256(msgspec.json.encode(pairs)).hexdigest()
        state = self._saved_state()
        if state:
            self.subwords = Subwords.from_json(state["tokenizer"])
        else:
            texts = [text for pair in pairs for text in pair]
            self.subwords = Subwords.learn(texts, recipe.vocabulary.size, [data.source, data.target])
        pairs = augment(pairs, data, recipe.training.seed)
        self.examples = make_examples(pairs, data, self.subwords)
        if not self.examples:
            raise TrainingError(f"Every pair has a side that is empty or over `max_tokens` ({data.max_tokens}).")
        dev = make_examples(dev_pairs, data, self.subwords) if dev_pairs else []
        self.dev = make_batches(dev, recipe.training.batch_tokens, [0]) if dev else []
        self.learner = Learner(recipe, self.subwords.size, device)
        if state:
            self.learner.restore(state["learner"])
        left_out = len(pairs) * (1 + data.both_directions) - len(self.examples)
        self.summary = (
            f"{len(self.examples):,} examples ({left_out:,} left out: empty or over {data.max_tokens} tokens), "
            f"{self.subwords.size:,} subwords, {sum(p.numel() for p in self.learner.model.parameters()):,} "
            f"parameters, {str(self.learner.dtype).removeprefix('torch.')} on {device}"
        )

    def batches(self, epoch: int) -> Sequence[Sequence[Example]]:
        return make_batches(self.examples, self.recipe.training.batch_tokens, [self.recipe.training.seed, epoch])

    def save(self) -> None:
        state = {
            "format_version": STATE_VERSION,
            "recipe": msgspec.to_builtins(self.recipe),
            "corpus": self.corpus_digest,
            "tokenizer": self.subwords.to_json(),
            "learner": self.learner.state(),
        }
        with staged(self.folder / STATE_NAME) as path, path.open("wb") as stream:
            torch.save(state, stream)
        vocabulary = {_TOKENIZER_NAME: self.subwords.to_json().encode()}
        Checkpoint(self.recipe.model.describe(), self._profile(), self.learner.weights(), vocabulary).save(self.folder)

    def _saved_state(self) -> dict[str, Any] | None:
        path = self.folder / STATE_NAME
        if not path.exists():
            if self.folder.is_file() or any(self.folder.glob("[!.]*")):
                raise TrainingError(f"{self.folder} is in use and is not a run to resume; choose another folder.")
            return None
        try:
            state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as cause:
            raise TrainingError(f"{path} is damaged; restore it, or train into another folder.") from cause
        if state["format_version"] > STATE_VERSION:
            raise TrainingError(f"{path} was written by a newer sokuyaku; upgrade this one.")
        saved = msgspec.convert(state["recipe"], Recipe)
        changed = [f"[{key}]" for key in ("data", "vocabulary", "model", "training")
                   if getattr(saved, key) != getattr(self.recipe, key)]  # fmt: skip
        if state["corpus"] != self.corpus_digest:
            changed.append("corpus")
        if changed:
            raise TrainingError(
                f"{self.folder} was started with a different {' and '.join(changed)}; "
                "undo the change to resume it, or choose another folder."
            )
        return state

    def _profile(self) -> Profile:
        recipe, data = self.recipe, self.recipe.data
        directions = [(data.source, data.target), (data.target, data.source)][: 1 + data.both_directions]
        return Profile(
            name=recipe.name,
            origin=f"sokuyaku train, {self.learner.step:,} steps",
            licence=recipe.licence,
            credit=recipe.credit,
            vocabulary=JsonVocabulary(file=_TOKENIZER_NAME),
            end_id=END_ID,
            unknown_id=None,
            sources={source: Markers(after=(END_ID,)) for source, _ in directions},
            targets={target: Markers(start=(self.subwords.start_id(target),)) for _, target in directions},
            # Past the lengths that it has often seen, a model drops clauses.
            max_source_tokens=max(8, int(np.quantile([len(example.source) for example in self.examples], 0.999))),
            beam=recipe.decoding.beam,
            length_penalty=recipe.decoding.length_penalty,
        )
