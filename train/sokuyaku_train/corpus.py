"""A recipe's pairs, cleaned and shuffled on disk, so that memory does not follow the corpus's size."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path

from sokuyaku.documents.pairs import Pair, read_pairs
from sokuyaku.errors import TrainingError
from sokuyaku.languages.scripts import text_length
from sokuyaku.languages.spelling import plain_spelling
from sokuyaku_train.downloading import locate
from sokuyaku_train.recipe import Data, Files, file_groups

WINDOW = 250_000  # pairs in memory at once
_MOST_HELD_OUT, _HELD_OUT_SHARE = 500, 20
_MOST_RATIO, _SLACK = 3, 20  # the slack spares short sentences


class Corpus:
    """With `hold_out` and no dev files, some of the pairs become the dev set."""

    def __init__(self, data: Data, folder: Path, hold_out: bool, length: Callable[[str], int] = text_length) -> None:
        self._data, self._folder, self._length = data, folder, length
        self.dropped = Counter[str]()
        self.dev = [pair for pair in self.read(data.dev) if all(pair)]
        if data.dev and not self.dev:
            raise TrainingError(f"The dev set has no {data.source}-{data.target} pair.")
        # An empty name makes a database in a temporary file. Its key shuffles the pairs, and finds duplicates.
        self._store = sqlite3.connect("")
        self._store.execute(
            "CREATE TABLE pairs (key BLOB PRIMARY KEY, source TEXT, target TEXT, copy INT) WITHOUT ROWID"
        )
        self._offered, self._digest = 0, hashlib.sha256(repr(self.dev).encode())
        self._store.executemany("INSERT OR IGNORE INTO pairs VALUES (?, ?, ?, ?)", self._cleaned())
        self.size = self._count()
        self.dropped["duplicate"] = self._offered - self.size
        if not self.size:
            raise TrainingError(f"No {data.source}-{data.target} pair is left to train on: {self.report()}.")
        if hold_out and not self.dev:
            self._hold_out()
        self.digest = self._digest.hexdigest()

    def windows(self) -> Iterator[list[Pair]]:
        rows = self._store.execute("SELECT source, target FROM pairs ORDER BY key")
        while window := rows.fetchmany(WINDOW):
            yield window

    def report(self) -> str:
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items() if count)
        return f"{self.size:,} pairs; dropped {dropped or 'none'}"

    def read(self, files: Files | None) -> Iterator[Pair]:
        return chain.from_iterable(map(self.read_group, file_groups(files)))

    def read_group(self, names: Sequence[str]) -> Iterator[Pair]:
        data = self._data
        paths = [locate(name, self._folder, data.downloads) for name in names]
        return read_pairs(paths, (data.source, data.target), data.columns)

    def _cleaned(self) -> Iterator[tuple[bytes, str, str, int]]:
        unseen = {_folded(text) for pair in (*self.dev, *self.read(self._data.test)) for text in pair} - {""}
        for names, copies in zip(file_groups(self._data.train), self._data.repeats or repeat(1), strict=False):
            for source, target in self.read_group(names):
                if reason := self._fault(source, target, unseen):
                    self.dropped[reason] += 1
                    continue
                self._offered += 1
                key = f"{source}\t{target}".encode()
                for copy in range(copies):  # each has a key of its own, so they are shuffled apart
                    key = hashlib.blake2b(key, digest_size=12).digest()
                    self._digest.update(key)
                    yield key, source, target, copy

    def _fault(self, source: str, target: str, unseen: set[str]) -> str | None:
        if not source or not (target or self._data.teacher):
            return "empty"
        shorter, longer = sorted([self._length(source), self._length(target)])
        if target and (source == target or longer > _MOST_RATIO * shorter + _SLACK):
            return "mismatched"
        return "in dev or test" if unseen and not unseen.isdisjoint(map(_folded, (source, target))) else None

    def _hold_out(self) -> None:
        count = min(_MOST_HELD_OUT, self.size // _HELD_OUT_SHARE)
        self.dev = list(islice(filter(all, dict.fromkeys(next(self.windows()))), count))
        self._delete_sharing(self.dev)

    def _delete_sharing(self, pairs: Sequence[Pair]) -> None:
        marks = ",".join("?" * len(pairs))
        texts = [pair[side] for side in (0, 1) for pair in pairs]
        self._store.execute(f"DELETE FROM pairs WHERE source IN ({marks}) OR target IN ({marks})", texts)
        left = self._count()
        self.size, self.dropped["held out for dev"] = left, self.size - left

    def _count(self) -> int:
        return int(self._store.execute("SELECT count(*) FROM pairs WHERE copy = 0").fetchone()[0])


def _folded(text: str) -> str:
    return plain_spelling(text).casefold()
