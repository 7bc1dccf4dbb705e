"""Weighted sums of rows, in one pass each."""

import numpy as np
import torch
from torch import Tensor

from sokuyaku_train.word2vec.corpus import Ids


class Links:
    """A fixed pattern: link i adds row `sources[i]` to sum `owners[i]`. The links are kept in `order`, by owner."""

    def __init__(self, owners: Ids, sources: Ids, device: torch.device) -> None:
        self.order = np.argsort(owners, kind="stable").astype(np.int32)
        starts = np.searchsorted(owners[self.order], np.arange(owners.max() + 1))
        self.sources, self._starts = (
            torch.tensor(places, dtype=torch.int32, device=device) for places in (sources[self.order], starts)
        )

    def sums(self, rows: Tensor, weights: Tensor, ids: Tensor | None = None) -> Tensor:
        """With `ids`, the sources are places among them."""
        return sums_of(rows, self.sources if ids is None else ids.index_select(0, self.sources), self._starts, weights)


def sums_of(table: Tensor, ids: Tensor, starts: Tensor, weights: Tensor | None = None) -> Tensor:
    """The weighted sum of each run of rows. It serves for single rows too: index_select does not prefetch."""
    return torch.embedding_bag(table, ids, starts, False, 0, False, weights)[0]
