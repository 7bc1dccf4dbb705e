"""Trains the recipes in recipes/small-parallel for equal time, and scores them by the source's length.

    python benchmarks/architectures.py small_parallel_enja runs --plot benchmarks/architectures.png

A run that is already in RUNS is resumed, or only scored.
"""

from pathlib import Path

import click
from msgspec.structs import replace
from sacrebleu.metrics.bleu import BLEU

from sokuyaku import Translator
from sokuyaku.bench.tables import format_table
from sokuyaku.plotting import drawing
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_train.corpus import Corpus
from sokuyaku_train.recipe import read_recipe
from sokuyaku_train.resuming import load_state
from sokuyaku_train.run import train
from sokuyaku_train.word2vec import Settings, train_vectors

RECIPES = Path(__file__).parents[1] / "recipes" / "small-parallel"
MODELS = "plain", "bahdanau", "luong", "luong+word2vec", "transformer", "transformer-ssru"
LENGTHS = {"4-6": range(7), "7-8": range(7, 9), "9-10": range(9, 11), "11-16": range(11, 100), "all": range(100)}


def with_vectors(recipe, corpus, runs):
    """Vectors from the training text itself, so that no model sees more data than another."""
    paths = [runs.resolve() / f"{language}.bin" for language in ("en", "ja")]
    for side, path in enumerate(paths):
        if not path.exists():
            text = path.with_suffix(".txt")
            text.write_text("".join(pair[side] + "\n" for window in corpus.windows() for pair in window), "utf-8")
            train_vectors(text, Settings(dim=recipe.model.width, epochs=20, min_count=2, split="space")).save(path)
    vocabulary = replace(recipe.vocabulary, source_vectors=str(paths[0]), target_vectors=str(paths[1]))
    return replace(recipe, vocabulary=vocabulary)


def scores_by_length(bundle, pairs):
    with Translator(bundle) as translator:
        results = translator.translate_batch([source for source, _ in pairs], raw=True)
    metric, scores = BLEU(tokenize="none", force=True), {}
    for name, lengths in LENGTHS.items():
        chosen = [index for index, (source, _) in enumerate(pairs) if len(source.split()) in lengths]
        score = metric.corpus_score([results[i].text for i in chosen], [[pairs[i][1] for i in chosen]])
        scores[f"{name} ({len(chosen)})"] = score.score
    return scores


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("runs", type=Path)
@click.option("--model", "models", multiple=True, type=click.Choice(MODELS), default=MODELS)
@click.option("--minutes", type=float, help="For each, in place of the recipes' own.")
@click.option("--plot", type=Path)
def main(data, runs, models, minutes, plot):
    runs.mkdir(exist_ok=True)
    rows, curves = [], {}
    for model in models:
        recipe = read_recipe(RECIPES / f"{model.removesuffix('+word2vec')}.toml")
        recipe = replace(recipe, training=replace(recipe.training, minutes=minutes or recipe.training.minutes))
        corpus = Corpus(recipe.data, data, hold_out=False)
        if model.endswith("+word2vec"):
            recipe = with_vectors(recipe, corpus, runs)
        train(recipe, RECIPES, data, runs / model, "cpu", progress=True)
        export_bundle(load_checkpoint(runs / model), runs / f"{model}.bundle")
        curves[model] = scores_by_length(runs / f"{model}.bundle", list(corpus.read(recipe.data.test)))
        steps = load_state(runs / model)["learner"]["step"]
        rows.append({"model": model, "steps": f"{steps:,}"} | {k: f"{v:.1f}" for k, v in curves[model].items()})
    print(format_table(rows))
    if plot:
        with drawing(plot, (6.4, 3.6)) as figure:
            axes = figure.subplots()
            for model, scores in curves.items():
                axes.plot(list(scores)[:-1], list(scores.values())[:-1], marker="o", label=model)
            axes.set(xlabel="English words (test sentences)", ylabel="BLEU")
            figure.legend(loc="outside right upper")


if __name__ == "__main__":
    main()
