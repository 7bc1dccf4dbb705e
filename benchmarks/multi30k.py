"""Trains recipes/multi30k-tiny.toml, or resumes it, and scores its int8 bundle as Wu et al. (2021) score theirs.

    python benchmarks/multi30k.py multi30k/tok run

The length penalty is chosen on the dev set. It exits with 1 under their 41.02 BLEU.
"""

import sys
import tempfile
from pathlib import Path

import click
from sacrebleu.metrics.bleu import BLEU

from sokuyaku import Translator
from sokuyaku.io.files import read_aligned
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_train.recipe import read_recipe
from sokuyaku_train.run import train

RECIPE = Path(__file__).parents[1] / "recipes" / "multi30k-tiny.toml"
PUBLISHED = 41.02
PENALTIES = 1.0, 1.5, 2.0


def score(translator, stem, length_penalty):
    sources, references = zip(*read_aligned(Path(f"{stem}.en"), Path(f"{stem}.de")), strict=True)
    results = translator.translate_batch(sources, raw=True, length_penalty=length_penalty)
    found = BLEU(tokenize="none", force=True).corpus_score([result.text for result in results], [references])
    print(f"{stem.name}, length penalty {length_penalty}: {found}", flush=True)
    return found.score


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("run", type=Path)
def main(data, run):
    train(read_recipe(RECIPE), RECIPE.parent, data, run, progress=True)
    with tempfile.TemporaryDirectory() as folder:
        export_bundle(load_checkpoint(run), Path(folder, "bundle"))
        with Translator(Path(folder, "bundle")) as translator:
            penalty = max(PENALTIES, key=lambda penalty: score(translator, data / "val", penalty))
            sys.exit(score(translator, data / "test_2016_flickr", penalty) < PUBLISHED)


if __name__ == "__main__":
    main()
