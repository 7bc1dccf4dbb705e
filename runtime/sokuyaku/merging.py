"""Translates calls that overlap as one batch. It has a thread only while calls are waiting."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeVar

from sokuyaku.options import Options
from sokuyaku.results import Translation

T = TypeVar("T")
Translate = Callable[[Sequence[str], Options], list[Translation]]

# A longer call fills batches by itself, and goes its own way, so that short ones do not wait for it.
_SHORT_CALL = 1000  # characters
_MOST_CALLS = 256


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
class _Call:
    texts: Sequence[str]
    options: Options
    future: Future[list[Translation]] = field(default_factory=Future)


class Merger:
    def __init__(self, translate: Translate) -> None:
        self._translate = translate
        self._lock, self._busy = threading.Lock(), False
        self._waiting: list[_Call] = []

    def call(self, texts: Sequence[str], options: Options) -> list[Translation]:
        """A call that finds no other at work runs in its own thread, at no cost."""
        if options.cancelled or _is_long(texts):
            return self._translate(texts, options)
        with self._lock:
            call = _Call(texts, options) if self._busy else None
            self._busy = True
            if call:
                self._waiting.append(call)
        if call:
            return call.future.result()
        try:
            return self._translate(texts, options)
        finally:
            if calls := self._take():
                in_thread(lambda: self._drain(calls))

    def submit(self, texts: Sequence[str], options: Options) -> Future[list[Translation]]:
        if _is_long(texts):
            return in_thread(lambda: self._translate(texts, options))
        with self._lock:
            self._waiting.append(call := _Call(texts, options))
            was_busy, self._busy = self._busy, True
        if not was_busy:
            in_thread(lambda: self._drain(self._take()))
        return call.future

    def _take(self) -> list[_Call]:
        with self._lock:
            calls, self._waiting = self._waiting[:_MOST_CALLS], self._waiting[_MOST_CALLS:]
            self._busy = bool(calls)
            return calls

    def _drain(self, calls: list[_Call]) -> None:
        while calls:
            rest = [call for call in calls if call.future.set_running_or_notify_cancel()]
            while rest:
                options = rest[0].options
                self._together([call for call in rest if call.options == options])
                rest = [call for call in rest if call.options != options]
            calls = self._take()

    def _together(self, calls: list[_Call]) -> None:
        if len(calls) == 1:
            return _settle(calls[0].future, lambda: self._translate(calls[0].texts, calls[0].options))
        options = replace(calls[0].options, cancelled=lambda: all(call.options.is_cancelled() for call in calls))
        try:
            results = iter(self._translate([text for call in calls for text in call.texts], options))
        except Exception:  # one caller's fault must reach that caller alone
            for call in calls:
                self._together([call])
        else:
            for call in calls:
                call.future.set_result(list(islice(results, len(call.texts))))
        return None


def _is_long(texts: Sequence[str]) -> bool:
    return sum(map(len, texts)) > _SHORT_CALL
