"""From a caller's texts to the pipeline's passages, and from its outcomes to their translations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from sokuyaku.markup.messages import Rules, has_markup, parse_message
from sokuyaku.markup.passages import Marked, Passage
from sokuyaku.markup.splicing import Splice, rendered_span, splices
from sokuyaku.options import Options
from sokuyaku.pipeline import Pipeline, in_shares
from sokuyaku.pipeline.rejoining import score
from sokuyaku.pipeline.values import Call, Outcome, Version
from sokuyaku.results import Alternative, Translation, TranslationWarning


def translate_texts(pipeline: Pipeline, texts: Sequence[str], options: Options, call: Call) -> list[Translation]:
    messages = {
        index: list(splices([parse_message(text, 1, Rules(options.keep, pipeline.target))]))
        for index, text in enumerate(texts)
        if has_markup(text) and not options.raw and not (options.memory and options.memory.recall(text))
    }
    sources = []
    for index, text in enumerate(texts):
        sources += [passage.source for passage in messages[index]] if index in messages else [Marked(text)]
    call = call._replace(progress=in_shares(call.progress, len(texts), len(sources)))
    outcomes = iter(pipeline.run(sources, options, call))
    penalty, results = pipeline.length_penalty(options), []
    for index in range(len(texts)):
        passages = messages.get(index)
        outcome = _assemble(passages, list(islice(outcomes, len(passages)))) if passages else next(outcomes)
        best, *others = [Alternative(one.marked.text, score(*one[1:], penalty)) for one in outcome.versions]
        others.sort(key=lambda alternative: -alternative.score)
        calibrated = pipeline.is_calibrated and not options.raw
        results.append(
            Translation(best.text, best.score, outcome.warnings, others, outcome.segments, pipeline.route, calibrated)
        )
    return results


def readable_warnings(passage: Passage[Any], outcome: Outcome) -> list[TranslationWarning]:
    return [replace(found, message=passage.readable(found.message)) for found in outcome.warnings]


def _assemble(passages: Sequence[Splice], outcomes: Sequence[Outcome]) -> Outcome:
    """The first passage is a message, and the others lie within it."""
    whole = Outcome([], [], [])
    for rank in reversed(range(max(len(outcome.versions) for outcome in outcomes))):  # so that they end with the best
        versions = [outcome.versions[rank if rank < len(outcome.versions) else 0] for outcome in outcomes]
        for passage, version in zip(passages, versions, strict=True):
            passage.translation = version.marked
        total, length = sum(one.log_probability for one in versions), sum(one.length for one in versions)
        whole.versions.insert(0, Version(Marked(passages[0].render()), total, length))
    for passage, outcome in zip(passages, outcomes, strict=True):
        for found in readable_warnings(passage, outcome):
            span = rendered_span(passage, whole.versions[0].marked.text, found.span)
            whole.warnings.append(found.moved(len(whole.segments), span))
        whole.segments.extend(
            replace(segment, source=passage.readable(segment.source), text=passage.readable(segment.text))
            for segment in outcome.segments
        )
    return whole
