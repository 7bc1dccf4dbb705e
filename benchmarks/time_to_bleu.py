"""Time to a modest BLEU beside JoeyNMT, at Transformer-Tiny's size on tokenised Multi30k.

    pip install --no-deps joeynmt==2.3.0 sentencepiece==0.2.0  # in an environment of its own
    pip install importlib_metadata pandas plotly sacremoses subword-nmt tensorboard
    python benchmarks/time_to_bleu.py multi30k/tok

sokuyaku trains for one epoch. JoeyNMT then trains until it has that greedy dev BLEU, or has had `--most-ratio` times as
long. Only the updates are timed. It exits with 1 if the target is missed.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import sentencepiece
from msgspec.structs import replace

from sokuyaku.bench.machine import describe_machine
from sokuyaku_train.corpus import Corpus
from sokuyaku_train.recipe import read_recipe
from sokuyaku_train.resuming import load_state
from sokuyaku_train.run import train

RECIPES = Path(__file__).parents[1] / "recipes"
TARGET_RATIO = 3
# Its Transformer recipe (iwslt14_deen_sp.yaml) would still be warming up, so it also gets one for a short run.
SCHEDULES = {"its own": (0.0002, 4000, 8192), "short": (0.003, 200, 2048)}  # rate, warm-up, batch


def ours(recipe, data, folder):
    train(recipe, RECIPES, data, folder, "cpu")
    state = load_state(folder, recipe, Corpus(recipe.data, data, hold_out=False).digest)
    return state["seconds"], state["validator"]["history"][-1]["bleu"]


def joey_settings(recipe, data, folder, rate, warm_up, batch):
    shape, prefix = recipe.model, str(folder / "pieces")
    texts = [str(data / f"train.{language}") for language in ("en", "de")]
    sentencepiece.SentencePieceTrainer.train(
        input=texts, model_prefix=prefix, vocab_size=recipe.vocabulary.size, model_type="bpe", minloglevel=2
    )
    pieces = [line.split("\t")[0] for line in Path(f"{prefix}.vocab").read_text("utf-8").splitlines()]
    (folder / "vocabulary").write_text("\n".join(pieces), "utf-8")
    side = {"level": "bpe", "voc_file": f"{folder}/vocabulary", "tokenizer_type": "sentencepiece"}
    side |= {"tokenizer_cfg": {"model_file": f"{prefix}.model"}, "max_length": 100}
    stack = {"type": "transformer", "num_heads": shape.heads, "hidden_size": shape.width, "layer_norm": "pre"}
    stack |= {"ff_size": shape.feed_forward, "dropout": shape.dropout}
    stack |= {"embeddings": {"embedding_dim": shape.width, "scale": True}}
    return {
        "name": "baseline",
        "model_dir": f"{folder}/joey-{warm_up}",
        "use_cuda": False,
        "data": {"train": f"{data}/train", "dev": f"{data}/val", "dataset_type": "plain"}
        | {"src": side | {"lang": "en"}, "trg": side | {"lang": "de"}},
        "testing": {"batch_size": 128, "max_output_length": 40, "eval_metrics": ["bleu"]},
        "training": {"scheduling": "warmupinversesquareroot", "learning_rate": rate, "learning_rate_warmup": warm_up}
        | {"learning_rate_min": 0, "batch_size": batch, "batch_type": "token", "normalization": "tokens"}
        | {"label_smoothing": 0.1, "epochs": 100, "early_stopping_metric": "bleu", "print_valid_sents": []}
        | {"logging_freq": 10, "validation_freq": 10 * round(50_000 / batch)},
        "model": {"initializer": "xavier_uniform", "embed_initializer": "xavier_uniform"}
        | {"tied_embeddings": True, "tied_softmax": True}
        | {"encoder": stack | {"num_layers": shape.encoder_layers}}
        | {"decoder": stack | {"num_layers": shape.decoder_layers}},
    }


def joey(settings, folder, wanted_bleu, most_seconds):
    (path := folder / "joey.yaml").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "joeynmt", "train", path, "--skip-test"]
    seconds, last, log = 0.0, time.perf_counter(), []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr:
            log.append(line)
            # These two lines follow updates. The others follow loading, validating or saving.
            if "Batch Loss" in line or "total training loss" in line:
                seconds += time.perf_counter() - last
            last = time.perf_counter()
            if found := re.search(r"Evaluation result.*bleu:\s*([\d.]+)", line):
                print(f"  {seconds:.0f} s: {found[1]}", flush=True)
                if float(found[1]) >= wanted_bleu or seconds >= most_seconds:
                    process.kill()
                    return seconds, float(found[1])
    raise click.ClickException(f"JoeyNMT stopped:\n{''.join(log[-10:])}")


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--most-ratio", type=click.FloatRange(TARGET_RATIO), default=4.0, show_default=True)
def main(data, most_ratio):
    recipe = read_recipe(RECIPES / "multi30k-tiny.toml")
    recipe = replace(
        recipe,
        model=replace(recipe.model, dropout=0.1, embedding_dropout=0.0),
        training=replace(recipe.training, epochs=1, batch_tokens=3000),
    )
    print(describe_machine())
    missed = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds, score = ours(recipe, data, folder / "run")
        print(f"sokuyaku: {score:.1f} BLEU in {seconds:.0f} s", flush=True)
        for label, schedule in SCHEDULES.items():
            settings = joey_settings(recipe, data.resolve(), folder, *schedule)
            theirs, reached = joey(settings, folder, score, most_ratio * seconds)
            print(
                f"JoeyNMT, {label} schedule: {reached:.1f} BLEU in {theirs:.0f} s, {theirs / seconds:.1f} times as long"
            )
            missed |= theirs < TARGET_RATIO * seconds
    sys.exit(missed)


if __name__ == "__main__":
    main()
