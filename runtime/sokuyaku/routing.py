"""Sends each text down the pipeline for its language."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from sokuyaku.catalog import AUTO, Catalog
from sokuyaku.checks.faults import Fault
from sokuyaku.detecting import detect, language_runs
from sokuyaku.engine.batching import Engine
from sokuyaku.engine.packs import open_bundle
from sokuyaku.languages import language_tag
from sokuyaku.languages.sentences import respace
from sokuyaku.markup.messages import has_markup
from sokuyaku.markup.paired import has_pairs
from sokuyaku.options import Options
from sokuyaku.pipeline import Pipeline, in_shares
from sokuyaku.pipeline.rejoining import warning
from sokuyaku.pipeline.spreading import Processes, Run
from sokuyaku.pipeline.texts import translate_texts
from sokuyaku.pipeline.values import Call
from sokuyaku.protect.plain_text import has_prose
from sokuyaku.results import Detection, Translation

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

    @property
    def locale(self) -> str:
        """The target, with any region that was asked for."""
        return language_tag(self._catalog.language(self.target))

    def folders(self) -> list[Path]:
        """The bundles that a text may go through."""
        sources = (code for code in self.languages if code != self.target)
        return list(dict.fromkeys(hop.folder for code in sources for hop in self._catalog.route(code)))

    def detect(self, text: str) -> Detection:
        return detect(text, self._candidates) if self._candidates else Detection(self.source, 1.0)

    def pipeline(self, source: str) -> Pipeline:
        with self._loading:
            if source not in self._pipelines:
                onward = None
                for hop in reversed(self._catalog.route(source)):
                    if hop.source not in self._pipelines:
                        engine = Engine(open_bundle(hop.folder), self._threads, self._device)
                        languages = self._catalog.language(hop.source), self._catalog.language(hop.target)
                        self._pipelines[hop.source] = Pipeline(engine, (hop.source, hop.target), languages, onward)
                        if self._device == "cpu":
                            load = partial(_load_in_process, self._catalog, hop.source)
                            self._pipelines[hop.source].processes = Processes(self._threads, load)
                    onward = self._pipelines[hop.source]
            return self._pipelines[source]

    def translate(self, texts: Sequence[str], options: Options, call: Call) -> list[Translation]:
        if not self._candidates:
            return translate_texts(self.pipeline(self.source), texts, options, call)
        detections = list(map(self.detect, texts))
        runs = [self._runs(text, found, options) for text, found in zip(texts, detections, strict=True)]
        pieces = [piece for own in runs for piece in own]
        progress, groups = in_shares(call.progress, len(texts), len(pieces)), defaultdict(list)
        for index, (_, language) in enumerate(pieces):
            groups[language].append(index)
        results: dict[int, Translation] = {}
        for language, indices in groups.items():
            own = [pieces[index][0] for index in indices]
            if language and language != self.target:
                found = translate_texts(self.pipeline(language), own, options, call._replace(progress=progress))
            else:
                found = [self._as_it_is(text, language) for text in own]
                progress(len(own))
            results.update(zip(indices, found, strict=True))
        remaining = map(results.__getitem__, range(len(pieces)))
        joined = (self._joined(list(islice(remaining, len(own)))) for own in runs)
        return [replace(result, detected=found) for result, found in zip(joined, detections, strict=True)]

    def stream(self, text: str, options: Options, call: Call) -> Iterator[Translation]:
        (_, language), *others = self._runs(text, self.detect(text), options)
        if others or language in (None, self.target) or options.raw or has_markup(text) or has_pairs(text):
            yield from self.translate([text], options, Call())
            return
        pipeline, size = self.pipeline(str(language)), 1
        pieces = pipeline.cut(text, options)
        # The first sentence comes at once, and the later ones at the speed of batches.
        while group := list(islice(pieces, size)):
            yield from translate_texts(pipeline, group, options, call)
            call = call._replace(continuing=True)
            size = 1 if call.on_draft else min(2 * size, _MOST_STREAMED)

    def _runs(self, text: str, whole: Detection, options: Options) -> list[tuple[str, str | None]]:
        """A text's stretches, each in one language. Markup cannot be cut."""
        if not self._candidates or options.raw or has_markup(text):
            return [(text, whole.language)]
        return language_runs(text, whole.language, self._candidates)

    def _as_it_is(self, text: str, language: str | None) -> Translation:
        fault = Fault("unknown-language", f"This is in none of {'/'.join(self._candidates)}, so it is kept")
        warnings = [warning(fault, text, None, (0, len(text)))] if not language and has_prose(text) else []
        return Translation(text, 0.0, warnings, [], [], (language,) if language else ())

    def _joined(self, pieces: list[Translation]) -> Translation:
        """With the score and the route of the longest piece that was translated."""
        if len(pieces) == 1:
            return pieces[0]
        text, warnings, segments = "", [], []  # type: ignore[var-annotated]
        for piece in pieces:
            text += respace("", self._catalog.language(self.target)) if text[-1:].strip() else ""
            for found in piece.warnings:
                warnings.append(found.moved(len(segments), (len(text) + found.span[0], len(text) + found.span[1])))
            text, segments = text + piece.text, segments + piece.segments
        main = max(pieces, key=lambda piece: (len(piece.route) > 1, len(piece.text)))
        calibrated = all(piece.calibrated for piece in pieces if piece.segments)
        return Translation(text, main.score, warnings, [], segments, main.route, calibrated)


def _load_in_process(catalog: Catalog, source: str, threads: int) -> Run:
    return Router(catalog, threads, "cpu").pipeline(source).run
