"""From a checkpoint to a bundle, and back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from sokuyaku import Translator
from sokuyaku.bundle import (
    MANIFEST_NAME,
    Bundle,
    KnownTranslation,
    Manifest,
    Precision,
    Profile,
)
from sokuyaku.catalog import listed
from sokuyaku.errors import BundleError, CheckpointError, InputError, OutputError
from sokuyaku.io.atomic import check_writable, staged
from sokuyaku_export.architecture import Network
from sokuyaku_export.checkpoint import DESCRIPTION_NAME, Checkpoint, read_vocabulary
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.proving.agreement import compare, is_faithful, read
from sokuyaku_export.proving.habits import measure_habits, measure_margin
from sokuyaku_export.proving.trial import Exercise, Trial, choose_exercises, directions, hold_out
from sokuyaku_export.quantization import Tuned, tune
from sokuyaku_export.quantization.source_text import written_in
from sokuyaku_export.samples import sample_sentences
from sokuyaku_export.weights_file import lazy_weights, read_weights, turn_in_place
from sokuyaku_export.writing import amended, write_bundle

_KNOWN_DIRECTIONS = 3


def export_bundle(
    checkpoint: Checkpoint,
    destination: Path,
    precision: Precision = "int8",
    check: Callable[[Path], None] | None = None,
    sample: Sequence[str] = (),
) -> Manifest:
    """Write a bundle. It takes its name, replacing an older one, only after it has decoded and passed `check`.

    `sample` has sentences in its source languages, on which to tune int8. If the bundle strays from the model's
    own fp32, it gives up speed until it does not, so its precision may be another.
    """
    check_destination(destination)
    if sample and not any(written_in(sample, source) for source in checkpoint.profile.sources):
        raise InputError(f"No line of the sample is in the script of {listed(checkpoint.profile.sources)}.")
    for name in checkpoint.weights:
        if not np.isfinite(checkpoint.weights[name]).all():
            raise CheckpointError(f"The weight {name} holds NaN or infinity, so the checkpoint is damaged.")
    size, (sample, held_out) = len(checkpoint.weights["embedding.weight"]), hold_out(sample)
    with staged(destination) as folder, TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        folder.mkdir()
        try:
            # Unless the caller keeps them, the weights are in memory once, and only until they are written.
            checkpoint = replace(checkpoint, weights=(weights := dict(checkpoint.weights)))
            turn_in_place(weights)
            exact = write_bundle(checkpoint, Path(scratch), "fp32", Scales())
            weights.clear()
            checkpoint = replace(checkpoint, weights=lazy_weights(exact.folder / exact.manifest.weights))
            exercises = choose_exercises(exact, size, held_out)
            bundle = _write_proven(checkpoint, exact, folder, precision, exercises, sample)
            bundle = _with_habits(bundle, exercises)
            bundle = amended(bundle, known_translations=_decode_samples(folder, checkpoint.profile))
        except BundleError as cause:
            reason = str(cause).replace(f"{folder}", destination.name).replace(scratch, destination.name)
            raise CheckpointError(f"The checkpoint's files do not fit together: {reason}") from cause
        if check:
            check(folder)
    return bundle.manifest


def check_destination(destination: Path) -> None:
    """Refuse to replace anything but an empty folder or a bundle with nothing else in it."""
    check_writable(destination)
    if not destination.exists():
        return
    if destination.is_dir():
        present = {path.name for path in destination.iterdir()}
        try:
            if not present or present == {MANIFEST_NAME, *Bundle.open(destination).manifest.files}:
                return
        except BundleError:
            pass
    raise OutputError(f"{destination} exists and is not simply a bundle, so it is left alone; choose another name.")


def load_checkpoint(folder: Path) -> Checkpoint:
    """Read a training run's latest checkpoint, or turn a bundle back into one."""
    if (folder / DESCRIPTION_NAME).is_file():
        return Checkpoint.load(folder)
    if not (folder / MANIFEST_NAME).is_file():
        raise CheckpointError(
            f"{folder} is neither a training run with a checkpoint nor a bundle; "
            "for a transformers checkpoint, use `sokuyaku import`."
        )
    manifest = Bundle.open(folder).manifest
    try:
        architecture = msgspec.convert(manifest.architecture, Network)
    except msgspec.ValidationError as cause:
        raise CheckpointError(f"{folder} has an architecture that this sokuyaku does not know: {cause}.") from cause
    profile = manifest.profile
    return Checkpoint(architecture, profile, read_weights(folder / manifest.weights), read_vocabulary(folder, profile))


def _write_proven(
    checkpoint: Checkpoint,
    exact: Bundle,
    folder: Path,
    precision: Precision,
    exercises: Sequence[Exercise],
    sample: Sequence[str],
) -> Bundle:
    """The fastest bundle that does not stray from `exact`, which is itself the last resort."""
    agreement = None
    if precision != "fp32":
        expected, ways = read(exact, exercises), [Tuned(checkpoint, Scales(), {})]
        if precision == "int8":
            ways = tune(checkpoint, partial(write_bundle, folder=folder, precision=precision, scales=None), sample)
        for way in ways:
            bundle = write_bundle(way.checkpoint, folder, precision, way.scales)
            found = read(bundle, exercises, expected)
            agreement = msgspec.structs.replace(compare(exercises, expected, found), given_up=way.given_up)
            if is_faithful(agreement):
                return amended(bundle, agreement=agreement, scores=way.scores)
        given_up = *ways[-1].given_up, precision
        agreement = msgspec.structs.replace(compare(exercises, expected, expected), given_up=given_up)
    for name in exact.manifest.files:
        (exact.folder / name).replace(folder / name)
    return amended(Bundle(folder, exact.manifest), agreement=agreement)


def _with_habits(bundle: Bundle, exercises: Sequence[Exercise]) -> Bundle:
    trial = Trial(bundle)
    if not (exercises := trial.finishing(exercises)):
        return bundle
    # Other precisions have no margin, so that they search exactly as transformers does.
    margin = measure_margin(trial, exercises) if bundle.manifest.precision == "int8" else None
    return amended(bundle, habits=measure_habits(trial, exercises), beam_margin=margin)


def _decode_samples(folder: Path, profile: Profile) -> tuple[KnownTranslation, ...]:
    known = []
    for source, target in islice(directions(profile), _KNOWN_DIRECTIONS):
        text = (sample_sentences(source) or sample_sentences("en"))[0]
        with Translator(folder, source=source, target=target, threads=1) as translator:
            result = translator.translate(text, beam=1, raw=True)
        if not math.isfinite(result.score):
            raise CheckpointError(f"Decoding {text!r} gave the score {result.score}, so the checkpoint is damaged.")
        known.append(KnownTranslation(source=source, target=target, text=text, translation=result.text))
    return tuple(known)
