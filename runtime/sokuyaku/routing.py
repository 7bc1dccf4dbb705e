"""Sends each text down the pipeline for its language, with its markup set aside."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from sokuyaku.bundle import Bundle
from sokuyaku.catalog import AUTO, Catalog
from sokuyaku.engine.batching import Progress
from sokuyaku.errors import OptionError
from sokuyaku.options import Options
from sokuyaku.pipeline import Pipeline, in_shares
from sokuyaku.pipeline.rejoining import Outcome, Version, score, warning
from sokuyaku.results import Alternative, Translation, TranslationWarning
from sokuyaku.text.detecting import detect_language
from sokuyaku.text.messages import has_markup, parse_message
from sokuyaku.text.passages import Marked, Passage
from sokuyaku.text.protecting import has_prose
from sokuyaku.text.splicing import Splice, splices

_MOST_STREAMED = 64


class Router:
    def __init__(self, catalog: Catalog, threads: int, device: str) -> None:
        self._catalog, self._threads, self._device = catalog, threads, device
        self.source, self.target = catalog.source, catalog.target
        self._pipelines: dict[str, Pipeline] = {}
        self._loading = threading.Lock()
        self._candidates = [*catalog.sources(), catalog.target] if catalog.source == AUTO else []
        if not self._candidates:
            self.pipeline(catalog.source)

    @property
    def languages(self) -> list[str]:
        """Those that a text may be in."""
        return self._candidates or [self.source]

    def folders(self) -> list[Path]:
        """The bundles that a text may go through."""
        sources = (code for code in self.languages if code != self.target)
        return list(dict.fromkeys(hop.folder for code in sources for hop in self._catalog.route(code)))

    def language_of(self, text: str) -> str | None:
        return detect_language(text, self._candidates) if self._candidates else self._catalog.source

    def pipeline(self, source: str) -> Pipeline:
        with self._loading:
            if source not in self._pipelines:
                onward = None
                for hop in reversed(self._catalog.route(source)):
                    self._pipelines[hop.source] = onward = self._pipelines.get(hop.source) or Pipeline(
                        Bundle.open(hop.folder), hop.source, hop.target, self._threads, self._device, onward
                    )
            return self._pipelines[source]

    def translate(self, texts: Sequence[str], options: Options, progress: Progress) -> list[Translation]:
        if not self._candidates:
            return _translate(self.pipeline(self._catalog.source), texts, options, progress)
        groups = defaultdict(list)
        for index, text in enumerate(texts):
            groups[self.language_of(text)].append(index)
        results: dict[int, Translation] = {}
        for language, indices in groups.items():
            if language and language != self._catalog.target:
                found = _translate(self.pipeline(language), [texts[index] for index in indices], options, progress)
            else:
                found = [self._as_it_is(texts[index], language) for index in indices]
                progress(len(indices))
            results.update(zip(indices, found, strict=True))
        return [results[index] for index in range(len(texts))]

    def stream(self, text: str, options: Options) -> Iterator[Translation]:
        language = self.language_of(text)
        if not language or language == self.target or options.raw or has_markup(text):
            yield from self.translate([text], replace(options, on_draft=None), lambda _: None)
            return
        pipeline, size = self.pipeline(language), 1
        pieces = pipeline.cut(text, options)
        # The first sentence comes at once, and the later ones at the speed of batches.
        while group := list(islice(pieces, size)):
            yield from _translate(pipeline, group, options, lambda _: None)
            options = replace(options, continuing=True)
            size = 1 if options.on_draft else min(2 * size, _MOST_STREAMED)

    def unknown_language(self, text: str) -> TranslationWarning:
        return warning("unknown-language", f"This is in none of {'/'.join(self._candidates)}, so it is kept", text)

    def _as_it_is(self, text: str, language: str | None) -> Translation:
        warnings = [self.unknown_language(text)] if not language and has_prose(text) else []
        return Translation(text, 0.0, warnings, [], [], (language,) if language else ())


def readable_warnings(passage: Passage[Any], outcome: Outcome) -> list[TranslationWarning]:
    return [replace(found, message=passage.readable(found.message)) for found in outcome.warnings]


def _translate(pipeline: Pipeline, texts: Sequence[str], options: Options, progress: Progress) -> list[Translation]:
    if options.raw and len(pipeline.route) > 2:
        raise OptionError("raw=True gives one model's own output, but these languages need two, through English.")
    messages = {
        index: list(splices([parse_message(text)]))
        for index, text in enumerate(texts)
        if has_markup(text) and not options.raw
    }
    sources = []
    for index, text in enumerate(texts):
        sources += [passage.source for passage in messages[index]] if index in messages else [Marked(text)]
    outcomes = iter(pipeline.run(sources, options, in_shares(progress, len(texts), len(sources))))
    penalty, results = pipeline.search(options).length_penalty, []
    for index in range(len(texts)):
        passages = messages.get(index)
        outcome = _assemble(passages, list(islice(outcomes, len(passages)))) if passages else next(outcomes)
        best, *others = (
            Alternative(version.marked.text, score(version.log_probability, version.length, penalty))
            for version in outcome.versions
        )
        others.sort(key=lambda alternative: -alternative.score)
        results.append(Translation(best.text, best.score, outcome.warnings, others, outcome.segments, pipeline.route))
    return results


def _assemble(passages: Sequence[Splice], outcomes: Sequence[Outcome]) -> Outcome:
    """The first passage is a message, and the others lie within it."""
    whole = Outcome([], [], [])
    for rank in range(max(len(outcome.versions) for outcome in outcomes)):
        versions = [outcome.version(rank) for outcome in outcomes]
        for passage, version in zip(passages, versions, strict=True):
            passage.translation = version.marked
        total, length = sum(one.log_probability for one in versions), sum(one.length for one in versions)
        whole.versions.append(Version(Marked(passages[0].render()), total, length))
    for passage, outcome in zip(passages, outcomes, strict=True):
        whole.warnings += readable_warnings(passage, outcome)
        whole.segments += [
            replace(segment, source=passage.readable(segment.source), text=passage.readable(segment.text))
            for segment in outcome.segments
        ]
    return whole
