"""What the speed costs: int8 beside fp32, fp32 beside CTranslate2, and each shortcut beside its absence.

    python benchmarks/quality.py t5-small --source newstest2014.en --reference newstest2014.de

It exits with 1 if a target is missed.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import click

import engines
import models
from compare import spread
from sokuyaku import Translator
from sokuyaku.bundle import Bundle
from sokuyaku.engine.search import Search, search
from sokuyaku.engine.stepper import load_stepper
from sokuyaku.io.files import read_aligned
from sokuyaku.scoring import bleu
from sokuyaku_export import quantization

MOST_BLEU_LOSS = 0.3
LEAST_SAME = 0.99
SAMPLE = 300


def share_same(texts, others):
    return sum(text == other for text, other in zip(texts, others, strict=True)) / len(texts)


def without_margin(model, folder):
    copy = shutil.copytree(model["int8"], folder / "no-margin")
    manifest = json.loads((copy / "manifest.json").read_bytes())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"beam_margin": None}))
    return model | {"int8": str(copy)}


def screen_changes(model, unscreened, lines):
    """Along the unscreened model's greedy output: tokens, those that the screen changes, and those that it loses."""
    translator = Translator(model["int8"], source=model["source"], target=model["target"])
    direction, tokenizer = translator.pipeline.direction, translator.pipeline.tokenizer
    how = Search(direction.start, translator.manifest.profile.end_id, 1, 1.0)
    screened, whole = (load_stepper(Bundle.open(Path(entry["int8"])), 1) for entry in (model, unscreened))
    tokens = changed = lost = 0
    for line in lines:
        source = direction.wrap(tokenizer.encode(line))
        ((best,),) = search(whole, [source], [200], how)
        decoding = screened.start([source], 1, 8)
        for read, chosen in zip((*how.start, *best.tokens), (*best.tokens, how.end_id), strict=True):
            ((_, ids),) = decoding.step([read])
            tokens, changed, lost = tokens + 1, changed + (ids[0] != chosen), lost + (chosen not in ids)
    return tokens, changed, lost


def checks(name, folder, lines, references):
    """Lines of the report, each with whether it meets its target."""
    model, sample = models.prepare(name, folder, ("int8", "fp32")), spread(lines, SAMPLE)

    def texts(lines, beam, engine="sokuyaku", bulk=True, model=model, **settings):
        return engines.run(engine, model, lines, beam, bulk, **settings)["texts"]

    def score(translations):
        return bleu(translations, references, model["target"]).score

    same = share_same(texts(sample, 1, precision="fp32", raw=True), texts(sample, 1, "ctranslate2", precision="fp32"))
    yield f"fp32, greedy, raw: {same:.1%} of {len(sample)} lines equal CTranslate2's", same >= LEAST_SAME
    for beam in 1, 4:
        rounded = texts(lines, beam)
        int8, fp32 = score(rounded), score(texts(lines, beam, precision="fp32"))
        peer = score(texts(lines, beam, "ctranslate2", workers=2, threads=1, batch=32))
        figures = f"int8 {int8:.2f}, fp32 {fp32:.2f}, CTranslate2 int8 {peer:.2f}"
        yield f"beam {beam}: BLEU on {len(lines)} lines: {figures}", fp32 - int8 <= MOST_BLEU_LOSS
        same = share_same(texts(sample, beam, bulk=False), spread(rounded, SAMPLE))
        yield f"beam {beam}: {same:.1%} of {len(sample)} lines are the same alone as in bulk", same >= LEAST_SAME
    unpruned = texts(lines, 4, model=without_margin(model, folder))
    yield (
        f"beam 4 without pruning: BLEU {score(unpruned):.2f}; {share_same(unpruned, rounded):.1%} of lines the same",
        True,
    )
    if "screen_miss_rate" in Bundle.open(Path(model["int8"])).manifest.scores:
        with mock.patch.object(quantization, "fit_screen", return_value=None):
            unscreened = models.prepare(name, folder / "unscreened")
        tokens, changed, lost = screen_changes(model, unscreened, sample)
        yield f"of {tokens} tokens the screen changes {changed}, and drops {lost} of those from its best 8", True


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(models.NAMES[:2]))
@click.option("--source", required=True, type=Path)
@click.option("--reference", required=True, type=Path)
def main(name, source, reference):
    lines, references = zip(*read_aligned(source, reference), strict=True)
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for line, met in checks(name, Path(folder), lines, references):
            print(line if met else f"Missed: {line}", flush=True)
            missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main()
