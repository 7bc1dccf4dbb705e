"""Writes a bundle's files."""

from pathlib import Path

import msgspec

from sokuyaku.bundle import FORMAT_VERSION, MANIFEST_NAME, Bundle, Manifest, Precision, StoredFile, write_record
from sokuyaku_export.checkpoint import WEIGHTS_NAME, Checkpoint
from sokuyaku_export.graphs import build_graphs
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.weights_file import write_weights


def write_bundle(checkpoint: Checkpoint, folder: Path, precision: Precision, scales: Scales | None) -> Bundle:
    """Without `scales`, its graphs are for calibration."""
    tensors = write_weights(folder / WEIGHTS_NAME, checkpoint.weights, precision)
    built = build_graphs(checkpoint.architecture, tensors, scales)
    for name, content in (files := checkpoint.vocabulary | built.files).items():
        (folder / name).write_bytes(content)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        profile=checkpoint.profile,
        architecture=msgspec.to_builtins(checkpoint.architecture),
        precision=precision,
        weights=WEIGHTS_NAME,
        **built.entries,
        beam_margin=None,
        files={name: StoredFile.measure(folder / name) for name in sorted([*files, WEIGHTS_NAME])},
    )
    write_record(folder / MANIFEST_NAME, manifest)
    return Bundle(folder, manifest)


def amended(bundle: Bundle, **fields: object) -> Bundle:
    manifest = msgspec.structs.replace(bundle.manifest, **fields)
    write_record(bundle.folder / MANIFEST_NAME, manifest)
    return Bundle(bundle.folder, manifest)
