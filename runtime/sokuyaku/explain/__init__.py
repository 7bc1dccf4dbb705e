"""One sentence's way through a model, in numbers."""

import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from sokuyaku.engine.portable import attention_of
from sokuyaku.engine.search import normalise
from sokuyaku.engine.session import Array
from sokuyaku.errors import InputError, OptionError
from sokuyaku.io.atomic import staged
from sokuyaku.languages.scripts import is_inside_word
from sokuyaku.languages.spelling import plain_spelling
from sokuyaku.options import Options
from sokuyaku.pipeline import Pipeline
from sokuyaku.pipeline.aligning import word_weights
from sokuyaku.rewriting import Span
from sokuyaku.tokenizer import without_spaces

MAX_TOKENS = 128
_POSITIONS = 64
_CANDIDATES = 5


@dataclass(frozen=True)
class Explanation:
    """Each attention is [layers, heads, queries, keys], or None if the model has none of that kind."""

    model: str
    text: str
    translation: str
    source_tokens: list[str]  # with the markers
    source_ids: list[int]
    read_tokens: list[str]  # by the decoder, one a step
    target_tokens: list[str]  # that it writes, one a step
    target_ids: list[int]
    log_probabilities: Array  # of each target token
    score: float  # as a Translation's
    candidates: list[list[tuple[str, float]]]  # each step's likeliest tokens, with their probabilities
    encoder_attention: Array | None
    decoder_attention: Array | None
    cross_attention: Array | None
    alignments: list[tuple[Span, Span]]  # each word of `translation`, second, with its word in `text`
    positions: Array | None  # [64, width] as added to the embeddings, or T5's bias [heads, 64, 64]
    arrays: dict[str, Array]  # by name: [tokens, width], or [heads, tokens, size] within attention

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained web page."""
        from sokuyaku.explain.page import render

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise OptionError(f"The page is HTML, so end the name {Path(path).name} in .html.")
        with staged(Path(path)) as new:
            new.write_text(render(self), encoding="utf-8")


def explain(pipeline: Pipeline, text: str, translation: str | None) -> Explanation:
    if len(pipeline.route) > 2:
        raise OptionError("These languages need two models, through English; explain one at a time.")
    tokenizer, direction, profile = pipeline.tokenizer, pipeline.direction, pipeline.manifest.profile
    text = plain_spelling(text.strip())
    ids, source_spans = _located(pipeline, text, as_target=False)
    source = direction.wrap(ids)
    if translation is None:
        ((best, *_),) = pipeline.engine.workers(1).decode([source], pipeline.search(Options(raw=True)), lambda _: None)
        written, translation = list(best.tokens), tokenizer.decode(best.tokens)
        # A token ends where the decoding of all the tokens up to it does.
        ends = [len(tokenizer.decode(written[:count])) for count in range(len(written) + 1)]
        target_spans = without_spaces(translation, list(pairwise(ends)))
    else:
        written, target_spans = _located(pipeline, translation, as_target=True)
    read, stepper = [*direction.start, *written], pipeline.engine.explainer()
    encoded, *steps = stepper.show(source, read)
    target = [*read[1:], profile.end_id]
    scores = np.concatenate([step.pop("log_probabilities")[0] for step in steps])
    chosen, likeliest = scores[np.arange(len(target)), target], np.argsort(-scores)[:, :_CANDIDATES]
    cross = attention_of(steps, "cross_attention")
    links = [] if cross is None else word_weights(cross, direction).argmax(axis=1).tolist()
    words = {
        _word(translation, span): _word(text, source_spans[link])
        for link, span in [*zip(links, target_spans, strict=False)][::-1]
    }
    (long,) = stepper.show([0] * _POSITIONS, [])
    return Explanation(
        model=profile.name,
        text=text,
        translation=translation,
        source_tokens=tokenizer.pieces(source, as_target=False),
        source_ids=source,
        read_tokens=tokenizer.pieces(read, as_target=True),
        target_tokens=tokenizer.pieces(target, as_target=True),
        target_ids=target,
        log_probabilities=chosen,
        score=normalise(float(chosen[len(direction.start) - 1 :].sum()), len(target), profile.length_penalty),
        candidates=[
            list(zip(tokenizer.pieces(best.tolist(), as_target=True), np.exp(row[best]).tolist(), strict=True))
            for row, best in zip(scores, likeliest, strict=True)
        ],
        encoder_attention=attention_of([encoded], "self_attention"),
        decoder_attention=attention_of(steps, "self_attention"),
        cross_attention=cross,
        alignments=[(words[span], span) for span in sorted(words) if span[0] < span[1]],
        positions=next(
            (_plain(long[name]) for name in ("encoder.positions", "encoder.position_bias") if name in long), None
        ),
        arrays={name: _plain(array) for name, array in encoded.items()} | _over_steps(steps),
    )


def _located(pipeline: Pipeline, text: str, as_target: bool) -> tuple[list[int], list[Span]]:
    ids, spans = pipeline.tokenizer.locate(text[: 64 * MAX_TOKENS], as_target)
    if not 0 < len(ids) <= MAX_TOKENS or len(text) > 64 * MAX_TOKENS:
        raise InputError(f"A sentence to explain must have from 1 to {MAX_TOKENS} tokens.")
    return ids, spans


def _word(text: str, span: Span) -> Span:
    start, end = span
    while is_inside_word(text, start):
        start -= 1
    while is_inside_word(text, end):
        end += 1
    return start, end


def _plain(array: Array) -> Array:
    """Without the axis of one sentence."""
    return array[0] if array.ndim == 4 else array.reshape(len(array), -1)


def _over_steps(steps: list[dict[str, Array]]) -> dict[str, Array]:
    """All but those that grow with each step, such as the masked attention's weights."""
    names = (name for name, array in steps[0].items() if array.shape == steps[-1][name].shape)
    return {name: np.concatenate([_plain(step[name]) for step in steps], axis=-2) for name in names}
