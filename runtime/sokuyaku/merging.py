"""Translates calls that overlap in batches. It has threads only while calls are waiting."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeVar

from sokuyaku.engine.batching import FEW_SENTENCES
from sokuyaku.errors import CancelledError
from sokuyaku.options import Options
from sokuyaku.pipeline.values import Call
from sokuyaku.results import Translation

T = TypeVar("T")
Translate = Callable[[Sequence[str], Options, Call], list[Translation]]

# A longer call fills batches by itself, and goes its own way, so that short ones do not wait for it.
_SHORT_CALL = 1000  # characters
_MOST_CALLS = 256
_SECONDS_TO_RETURN, _MOST_LINGERING = 0.001, 0.02  # for each caller, and in all


def in_thread(work: Callable[[], T]) -> Future[T]:
    future = Future[T]()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            _settle(future, work)

    threading.Thread(target=run, name="sokuyaku").start()
    return future


def _settle(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:  # the caller gets it, as from an executor
        future.set_exception(error)


@dataclass
class _Waiting:
    texts: Sequence[str]
    options: Options
    future: Future[list[Translation]] = field(default_factory=Future)
    ended: bool = False

    def ends_if_cancelled(self) -> bool:
        """Its caller is told at once, while the batch goes on for the others."""
        if not self.ended and self.options.is_cancelled():
            self.ended = True
            with suppress(InvalidStateError):  # another worker has told it
                self.future.set_exception(CancelledError())
        return self.ended


class Merger:
    """Under load, each core is a lane with a batch of its own, so that none waits for another's longest sentence."""

    def __init__(self, translate: Translate, cores: int) -> None:
        self._translate, self._cores = translate, cores
        self._arrival = threading.Condition()
        self._waiting: list[_Waiting] = []
        self._lanes = self._calls_at_work = 0

    def call(self, texts: Sequence[str], options: Options) -> list[Translation]:
        """A call that finds no other at work runs in its own thread, at no cost."""
        if options.cancelled or _is_long(texts):
            return self._translate(texts, options, Call())
        with self._arrival:
            if is_alone := not self._lanes:
                self._lanes = self._calls_at_work = 1
        if not is_alone:
            return self.submit(texts, options).result()
        try:
            return self._translate(texts, options, Call())
        finally:
            with self._arrival:
                self._lanes, self._calls_at_work = self._lanes - 1, self._calls_at_work - 1
                self._open_lane()

    def submit(self, texts: Sequence[str], options: Options) -> Future[list[Translation]]:
        if _is_long(texts):
            return in_thread(lambda: self._translate(texts, options, Call()))
        with self._arrival:
            self._waiting.append(call := _Waiting(texts, options))
            self._arrival.notify()
            self._open_lane()
        return call.future

    def _plan(self) -> tuple[int, int]:
        """The lanes that the present load wants, and the calls for each."""
        load = len(self._waiting) + self._calls_at_work
        lanes = min(self._cores, load) if load > FEW_SENTENCES else 1
        return lanes, min(-(-load // lanes), _MOST_CALLS)

    def _open_lane(self) -> None:
        if self._waiting and self._lanes < self._plan()[0]:
            in_thread(self._drain)
            self._lanes += 1

    def _take(self, answered: int) -> tuple[list[_Waiting], int | None]:
        """A lane's next calls, and their cores if not all. Without calls, the lane is closed."""
        with self._arrival:
            self._calls_at_work -= answered
            if answered > 1:  # those callers may be about to call again, and the first would get a batch to itself
                patience = min(answered * _SECONDS_TO_RETURN, _MOST_LINGERING)
                self._arrival.wait_for(lambda: len(self._waiting) >= answered, patience)
            lanes, share = self._plan()
            calls = self._waiting[:share] if self._lanes <= lanes else []
            del self._waiting[: len(calls)]
            self._calls_at_work += len(calls)
            self._lanes -= not calls
            self._open_lane()
            return calls, self._cores // lanes if lanes > 1 else None

    def _drain(self) -> None:
        calls, cores = self._take(0)
        while calls:
            rest = [call for call in calls if call.future.set_running_or_notify_cancel()]
            while rest:
                options = rest[0].options
                self._together([call for call in rest if call.options == options], cores)
                rest = [call for call in rest if call.options != options]
            calls, cores = self._take(len(calls))

    def _together(self, calls: list[_Waiting], cores: int | None) -> None:
        options, share = calls[0].options, Call(cores=cores)
        if len(calls) == 1:
            return _settle(calls[0].future, lambda: self._translate(calls[0].texts, options, share))
        options = replace(options, cancelled=lambda: sum(call.ends_if_cancelled() for call in calls) == len(calls))
        try:
            results = iter(self._translate([text for call in calls for text in call.texts], options, share))
        except Exception:  # one caller's fault must reach that caller alone
            for call in calls:
                if not call.ends_if_cancelled():
                    self._together([call], cores)
        else:
            for call in calls:
                own = list(islice(results, len(call.texts)))
                if not call.ends_if_cancelled():
                    call.future.set_result(own)
        return None


def _is_long(texts: Sequence[str]) -> bool:
    return sum(map(len, texts)) > _SHORT_CALL
