"""A training run in a folder, which holds its best checkpoint and the state to resume from."""

import errno
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from tqdm import tqdm

from sokuyaku.bundle import Profile
from sokuyaku.documents.pairs import Pair
from sokuyaku.errors import TrainingError
from sokuyaku.languages.scripts import text_length
from sokuyaku_export.architecture import Network
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_train.augmenting import augment
from sokuyaku_train.calibrating import calibrate
from sokuyaku_train.corpus import Corpus
from sokuyaku_train.curve import save_curve
from sokuyaku_train.distributed import ProcessGroup, process_group
from sokuyaku_train.encoding import Encoder, taught
from sokuyaku_train.examples import Example, Examples, make_batches
from sokuyaku_train.growing import with_more_subwords
from sokuyaku_train.initialization import beside, fresh_start, trained_start, with_formalities
from sokuyaku_train.learner import Learner
from sokuyaku_train.recipe import Recipe, file_groups
from sokuyaku_train.resuming import check_unchanged, load_state, save_state
from sokuyaku_train.validating import Validator

CURVE_NAME = "curve.png"
_OWN_PAIRS = 1000
_TUNED = ", then fine-tuned"


def train(
    recipe: Recipe, recipe_folder: Path, data_folder: Path, folder: Path, device: str = "auto", progress: bool = False
) -> bool:
    """Train to the recipe's end, from the state in `folder`. Under torchrun, it is true in the first process alone."""
    with process_group(device) as processes:
        if processes.rank:
            learner = Learner(recipe, *processes.share((None, None)), processes)  # type: ignore[arg-type]
            while work := processes.share(None):
                learner.update(*work)
            return False
        with tqdm(unit="step", disable=not progress, mininterval=1, delay=1) as bar:
            say = (lambda line: bar.write(line, bar.fp)) if progress else lambda _: None
            try:
                _Run(recipe, recipe_folder, data_folder, folder, processes, say).train(bar)
            except (OSError, sqlite3.OperationalError) as cause:
                if isinstance(cause, OSError) and cause.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                    raise
                raise TrainingError(
                    f"The run's temporary files cannot be written ({cause}); make room in {tempfile.gettempdir()}, "
                    "or name another folder in TMPDIR."
                ) from cause
        return True


