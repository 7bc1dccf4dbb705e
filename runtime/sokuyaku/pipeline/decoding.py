"""Gets each part its soundest translation. A faulty one goes through the remedies below, in order, then is mended."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sokuyaku.checks.faults import COSTS, UNUSABLE, cost
from sokuyaku.engine.batching import Progress, Workers
from sokuyaku.engine.search import Search
from sokuyaku.pipeline.mending import settle
from sokuyaku.pipeline.reranking import Reranker
from sokuyaku.pipeline.segmenting import Segmenter
from sokuyaku.pipeline.values import Part, Translated, unreported
from sokuyaku.protect.restating import restate
from sokuyaku.protect.syntax import Kept, Kind
from sokuyaku.tokenizer import Direction

_WIDER = 4
_WORTH_A_WIDER_BEAM = {"untranslated", "placeholder-order", "placement", "incomplete", "unwritable"}
# Forced into an order that costs it more than this, in nats, a model has only swapped the placeholders' roles.
_MOST_FOR_ORDER = 8

Attempt = tuple[Part, Search] | None


@dataclass(frozen=True)
class Decoder:
    workers: Workers
    direction: Direction
    segmenter: Segmenter
    reranker: Reranker
    search: Search

    def translate(self, parts: Sequence[Part], progress: Progress) -> list[Translated]:
        results = self._decode(parts, self.search, progress)
        faulty = [index for index, result in enumerate(results) if not result.choices or result.choices[0].faults]
        remedies = self._with_stand_ins, self._with_units_kept, self._with_wider_beam, self._with_order_enforced
        for remedy in remedies if faulty else ():
            for index, retried in self._retry({index: results[index] for index in faulty}, remedy).items():
                if self._is_better(retried, results[index]):
                    results[index] = retried
        return [settle(result, self.reranker.languages) for result in results]

    def _with_stand_ins(self, result: Translated, with_units: bool = False) -> Attempt:
        """A model copies a stand-in more surely than a number, a name or a symbol."""
        source, faults = result.part.source, result.choices[0].faults
        kept = [(span, Kept(source.plain[slice(*span)], Kind.TERM)) for fault in faults for span in fault.words]
        for fault in faults:
            for quantity in fault.quantities:
                whole = with_units or fault.code == "unit"
                span, text = restate(quantity, source.plain, *self.reranker.languages, whole)
                kept.append((span, Kept(text, Kind.QUANTITY)))
        has_lost_count = source.shows_counts and cost(faults) >= COSTS["number"]
        if not kept and not has_lost_count:
            return None
        return self.segmenter.with_source(result.part, source.with_kept(kept)), self._plain_search

    def _with_units_kept(self, result: Translated) -> Attempt:
        has_units = any(one.units for fault in result.choices[0].faults for one in fault.quantities)
        return self._with_stand_ins(result, with_units=True) if has_units else None

    def _with_wider_beam(self, result: Translated) -> Attempt:
        if _WORTH_A_WIDER_BEAM.isdisjoint(fault.code for fault in result.choices[0].faults):
            return None
        # A model that has wandered off is brought back by not rewarding length.
        has_wandered = cost(result.choices[0].faults) == UNUSABLE
        return result.part, replace(self._wider_search, length_penalty=0) if has_wandered else self._wider_search

    def _with_order_enforced(self, result: Translated) -> Attempt:
        if all(fault.code != "placeholder-order" for fault in result.choices[0].faults):
            return None
        source, decode = result.part.source, self.reranker.tokenizer.decode

        def allows(tokens: Sequence[int]) -> bool:
            return source.starts_in_order(source.read_back(decode(tokens[:-1])), source.read_back(decode(tokens)))

        return result.part, replace(self._wider_search, allows=allows)

    def _is_better(self, retried: Translated, first: Translated) -> bool:
        if not retried.choices:
            return False
        new, old = retried.choices[0], first.choices[0]
        is_forced = any(fault.code == "placeholder-order" for fault in old.faults)
        if is_forced and new.log_probability < old.log_probability - _MOST_FOR_ORDER:
            return False
        return cost(new.faults) < cost(old.faults) and (
            cost(old.faults) == UNUSABLE or self.reranker.merit(new) > self.reranker.merit(old)
        )

    def _retry(self, results: dict[int, Translated], remedy: Callable[[Translated], Attempt]) -> dict[int, Translated]:
        by_search: dict[Search, dict[int, Part]] = {}
        for index, result in results.items():
            if result.choices and (attempt := remedy(result)) and attempt[0].ids:
                by_search.setdefault(attempt[1], {})[index] = attempt[0]
        return {
            index: result
            for search, parts in by_search.items()
            for index, result in zip(parts, self._decode(list(parts.values()), search, unreported), strict=True)
        }

    def _decode(self, parts: Sequence[Part], search: Search, progress: Progress) -> list[Translated]:
        found = self.workers.decode([self.direction.wrap(part.ids) for part in parts], search, progress)
        return [Translated(part, self.reranker.rank(part, own)) for part, own in zip(parts, found, strict=True)]

    @property
    def _plain_search(self) -> Search:
        return replace(self.search, on_draft=None)

    @property
    def _wider_search(self) -> Search:
        return replace(self._plain_search, beam=self.search.beam + _WIDER, margin=math.inf)
