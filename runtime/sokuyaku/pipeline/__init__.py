"""The one way through, for one direction: segment and protect, decode and rerank, align, rejoin."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from sokuyaku.checks.faults import Fault
from sokuyaku.engine.batching import Engine, Progress, Workers
from sokuyaku.engine.search import Search
from sokuyaku.errors import OptionError
from sokuyaku.languages import Language
from sokuyaku.markup.passages import Marked
from sokuyaku.options import Options
from sokuyaku.pipeline.aligning import Aligner, share_out_tags
from sokuyaku.pipeline.confidence import with_doubt
from sokuyaku.pipeline.decoding import Decoder
from sokuyaku.pipeline.rejoining import Joiner, warning
from sokuyaku.pipeline.reranking import Reranker
from sokuyaku.pipeline.segmenting import Segmenter
from sokuyaku.pipeline.spreading import Processes
from sokuyaku.pipeline.unwritable import MissingCapitals
from sokuyaku.pipeline.values import Call, Choice, Layout, Outcome, Part, Translated, Version
from sokuyaku.results import Segment
from sokuyaku.tokenizer import Direction, load_tokenizer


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
    """`codes` are the model's own for the two `languages`.

    With `onward`, the target is a pivot, and each sentence goes on from there with its stand-ins and tags.
    """

    def __init__(
        self, engine: Engine, codes: tuple[str, str], languages: tuple[Language, Language], onward: "Pipeline | None"
    ) -> None:
        self.engine, self.manifest, self._profile = engine, engine.bundle.manifest, engine.bundle.manifest.profile
        self._languages, self._onward = languages, onward
        self.target: Language = onward.target if onward else languages[1]
        self.route: tuple[str, ...] = (codes[0], *onward.route) if onward else codes
        self.is_calibrated: bool = bool(self._profile.confidence) and (not onward or onward.is_calibrated)
        self.tokenizer = load_tokenizer(engine.bundle.folder, self._profile)
        self._directions = {
            formality: Direction.join(self._profile, self.tokenizer, *codes, formality)
            for formality in ("auto", *self._profile.targets[codes[1]].formalities)
        }
        self.direction = self._directions["auto"]
        self._segmenter = Segmenter(self.tokenizer, *languages, self._profile.max_source_tokens, self.manifest.habits)
        self.processes: Processes | None = None
        self._capitals = MissingCapitals(self.tokenizer, self._profile.unknown_id)

    def run(self, texts: Sequence[Marked], options: Options, call: Call) -> list[Outcome]:
        self.check_options(options)
        if self.processes and (outcomes := self.processes.run(texts, options, call)):
            return outcomes
        if options.raw:
            return self._run_raw([marked.text for marked in texts], options, call)
        layouts = [self._segmenter.lay_out(marked, options) for marked in texts]
        workers, by_text = self._decode(layouts, options, call)
        tags = [share for layout, own in zip(layouts, by_text, strict=True) for share in share_out_tags(layout, own)]
        aligner = Aligner(workers, self.tokenizer, self._direction(options), self._languages[1])
        results = aligner.align([result for own in by_text for result in own], tags)
        remaining = iter(_go_on(self._onward, results, options, call) if self._onward else results)
        joiner = Joiner(self._languages[0], self.target, self.length_penalty(options), call.continuing)
        return [joiner.rejoin(layout, list(islice(remaining, len(layout.parts)))) for layout in layouts]

    def sentences(self, texts: Sequence[str], options: Options) -> list[list[Translated]]:
        """Each text's sentences as this model alone translates them, for calibration."""
        return self._decode([self._segmenter.lay_out(Marked(text), options) for text in texts], options, Call())[1]

    def check_options(self, options: Options) -> None:
        if self._onward and options.raw:
            raise OptionError("raw=True gives one model's own output, but these languages need two, through English.")
        if self._onward:
            self._onward.check_options(options)
        elif options.formality and options.formality not in self._directions:
            raise OptionError(
                f"{self._profile.name} has no {options.formality} form of {self.route[-1]}; leave formality out."
            )

    def cut(self, text: str, options: Options) -> Iterator[str]:
        """Pieces of one sentence each, whose translations, `continuing` after the first, join up to the text's."""
        layout, last = self._segmenter.lay_out(Marked(text), options), 0
        sentences = [
            part.sentence for part in layout.parts if (part.ids or part.remembered) and not part.sentence.is_label
        ]
        for end in [*(layout.original_span(sentence.outer)[1] for sentence in sentences[:-1]), len(text)]:
            yield text[last:end]
            last = end

    def length_penalty(self, options: Options) -> float:
        return self._profile.length_penalty if options.length_penalty is None else options.length_penalty

    def search(self, options: Options) -> Search:
        # Each alternative needs a beam of its own, and they are the very hypotheses that a margin would drop.
        beam = max(options.beam or self._profile.beam, options.alternatives + 1)
        margin = math.inf if options.alternatives else self.manifest.beam_margin or math.inf
        stop = options.stop_if_cancelled if options.cancelled else None
        start = self._direction(options).start
        return Search(start, self._profile.end_id, beam, self.length_penalty(options), margin, stop)

    def _decode(
        self, layouts: Sequence[Layout], options: Options, call: Call
    ) -> tuple[Workers, list[list[Translated]]]:
        parts = [part for layout in layouts for part in layout.parts if part.ids]
        workers, search = self.engine.workers(len(parts), call.cores), self.search(options)
        if call.on_draft and len(parts) == 1 and not self._onward:
            search = replace(search, on_draft=partial(self._draft, parts[0], call.on_draft))
        wanted = 1 if self._onward else options.alternatives + 1
        formality = self._formality(options)
        reranker = Reranker(self.tokenizer, self._languages, self._capitals, search.length_penalty, wanted, formality)
        decoder = Decoder(workers, self._direction(options), self._segmenter, reranker, search)
        decoded = map(self._judged, decoder.translate(parts, in_shares(call.progress, len(layouts), len(parts))))
        return workers, [[next(decoded) if part.ids else _without_model(part) for part in one.parts] for one in layouts]

    def _formality(self, options: Options) -> str:
        asked = options.formality or ("auto" if options.raw else "polite")
        return asked if asked in self._directions else "auto"

    def _direction(self, options: Options) -> Direction:
        return self._directions[self._formality(options)]

    def _judged(self, result: Translated) -> Translated:
        confidence = self._profile.confidence
        return with_doubt(result, confidence, self.route[0], self.tokenizer) if confidence else result

    def _draft(self, part: Part, show: Callable[[str], object], tokens: Sequence[int]) -> None:
        if text := self.tokenizer.decode(tokens).rstrip("\ufffd"):  # half of a character is not yet text
            show(part.source.restore(part.source.read_back(text)).text)

    def _run_raw(self, texts: Sequence[str], options: Options, call: Call) -> list[Outcome]:
        sources = [self._direction(options).wrap(self._segmenter.raw_ids(text)) for text in texts if text.strip()]
        report = in_shares(call.progress, len(texts), len(sources))
        results = iter(self.engine.workers(len(sources), call.cores).decode(sources, self.search(options), report))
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
            best, written = hypotheses[0], next(iter(versions))
            faults = [] if best.ended else [Fault("unfinished", "The model did not stop")]
            warnings = [warning(fault, text, 0, (0, len(written))) for fault in faults]
            outcomes.append(
                Outcome(list(versions.values()), [Segment(text, written, best.score, best.length)], warnings)
            )
        return outcomes


