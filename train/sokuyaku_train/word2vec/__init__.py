"""word2vec (Mikolov et al., 2013): skip-gram and CBOW with negative sampling."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path

from sokuyaku.vectors import Vectors
from sokuyaku_train.word2vec.settings import Settings

__all__ = ["Settings", "train_vectors"]


def train_vectors(
    path: str | os.PathLike[str], settings: Settings | None = None, progress: Callable[[float], object] | None = None
) -> Vectors:
    """Train on a text file, a sentence or paragraph a line. `progress` gets the share that is done."""
    from sokuyaku_train.word2vec.corpus import Corpus

    settings = settings or Settings()
    # torch takes seconds to import, which reading the corpus hides and `--help` is spared.
    with ThreadPoolExecutor(1) as importer:
        importer.submit(import_module, "sokuyaku_train.word2vec.learning")
        if settings.device == "cuda":  # so that its lack is told before the long part
            from sokuyaku_train.devices import choose_device

            choose_device(settings.device)
        corpus = Corpus(Path(path), settings)
    with closing(corpus):
        from sokuyaku_train.word2vec.learning import learn_vectors

        return learn_vectors(corpus, settings, progress or (lambda _: None))
