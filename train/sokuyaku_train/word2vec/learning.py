"""Trains a model on a corpus, in a few threads."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch

from sokuyaku.engine.cores import usable_cores
from sokuyaku.errors import TrainingError
from sokuyaku.vectors import Vectors
from sokuyaku.vectors.folder import Training
from sokuyaku_train.devices import choose_device
from sokuyaku_train.word2vec.cbow import Cbow
from sokuyaku_train.word2vec.corpus import Corpus
from sokuyaku_train.word2vec.model import Model
from sokuyaku_train.word2vec.settings import Settings
from sokuyaku_train.word2vec.skip_gram import SkipGram

_METHODS: dict[str, type[SkipGram | Cbow]] = {"skipgram": SkipGram, "cbow": Cbow}
# More only wait for the interpreter, and work from staler vectors: 16 were slower, and made skip-gram diverge.
_MOST_THREADS = 4
_LARGEST_VALUE = 1000  # sound vectors stay under 10


def learn_vectors(corpus: Corpus, settings: Settings, progress: Callable[[float], object]) -> Vectors:
    device = choose_device(settings.device)
    threads = min(settings.threads or usable_cores(), _MOST_THREADS) if device.type == "cpu" else 1
    model = _METHODS[settings.method](corpus.counts, replace(settings, threads=threads), device)
    if not _learn(model, corpus, progress):
        raise TrainingError(
            f"No two words of {corpus.path} met on a line, so nothing was learnt; "
            "give it sentences, or lower --min-count, or set --sample 0."
        )
    inputs, outputs = (table[:, : settings.dim].cpu().numpy() for table in (model.inputs, model.outputs))
    if not all(table.min() > -_LARGEST_VALUE and table.max() < _LARGEST_VALUE for table in (inputs, outputs)):
        raise TrainingError("The vectors grew without bound, so they are not kept; lower --alpha.")
    return Vectors(corpus.words, inputs, Training(settings.method, outputs, corpus.counts.tolist()))


def _learn(model: Model, corpus: Corpus, progress: Callable[[float], object]) -> int:
    """Threads take blocks in turn and update the tables without locks. Returns how many words had a neighbour."""
    settings = model.settings
    order = np.random.default_rng(settings.seed)
    blocks = np.concatenate([order.permutation(corpus.blocks) for _ in range(settings.epochs)]).tolist()
    stopped = threading.Event()

    def learn(turn: int) -> int:
        random = np.random.default_rng([settings.seed, turn])
        ids, lines = corpus.sample(blocks[turn], random)
        model.learn(ids, lines, (turn / len(blocks), (turn + 1) / len(blocks)), random, stopped)
        return int(np.count_nonzero(lines[1:] == lines[:-1]))

    before, pairs = torch.get_num_threads(), 0
    pool = ThreadPoolExecutor(settings.threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        for done, count in enumerate(pool.map(learn, range(len(blocks))), 1):
            pairs += count
            progress(done / len(blocks))
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)
    return pairs