def _without_model(part: Part) -> Translated:
    remembered = part.remembered
    return Translated(part, [Choice(remembered.text, 0.0, 0, tags=remembered.spans)] if remembered else ())


def _go_on(onward: Pipeline, results: Sequence[Translated], options: Options, call: Call) -> Iterator[Translated]:
    # Text that looks like a stand-in is protected, so the stand-ins pass through.
    halfway = [Marked(one.choices[0].text, one.choices[0].tags) for one in results if one.choices and one.part.ids]
    outcomes = iter(onward.run(halfway, replace(options, glossary=None, memory=None, keep=()), Call(cores=call.cores)))
    for result in results:
        if not (result.choices and result.part.ids):
            yield result
            continue
        first, outcome = result.choices[0], next(outcomes)
        choices = [
            Choice(marked.text, first.log_probability + log_probability, first.length + length, tags=marked.spans)
            for marked, log_probability, length in outcome.versions
        ]
        warnings = [Fault(found.code, f"{found.message}; translated from") for found in outcome.warnings]
        if not result.part.source.is_in_order(choices[0].text):
            cause = "The models cannot keep the unnumbered placeholders in order, so the source is kept; number them"
            yield Translated(result.part, (), [Fault("placeholder-order", cause)])
        else:
            yield result._replace(choices=choices, warnings=[*result.warnings, *warnings])
