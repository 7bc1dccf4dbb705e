"""`sokuyaku vectors train` beside gensim, each as a whole command, and then queries beside gensim's.

    python benchmarks/word2vec.py words.txt questions-words.txt wordsim353.tsv

It exits with 1 if a target is missed.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from gensim.models import KeyedVectors

from sokuyaku.bench.machine import describe_machine
from sokuyaku.bench.tables import format_table
from sokuyaku.engine.cores import usable_cores
from sokuyaku.vectors import Vectors
from sokuyaku.vectors.evaluation import evaluate

TARGET_RATIOS = {"skipgram": 5.0, "cbow": 2.0}
MOST_LOSSES = 0.01, 0.02  # in accuracy, and in Spearman's correlation
ROYAL = "king", "man", "woman"
GENSIM = """
import sys, gensim
corpus, output, method, *numbers = sys.argv[1:]
dim, window, epochs, workers = map(int, numbers)
gensim.models.Word2Vec(
    corpus_file=corpus, sg=method == "skipgram", vector_size=dim, window=window, epochs=epochs, workers=workers,
    alpha=0.05, negative=5, sample=1e-4, min_count=5,
).wv.save_word2vec_format(output, binary=True)
"""


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def query_ratio(path):
    ours, peer = Vectors.load(path), KeyedVectors.load_word2vec_format(path, binary=True)
    times = [(seconds(ours.similar, word), seconds(peer.most_similar, word)) for word in ours.words[:300]]
    mine, theirs = map(statistics.median, zip(*times, strict=True))
    return theirs / mine


@click.command(help=__doc__)
@click.argument("corpus")
@click.argument("sets", nargs=2, type=Path)
@click.option("--method", "methods", multiple=True, type=click.Choice(TARGET_RATIOS), default=list(TARGET_RATIOS))
@click.option("--dim", default=100, show_default=True)
@click.option("--window", default=5, show_default=True)
@click.option("--epochs", default=5, show_default=True)
def main(corpus, sets, methods, dim, window, epochs):
    print(f"sokuyaku / gensim\n{describe_machine()}", flush=True)
    rows, missed = [], False
    with tempfile.TemporaryDirectory() as folder:
        paths = ours, theirs = f"{folder}/ours.bin", f"{folder}/gensim.bin"
        for method in methods:
            flags = f"--method {method} --dim {dim} --window {window} --epochs {epochs} --device cpu".split()
            commands = (
                ["-m", "sokuyaku", "vectors", "train", corpus, "-o", ours, *flags],
                ["-c", GENSIM, corpus, theirs, method, *map(str, [dim, window, epochs, usable_cores()])],
            )
            mine, peers = (seconds(subprocess.check_call, [sys.executable, *command]) for command in commands)
            scores = [[evaluate(Vectors.load(path), file).score for path in paths] for file in sets]
            queries = query_ratio(theirs)
            row = {"method": method, "seconds": f"{mine:.0f} / {peers:.0f}", "ratio": f"{peers / mine:.1f}"}
            row["king - man + woman"] = " / ".join(Vectors.load(path).analogy(*ROYAL)[0].word for path in paths)
            row |= {file.stem: f"{one:.3f} / {other:.3f}" for file, (one, other) in zip(sets, scores, strict=True)}
            rows.append(row | {"query ratio": f"{queries:.2f}"})
            missed |= peers / mine < TARGET_RATIOS[method] or queries < 1
            missed |= any(other - one > most for (one, other), most in zip(scores, MOST_LOSSES, strict=True))
    print(format_table(rows))
    sys.exit(missed)


if __name__ == "__main__":
    main()
