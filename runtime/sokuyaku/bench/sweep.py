"""What to measure: the sentences, and every combination of the settings."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Self

import msgspec

from sokuyaku.bench.records import Job, Measurement, Setting
from sokuyaku.bench.trial import measure_in_fresh_process
from sokuyaku.catalog import Catalog
from sokuyaku.engine.cores import usable_cores
from sokuyaku.errors import LanguageError, OptionError, needing_extra
from sokuyaku.io.files import read_aligned, read_text

_SAMPLE = Path(__file__).with_name("sample.tsv")


def list_settings(
    models: Sequence[str],
    source: str | None,
    target: str | None,
    devices: Sequence[str],
    beams: Sequence[int],
    threads: Sequence[int],
    batches: Sequence[int],
) -> tuple[list[Setting], str, str]:
    """The settings and their one direction. Without `beams`: greedy, and each model's own beam."""
    settings, directions = [], set()
    for model in models or [_usual_model(source, target)]:
        catalog = Catalog.open(model, source, target)
        directions.add((catalog.source, catalog.target))
        own = sorted({1, catalog.profiles[catalog.route(catalog.source)[0].folder].beam})
        for device, beam, count, batch in product(devices, beams or own, threads or [usable_cores()], batches):
            settings.append(Setting(model=model, device=device, beam=beam, threads=count, batch=batch))
    if len(directions) > 1:
        raise LanguageError("The models translate different languages; choose one direction with --from and --to.")
    source, target = directions.pop()
    return list(dict.fromkeys(settings)), source, target


def _usual_model(source: str | None, target: str | None) -> str:
    catalog = Catalog.open(None, source, target)
    first, *second = catalog.route(catalog.source)
    return f"{catalog.source}-{catalog.target}" if second else first.folder.name


@dataclass(frozen=True)
class Workload:
    source: str
    target: str
    sentences: list[str]
    references: list[str] | None

    @classmethod
    def read(cls, source: str, target: str, sentences: Path | None, references: Path | None) -> Self:
        if sentences is None:
            if references:
                raise OptionError("--reference needs the --source that it translates.")
            columns = zip(*(line.split("\t") for line in read_text(_SAMPLE).splitlines()), strict=True)
            sample = {language: texts for language, *texts in columns}
            if source not in sample:
                raise OptionError(
                    f"The sample is in {' and '.join(sample)} only; give your own sentences with --source."
                )
            return cls(source, target, sample[source], None)
        pairs = read_aligned(sentences, references or sentences, (source, target if references else source))
        kept = [(sentence, reference) for sentence, reference in pairs if sentence]
        return cls(source, target, [pair[0] for pair in kept], [pair[1] for pair in kept] if references else None)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(msgspec.json.encode([self.source, self.target, self.sentences])).hexdigest()

    def measure(self, setting: Setting, rounds: int) -> Measurement:
        if self.references:
            with needing_extra("chrF", "eval"):
                from sokuyaku.scoring import chrf
        job = Job(
            setting=setting,
            source=self.source,
            target=self.target,
            sentences=self.sentences,
            rounds=rounds,
            launched=time.time(),
        )
        measurement = measure_in_fresh_process(job)
        if not self.references:
            return measurement
        return msgspec.structs.replace(measurement, chrf=chrf(measurement.translations, self.references).score)