class _Run:
    def __init__(
        self,
        recipe: Recipe,
        recipe_folder: Path,
        data_folder: Path,
        folder: Path,
        processes: ProcessGroup,
        say: Callable[[str], None],
    ) -> None:
        self.recipe, self.folder, self.processes, self.say = recipe, folder, processes, say
        self.teacher = recipe.data.teacher and beside(recipe_folder, recipe.data.teacher)
        state = load_state(folder)
        self.lengths_in_bytes = bool(state and state["lengths_in_bytes"])
        length = (lambda text: len(text.encode())) if self.lengths_in_bytes else text_length
        self.corpus = corpus = Corpus(recipe.data, data_folder, bool(recipe.model.start), length)
        if state:
            check_unchanged(folder, state, recipe, corpus.digest)
        self.calibration = [
            list(filter(all, corpus.read_group(names))) for names in file_groups(recipe.decoding.calibrate)
        ]
        windows = map(self._by_direction, corpus.windows())
        first = next(windows)
        if state:
            self.start = _saved_start(state)
        elif recipe.model.start:
            self.start = trained_start(recipe, beside(recipe_folder, recipe.model.start))
            if added := recipe.vocabulary.added:
                self.start = with_more_subwords(self.start, list(chain.from_iterable(first[0])), added)
        else:
            self.start = fresh_start(recipe, recipe_folder, first[0])
        if recipe.data.formality and not state:
            self.start = with_formalities(self.start)
        self.encoder = Encoder(self.start.profile, self.start.vocabulary, recipe.data.max_tokens)
        self.examples = Examples(map(self._encoded, _after(first, windows)), recipe.training.batch_tokens)
        if not self.examples.epoch_steps:
            raise TrainingError(f"Every pair has a side that is over `max_tokens` ({recipe.data.max_tokens}).")
        corpus.dropped["examples over max_tokens"] = self.encoder.over_long
        dev = self._encoded([corpus.dev, [pair[::-1] for pair in corpus.dev]])
        self.dev = make_batches(dev, recipe.training.batch_tokens, [0]) if dev else []
        self.learner = Learner(recipe, *processes.share((self.start, state and state["learner"])), processes)
        self.validator, self.seconds = Validator(recipe, corpus.dev), state["seconds"] if state else 0.0
        if state:
            self.validator.restore(state["validator"])
        say(f"{corpus.report()}. {self.learner.summary}.")
        if not self.dev:
            say("The run will not be scored. To see how good it is, name some other pairs as `dev` in [data].")

    def train(self, bar: "tqdm[Any]") -> None:
        learner, settings = self.learner, self.recipe.training
        total = self.examples.epoch_steps * settings.epochs
        bar.reset(total)
        bar.n = bar.last_print_n = learner.step
        if self.recipe.model.start and not learner.step:
            self._validate()
        for batch in islice(self.examples.batches(settings.seed, learner.step), total - learner.step):
            done = max(learner.step / total, self.seconds / 60 / settings.minutes if settings.minutes else 0)
            if done >= 1 or self.validator.has_stalled:
                break
            began = time.perf_counter()
            loss = learner.update(*self.processes.share((batch, done)))
            self.seconds += time.perf_counter() - began
            if settings.minutes:  # the bar ends where the time will
                bar.total = min(total, max(learner.step, round(learner.step * 60 * settings.minutes / self.seconds)))
            bar.set_postfix(
                epoch=(learner.step - 1) // self.examples.epoch_steps + 1, loss=f"{loss:.3f}", refresh=False
            )
            bar.update()
            if learner.step % (settings.validation_steps or self.examples.epoch_steps) == 0:
                self._validate()
            if learner.step % settings.checkpoint_steps == 0:
                self._save()
        self.processes.share(None)
        self._validate()
        kept = self._save()
        self._calibrate(kept)
        if history := self.validator.history:
            before = f"{history[0]['bleu']:.2f} before, " if self.recipe.model.start else ""
            best = max(reversed(history), key=lambda entry: entry["bleu"])
            self.say(f"Dev BLEU: {before}{best['bleu']:.2f} at step {best['step']:,}, which the run keeps.")

    def _calibrate(self, kept: Checkpoint) -> None:
        """On the recipe's corpora for it; or else as the starting model was; or else on the run's own pairs."""
        if kept.profile.confidence and not self.calibration:
            return
        corpora = self.calibration or [self.corpus.dev[:_OWN_PAIRS] or self._trained_pairs()]
        confidence = calibrate(kept, corpora, self.recipe.data.directions, self.examples.source_tokens)
        replace(kept, profile=msgspec.structs.replace(kept.profile, confidence=confidence)).save(self.folder)

    def _trained_pairs(self) -> list[Pair]:
        pairs, data = next(self.corpus.windows())[:_OWN_PAIRS], self.recipe.data
        if all(map(all, pairs)) or not self.teacher:
            return pairs
        return taught(self.teacher, [source for source, _ in pairs], data.directions[0])

    def _by_direction(self, pairs: list[Pair]) -> list[list[Pair]]:
        data = self.recipe.data
        sides = [pairs, [pair[::-1] for pair in pairs]][: len(data.directions)]
        if self.teacher:
            sides = [
                taught(self.teacher, [source for source, _ in side if source], languages)
                for side, languages in zip(sides, data.directions, strict=True)
            ]
        return augment(sides, data, self.recipe.training.seed, mirrored=not self.teacher)

    def _encoded(self, sides: list[list[Pair]]) -> list[Example]:
        directions = zip(sides, self.recipe.data.directions, strict=False)
        return [example for pairs, languages in directions for example in self.encoder.examples(pairs, languages)]

    def _validate(self) -> None:
        step, history = self.learner.step, self.validator.history
        if self.dev and not (history and history[-1]["step"] == step):
            loss = self.learner.mean_loss(self.dev)
            score = self.validator.validate(self._checkpoint(), step=step, minutes=self.seconds / 60, loss=loss)
            self.say(f"Step {step:,}: dev loss {loss:.3f}, BLEU {score:.2f}")

    def _save(self) -> Checkpoint:
        latest = self._checkpoint()
        start = msgspec.to_builtins([self.start.architecture, self.start.profile]), self.start.vocabulary
        state: dict[str, Any] = {"start": start, "learner": self.learner.state(), "validator": self.validator.state()}
        state |= {"seconds": self.seconds, "lengths_in_bytes": self.lengths_in_bytes}
        save_state(self.folder, self.recipe, self.corpus.digest, state)
        kept = replace(latest, weights=self.validator.best or latest.weights)
        kept.save(self.folder)
        if self.validator.history:
            save_curve(self.validator.history, self.folder / CURVE_NAME)
        return kept

    def _checkpoint(self) -> Checkpoint:
        recipe, old, lengths = self.recipe, self.start.profile, self.examples.source_lengths
        # Past the lengths that it has often seen, a model drops clauses.
        common = np.quantile(list(lengths), 0.999, method="inverted_cdf", weights=list(lengths.values()))
        profile = msgspec.structs.replace(
            old,
            name=recipe.name,
            origin=old.origin.removesuffix(_TUNED) + _TUNED if old.origin else "sokuyaku train",
            licence=recipe.licence or old.licence,
            credit=f"{old.credit} {recipe.credit}".strip(),
            max_source_tokens=max(old.max_source_tokens, int(common)),
            beam=recipe.decoding.beam,
            length_penalty=recipe.decoding.length_penalty,
        )
        return replace(self.start, profile=profile, weights=self.learner.weights())


def _saved_start(state: dict[str, Any]) -> Checkpoint:
    description, vocabulary = state["start"]
    network, profile = msgspec.convert(description, tuple[Network, Profile])
    weights = {name: tensor.numpy() for name, tensor in state["learner"]["weights"].items()}
    return Checkpoint(network, profile, weights, vocabulary)


def _after(first: list[list[Pair]], rest: Iterator[list[list[Pair]]]) -> Iterator[list[list[Pair]]]:
    yield first
    first.clear()  # so that one window is held at a time
    yield from rest
