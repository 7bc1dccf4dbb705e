"""From a checkpoint to a bundle, and back."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from sokuyaku import Translator
from sokuyaku.bundle import (
    FORMAT_VERSION,
    MANIFEST_NAME,
    Bundle,
    KnownTranslation,
    Manifest,
    Precision,
    Profile,
    StoredFile,
    write_record,
)
from sokuyaku.catalog import listed
from sokuyaku.errors import BundleError, CheckpointError, InputError, OutputError
from sokuyaku.io.atomic import check_writable, staged
from sokuyaku_export.architecture import Network
from sokuyaku_export.checkpoint import DESCRIPTION_NAME, WEIGHTS_NAME, Checkpoint, read_vocabulary
from sokuyaku_export.graphs import build_graphs
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.quantization import Tuned, tune
from sokuyaku_export.quantization.source_text import written_in
from sokuyaku_export.weights_file import read_weights, write_weights

_SAMPLES = {
    "en": "The weather is nice today.",
    "ja": "今日は天気が良いです。",
    "de": "Das Wetter ist heute schön.",
    "es": "Hoy hace buen tiempo.",
    "fr": "Il fait beau aujourd'hui.",
}
_KNOWN_DIRECTIONS = 3
# Other precisions have none, so that they search exactly as transformers does.
_BEAM_MARGIN = 2.0


def export_bundle(
    checkpoint: Checkpoint,
    destination: Path,
    precision: Precision = "int8",
    check: Callable[[Path], None] | None = None,
    sample: Sequence[str] = (),
) -> Manifest:
    """Write a bundle. It takes its name, replacing an older one, only after it has decoded and passed `check`.

    `sample` has sentences in its source languages, on which to tune int8.
    """
    check_destination(destination)
    if sample and not any(written_in(sample, source) for source in checkpoint.profile.sources):
        raise InputError(f"No line of the sample is in the script of {listed(checkpoint.profile.sources)}.")
    for name, tensor in checkpoint.weights.items():
        if not np.isfinite(tensor).all():
            raise CheckpointError(f"The weight {name} holds NaN or infinity, so the checkpoint is damaged.")
    with staged(destination) as folder:
        folder.mkdir()
        try:
            tuned = Tuned(checkpoint, Scales(), {})
            if precision == "int8":
                tuned = tune(
                    checkpoint, lambda watched: Bundle(folder, _write_files(watched, folder, precision, None)), sample
                )
            manifest = _write_files(tuned.checkpoint, folder, precision, tuned.scales)
            known = _decode_samples(folder, checkpoint.profile)
        except BundleError as cause:
            reason = str(cause).replace(f"{folder}", destination.name)
            raise CheckpointError(f"The checkpoint's files do not fit together: {reason}") from cause
        manifest = msgspec.structs.replace(manifest, known_translations=known, scores=tuned.scores)
        write_record(folder / MANIFEST_NAME, manifest)
        if check:
            check(folder)
    return manifest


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


def _write_files(checkpoint: Checkpoint, folder: Path, precision: Precision, scales: Scales | None) -> Manifest:
    tensors = write_weights(folder / WEIGHTS_NAME, checkpoint.weights, precision)
    built = build_graphs(checkpoint.architecture, tensors, scales)
    for name, content in (checkpoint.vocabulary | built.files).items():
        (folder / name).write_bytes(content)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        profile=checkpoint.profile,
        architecture=msgspec.to_builtins(checkpoint.architecture),
        precision=precision,
        weights=WEIGHTS_NAME,
        **built.entries,
        beam_margin=_BEAM_MARGIN if precision == "int8" else None,
        files={path.name: StoredFile.measure(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST_NAME},
    )
    write_record(folder / MANIFEST_NAME, manifest)
    return manifest


def _decode_samples(folder: Path, profile: Profile) -> tuple[KnownTranslation, ...]:
    def samples_first(languages: Mapping[str, object]) -> list[str]:
        return [
            *(code for code in _SAMPLES if code in languages),
            *(code for code in languages if code not in _SAMPLES),
        ]

    directions = (
        (source, target)
        for source in samples_first(profile.sources)
        for target in samples_first(profile.targets)
        if source != target
    )
    known = []
    for source, target in islice(directions, _KNOWN_DIRECTIONS):
        text = _SAMPLES.get(source, _SAMPLES["en"])
        with Translator(folder, source=source, target=target, threads=1) as translator:
            result = translator.translate(text, beam=1, raw=True)
        if not math.isfinite(result.score):
            raise CheckpointError(f"Decoding {text!r} gave the score {result.score}, so the checkpoint is damaged.")
        known.append(KnownTranslation(source=source, target=target, text=text, translation=result.text))
    if not known:
        raise CheckpointError("The source and target languages are the same; name two with --from and --to.")
    return tuple(known)
