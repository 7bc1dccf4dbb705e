"""Translates one document's passages with a real model, and keeps count."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from sokuyaku.catalog import AUTO
from sokuyaku.detecting import SAMPLE_CHARACTERS, UNKNOWN
from sokuyaku.documents.formats import translate_document
from sokuyaku.documents.job import CHUNK, MAX_BYTES, Job
from sokuyaku.errors import InputError, OptionError
from sokuyaku.io.encodings import check_encoding
from sokuyaku.languages.scripts import has_letter
from sokuyaku.markup.passages import Passage
from sokuyaku.options import Options
from sokuyaku.pipeline.texts import readable_warnings
from sokuyaku.pipeline.values import Call
from sokuyaku.protect.plain_text import has_prose
from sokuyaku.results import Detection, Document
from sokuyaku.routing import Router

_SAMPLED_PASSAGES = 20


class OutdatedError(Exception):
    """A check has found something to translate."""


@dataclass(frozen=True)
class Task:
    """What every document of one call is translated with."""

    router: Router
    options: Options
    encoding: str | None
    progress: Callable[[int, int], object]
    is_check: bool = False

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if self.options.raw or self.options.alternatives:
            raise OptionError("A document cannot be translated with `raw` or `alternatives`.")

    def translate(self, data: bytes, path: PurePath, **circumstances: Any) -> tuple[Document, Job]:
        if not isinstance(data, bytes) or len(data) > MAX_BYTES:
            raise InputError(f"A document must be bytes, of {MAX_BYTES // 10**6} MB at most.")
        router, options = self.router, self.options
        filler = Filler(router, options, self.progress, self.is_check)
        job = Job(
            router.source,
            router.target,
            filler,
            router.languages,
            options.stop_if_cancelled,
            options.keep,
            **circumstances,
        )
        job.locale, job.recall = router.locale, options.memory.recall if options.memory else job.recall
        content = translate_document(data, path, job, self.encoding)
        doubts = tuple(sorted(dict.fromkeys(job.doubts), key=lambda doubt: doubt.line))
        return Document(
            content, filler.sentences, doubts, filler.route, filler.detected if router.source == AUTO else None
        ), job


@dataclass
class Filler:
    router: Router
    options: Options
    progress: Callable[[int, int], object]
    is_check: bool
    route: tuple[str, ...] = ()  # empty until something has been translated
    sentences: int = 0
    detected: Detection = UNKNOWN
    _done: int = 0
    _found: int = 0

    def __call__(self, passages: list[Passage[Any]], job: Job) -> None:
        passages = [passage for passage in job.cancellable(passages) if has_letter(passage.source.text)]
        if self.is_check and any(has_prose(passage.source.text) for passage in passages):
            raise OutdatedError
        if not self.detected.language:
            self.detected = self._detect(passages)
        if not (language := self.detected.language) or language == job.target:
            return
        pipeline = self.router.pipeline(language)
        self._found += len(passages)
        for first in range(0, len(passages), CHUNK):
            chunk = passages[first : first + CHUNK]
            outcomes = pipeline.run([passage.source for passage in chunk], self.options, Call(self._advance))
            for passage, outcome in zip(chunk, outcomes, strict=True):
                passage.translation = outcome.versions[0].marked
                self.sentences += len(outcome.segments)
                if outcome.segments or passage.is_changed:
                    self.route = pipeline.route
                for warning in readable_warnings(passage, outcome):
                    job.doubt(passage.line, warning.code, warning.message, passage.key)

    def _detect(self, passages: list[Passage[Any]]) -> Detection:
        spread = passages[:: max(1, len(passages) // _SAMPLED_PASSAGES)]
        sample = " ".join(passage.source.text[: SAMPLE_CHARACTERS // len(spread)] for passage in spread)
        if not (found := self.router.detect(sample)).language and has_prose(sample):
            raise InputError("Its language is unknown, or has no model; name it with --from.")
        return found

    def _advance(self, count: int) -> None:
        self._done += count
        self.progress(self._done, self._found)
