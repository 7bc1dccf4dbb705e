"""word2vec (Mikolov et al., 2013): skip-gram and CBOW with negative sampling."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import torch

from sokuyaku.engine.cores import usable_cores
from sokuyaku.errors import TrainingError
from sokuyaku.vectors import Vectors
from sokuyaku.vectors.folder import Training
from sokuyaku_train.team import choose_device
from sokuyaku_train.word2vec.cbow import Cbow
from sokuyaku_train.word2vec.corpus import Corpus
from sokuyaku_train.word2vec.model import Model
from sokuyaku_train.word2vec.settings import Settings
from sokuyaku_train.word2vec.skip_gram import SkipGram

__all__ = ["Settings", "train_vectors"]
_METHODS: dict[str, type[SkipGram | Cbow]] = {"skipgram": SkipGram, "cbow": Cbow}


def train_vectors(
    path: str | os.PathLike[str], settings: Settings | None = None, progress: Callable[[float], object] | None = None
) -> Vectors:
    """Train on a text file, a sentence or paragraph a line. `progress` gets the share that is done."""
    settings = settings or Settings()
    device = choose_device(settings.device)
    with closing(Corpus(Path(path), settings)) as corpus:
        model = _METHODS[settings.method](corpus.counts, settings, device)
        pairs = _learn(model, corpus, settings, progress or (lambda _: None))
    if not pairs:
        raise TrainingError(
            f"No two words of {path} met on a line, so nothing was learnt; "
            "give it sentences, or lower --min-count, or set --sample 0."
        )
    inputs, outputs = (table.cpu().numpy() for table in (model.inputs, model.outputs))
    if not np.isfinite(inputs.sum() + outputs.sum()):
        raise TrainingError("The vectors grew without bound, so they are not kept; lower --alpha.")
    return Vectors(corpus.words, inputs, Training(settings.method, outputs, corpus.counts.tolist()))


def _learn(model: Model, corpus: Corpus, settings: Settings, progress: Callable[[float], object]) -> int:
    """Threads take blocks in turn and update the tables without locks. Returns how many words had a neighbour."""
    order = np.random.default_rng(settings.seed)
    blocks = np.concatenate([order.permutation(corpus.blocks) for _ in range(settings.epochs)]).tolist()
    stopped = threading.Event()

    def learn(turn: int) -> int:
        random = np.random.default_rng([settings.seed, turn])
        ids, lines = corpus.sample(blocks[turn], random)
        model.learn(ids, lines, (turn / len(blocks), (turn + 1) / len(blocks)), random, stopped)
        return int(np.count_nonzero(lines[1:] == lines[:-1]))

    threads, before, pairs = settings.threads or usable_cores(), torch.get_num_threads(), 0
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        for done, count in enumerate(pool.map(learn, range(len(blocks))), 1):
            pairs += count
            progress(done / len(blocks))
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)
    return pairs
