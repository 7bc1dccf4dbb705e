"""The way through, for one direction: segment, protect, search, check, place the tags, rejoin."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sokuyaku.bundle import Bundle
from sokuyaku.engine.batching import Engine, Progress
from sokuyaku.engine.search import Search
from sokuyaku.options import Options
from sokuyaku.pipeline.choosing import Chooser
from sokuyaku.pipeline.doubting import warn_if_unsure
from sokuyaku.pipeline.parts import Choice, Part, Segmenter
from sokuyaku.pipeline.rejoining import Outcome, Version, rejoin, warning
from sokuyaku.pipeline.tagging import place_all_tags, share_out_tags
from sokuyaku.results import Segment
from sokuyaku.text.passages import Marked
from sokuyaku.text.tokenizer import Direction, load_tokenizer


def in_shares(progress: Progress, texts: int, parts: int) -> Progress:
    """Report finished parts as that share of the texts, which is the total that the caller knows."""
    finished = reported = 0

    def report(count: int) -> None:
        nonlocal finished, reported
        finished += count
        due = texts * finished // parts if parts else texts
        progress(due - reported)
        reported = due

    report(0)
    return report


class Pipeline:
    """With `onward`, the target is a pivot, and each sentence goes on from there with its stand-ins and tags."""

    def __init__(
        self, bundle: Bundle, source: str, target: str, threads: int, device: str, onward: "Pipeline | None"
    ) -> None:
        self.manifest, self._profile = bundle.manifest, bundle.manifest.profile
        self._languages, self._onward = (source, target), onward
        self.route: tuple[str, ...] = (source, *onward.route) if onward else (source, target)
        self.tokenizer = load_tokenizer(bundle.folder, self._profile)
        self.engine = Engine(bundle, threads, device)
        self.direction = Direction.join(self._profile, self.tokenizer, source, target)
        self._segmenter = Segmenter(self.tokenizer, source, target, self._profile.max_source_tokens)

    def run(self, texts: Sequence[Marked], options: Options, progress: Progress) -> list[Outcome]:
        how = self.search(options)
        if options.raw:
            return self._run_raw([marked.text for marked in texts], how, options, progress)
        layouts = [self._segmenter.lay_out(marked, options) for marked in texts]
        parts = [part for layout in layouts for part in layout.parts if part.ids]
        crew = self.engine.crew(len(parts), options.cores)
        wanted = 1 if self._onward else options.alternatives + 1
        chooser = Chooser(
            crew, self.tokenizer, self._segmenter, self.direction, self._languages, self._profile.unknown_id, wanted
        )
        if options.on_draft and len(parts) == 1 and not self._onward:
            how = replace(how, watch=partial(self._draft, parts[0], options))
        chooser.choose(parts, how, in_shares(progress, len(texts), len(parts)))
        if self._profile.doubting:
            warn_if_unsure(parts, self._profile.doubting, self._languages[0])
        if tagged := [layout for layout in layouts if layout.original.spans]:
            for layout in tagged:
                share_out_tags(layout)
            place_all_tags([part for part in parts if part.tags], crew, self.tokenizer, self.direction)
        if self._onward:
            _go_on(self._onward, [part for part in parts if part.choices], options)
        return [rejoin(layout, (self.route[0], self.route[-1]), how.length_penalty) for layout in layouts]

    def cut(self, text: str, options: Options) -> Iterator[str]:
        """Pieces of one sentence each, whose translations, `continuing` after the first, join up to the text's."""
        layout, last = self._segmenter.lay_out(Marked(text), options), 0
        ends = [layout.original_span(part.span)[1] for part in layout.parts if part.ids]
        for end in [*ends[:-1], len(text)]:
            yield text[last:end]
            last = end

    def search(self, options: Options) -> Search:
        # Each alternative needs a beam of its own, and they are the very hypotheses that a margin would drop.
        beam = max(options.beam or self._profile.beam, options.alternatives + 1)
        margin = math.inf if options.alternatives else self.manifest.beam_margin or math.inf
        penalty = self._profile.length_penalty if options.length_penalty is None else options.length_penalty
        watch = options.stop_if_cancelled if options.cancelled else None
        return Search(self.direction.start, self._profile.end_id, beam, penalty, margin, watch)

    def _draft(self, part: Part, options: Options, tokens: Sequence[int]) -> None:
        options.stop_if_cancelled()
        # A retry has other stand-ins, and half of a character is not yet text.
        if options.on_draft and not part.choices and (text := self.tokenizer.decode(tokens).rstrip("\ufffd")):
            options.on_draft(part.source.restore(text).text)

    def _run_raw(self, texts: Sequence[str], how: Search, options: Options, progress: Progress) -> list[Outcome]:
        sources = [self.direction.wrap(self._segmenter.raw_ids(text)) for text in texts if text.strip()]
        report = in_shares(progress, len(texts), len(sources))
        results = iter(self.engine.crew(len(sources), options.cores).decode(sources, how, report))
        outcomes = []
        for text in texts:
            if not text.strip():
                outcomes.append(Outcome([Version(Marked(text), 0.0, 0)], [], []))
                continue
            versions: dict[str, Version] = {}
            for found in (hypotheses := next(results)):
                written = self.tokenizer.decode(found.tokens)
                versions.setdefault(written, Version(Marked(written), found.log_probability, found.length))
                if len(versions) > options.alternatives:
                    break
            best = hypotheses[0]
            segment = Segment(text, next(iter(versions)), best.score, best.length)
            warnings = [] if best.ended else [warning("unfinished", "The model did not stop", text)]
            outcomes.append(Outcome(list(versions.values()), [segment], warnings))
        return outcomes


def _go_on(onward: Pipeline, parts: Sequence[Part], options: Options) -> None:
    # Text that looks like a stand-in is protected, so the stand-ins pass through.
    halfway = [Marked(part.choices[0].text, part.choices[0].tags) for part in parts]
    outcomes = onward.run(halfway, replace(options, glossary=None, continuing=False), lambda _: None)
    for part, outcome in zip(parts, outcomes, strict=True):
        first = part.choices[0]
        part.choices = [
            Choice(
                text, first.log_probability + version.log_probability, first.length + version.length, first.faults, tags
            )
            for version in outcome.versions
            for text, tags in [version.marked]
        ]
        part.warnings += [(found.code, f"{found.message}; translated from") for found in outcome.warnings]
