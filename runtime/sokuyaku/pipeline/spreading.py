"""Spreads a large job over processes. A tenth of the work is Python's, which the threads of one cannot share."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

from sokuyaku.errors import SokuyakuError
from sokuyaku.markup.passages import Marked
from sokuyaku.options import Options
from sokuyaku.pipeline.values import Call, Outcome

Run = Callable[[Sequence[Marked], Options, Call], list[Outcome]]

_THREADS = 2  # in each process
_LEAST_PROCESSES = 3
_LEAST_TEXTS = 100  # for each process, which needs whole batches
_WORTH_STARTING = 200_000  # characters, in large calls so far: about the work that starting the processes delays
_TURNS = 3  # shares for each process, so that they end together
_IDLE_SECONDS, _CANCEL_SECONDS = 30, 0.01


class Processes:
    """`load` is pickled. In each process, it takes the threads and gives a pipeline's `run`."""

    def __init__(self, threads: int, load: Callable[[int], Run]) -> None:
        self._count, self._load = threads // _THREADS, load
        self._pool: Any = None
        self._in_use, self._characters = threading.Lock(), 0

    def run(self, texts: Sequence[Marked], options: Options, call: Call) -> list[Outcome] | None:
        """None if the job is better done in this process, or has to be."""
        if self._count < _LEAST_PROCESSES or len(texts) < _LEAST_TEXTS * self._count or call.cores or call.continuing:
            return None
        self._characters += sum(len(marked.text) for marked in texts)
        if self._characters < _WORTH_STARTING or not _may_start_processes() or not self._in_use.acquire(blocking=False):
            return None
        try:
            return self._spread(texts, options, call)
        except BaseException:  # nothing else stops the shares that are at work
            self._stop()
            raise
        finally:
            self._in_use.release()

    def _spread(self, texts: Sequence[Marked], options: Options, call: Call) -> list[Outcome] | None:
        import loky

        outcomes: dict[int, Outcome] = {}
        try:
            self._pool = self._pool or loky.ProcessPoolExecutor(
                self._count, timeout=_IDLE_SECONDS, initializer=_start, initargs=[self._load]
            )
            shares = {
                self._pool.submit(_work, [texts[index] for index in share], replace(options, cancelled=None)): share
                for share in self._shares(texts)
            }
        except (OSError, NotImplementedError, BrokenExecutor):  # a sandbox without processes or semaphores
            self._give_up()
            return None
        while shares:
            options.stop_if_cancelled()
            for done in wait(shares, _CANCEL_SECONDS, FIRST_COMPLETED).done:
                if isinstance(done.exception(), BrokenExecutor):  # killed, perhaps for want of memory
                    self._give_up()
                    if outcomes:  # their progress has been reported
                        raise SokuyakuError("A worker process was killed; if memory is short, use fewer threads.")
                    return None
                outcomes.update(zip(share := shares.pop(done), done.result(), strict=True))
                call.progress(len(share))
        return [outcomes[index] for index in range(len(texts))]

    def _shares(self, texts: Sequence[Marked]) -> Iterator[list[int]]:
        """Of like lengths, the longest first, and of about as many characters each."""
        most, size, share = sum(len(marked.text) for marked in texts) / (self._count * _TURNS), 0, []
        for index in sorted(range(len(texts)), key=lambda index: (-len(texts[index].text), texts[index].text)):
            share.append(index)
            if (size := size + len(texts[index].text)) >= most and len(share) >= _LEAST_TEXTS:
                yield share
                size, share = 0, []
        yield share

    def _give_up(self) -> None:
        self._stop()
        self._count = 0

    def _stop(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = None


def _may_start_processes() -> bool:
    """In a frozen or an embedding program, the executable would start that program again."""
    from multiprocessing import parent_process

    is_python = not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")
    return is_python and not parent_process()  # a worker's cores are already shared out


_run: Run  # in a process of the pool


def _start(load: Callable[[int], Run]) -> None:
    global _run
    _run = load(_THREADS)


def _work(texts: Sequence[Marked], options: Options) -> list[Outcome]:
    return _run(texts, options, Call())
