"""The built-in model, installed under other languages."""

import json
import shutil

from sokuyaku.catalog import BUILTIN


def install_as(folder, *targets):
    path = shutil.copytree(BUILTIN, folder) / "manifest.json"
    manifest = json.loads(path.read_bytes())
    profile = manifest["profile"]
    profile |= {
        "sources": {"en": profile["sources"]["en"]},
        "targets": dict.fromkeys(targets, profile["targets"]["ja"]),
    }
    path.write_text(json.dumps(manifest))
