"""`sokuyaku tune`: fine-tunes on a user's pairs with no recipe, and installs the result only if it is better."""

import csv
import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import torch

from sokuyaku import Translator
from sokuyaku.bundle import Bundle, is_plain_name
from sokuyaku.catalog import Catalog, models_folder
from sokuyaku.documents.pairs import Languages, Pair, read_pairs
from sokuyaku.errors import OptionError, TrainingError
from sokuyaku.io.atomic import staged
from sokuyaku.scoring import chrf
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import check_destination, export_bundle
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.samples import sample_sentences
from sokuyaku_export.writing import amended, write_bundle
from sokuyaku_train.calibrating import recalibrate
from sokuyaku_train.initialization import trained_start
from sokuyaku_train.masking import as_model_reads
from sokuyaku_train.recipe import Data, Model, Recipe, Training
from sokuyaku_train.run import train

LEAST_PAIRS = 50
RATE = 4e-4
_MOST_HELD_OUT, _HELD_OUT_SHARE = 300, 10  # of each of the two parts
# How far to go from the old weights to the new. Part of the way keeps most of the gain, and most of what was known.
_BLENDS = 1.0, 0.75, 0.5, 0.25
_LEAST_KEPT = 70  # chrF between the two models' translations of everyday sentences
_LEAST_GAIN, _EXAMPLES = 0.5, 3


@dataclass(frozen=True)
class Report:
    pairs: Sequence[Pair]  # which no choice was made on
    before: Sequence[str]
    after: Sequence[str]
    kept: float | None  # None if there are no everyday sentences in the language

    def score(self, translations: Sequence[str]) -> float:
        return chrf(translations, [target for _, target in self.pairs]).score

    @property
    def is_better(self) -> bool:
        has_forgotten = self.kept is not None and self.kept < _LEAST_KEPT
        return not has_forgotten and self.score(self.after) >= self.score(self.before) + _LEAST_GAIN

    def describe(self) -> str:
        rows = zip(self.pairs, self.before, self.after, strict=True)
        changed = [(*pair, before, after) for pair, before, after in rows if before != after][:_EXAMPLES]
        lines = [f"Source: {s}\nYours:  {t}\nBefore: {before}\nAfter:  {after}\n" for s, t, before, after in changed]
        scores = f"{self.score(self.before):.1f} before, {self.score(self.after):.1f} after"
        lines.append(f"chrF on {len(self.pairs):,} pairs that were held back: {scores}.")
        if self.kept is not None:
            lines.append(f"chrF of its everyday translations against the old model's: {self.kept:.1f}.")
        return "\n".join(lines)


def fine_tune(
    files: Sequence[Path],
    source: str,
    target: str,
    name: str,
    model: str | None,
    minutes: float,
    force: bool,
    device: str,
) -> Report:
    destination = _destination(name, force)
    catalog = Catalog.open(model, source, target)
    (hop, *onward), languages = catalog.route(catalog.source), (catalog.source, catalog.target)
    if onward:
        raise TrainingError(f"No one model translates {source} to {target}, so there is none to tune.")
    test, dev, rest = _split([pair for file in files for pair in read_pairs([file], languages) if all(pair)])
    recipe = _recipe(name, hop.folder, languages, minutes, len(rest))
    old, everyday = trained_start(recipe, str(hop.folder)), sample_sentences(catalog.source)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for part, pairs in {"train": rest, "dev": dev}.items():
            with (folder / f"{part}.csv").open("w", encoding="utf-8", newline="") as stream:
                shown = (as_model_reads(pair, languages) for pair in pairs)
                csv.writer(stream).writerows([("source", "target"), *filter(None, shown)])
        train(recipe, folder, folder, folder / "run", device, progress=True)
        known = _translate(hop.folder, everyday, languages)
        new, kept = _best_blend(
            old, Checkpoint.load(folder / "run"), dev, list(zip(everyday, known, strict=True)), folder
        )
        export_bundle(new, folder / "bundle")
        sources = [text for text, _ in test]
        before, after = (_translate(bundle, sources, languages) for bundle in (hop.folder, folder / "bundle"))
        report = Report(test, before, after, kept)
        if report.is_better:
            confidence = recalibrate(folder / "bundle", new.profile.confidence, rest, [*dev, *test], languages)
            bundle = amended(
                Bundle.open(folder / "bundle"), profile=msgspec.structs.replace(new.profile, confidence=confidence)
            )
            with staged(destination) as installed:
                shutil.copytree(bundle.folder, installed)
    return report


def _destination(name: str, force: bool) -> Path:
    if not is_plain_name(name) or name.startswith(".") or name == "builtin":
        raise OptionError(f"{name!r} cannot be a model's name; give a plain one, such as my-shop.")
    if (destination := models_folder() / name).exists() and not force:
        raise OptionError(f"A model named {name} is installed; choose another name, or replace it with --force.")
    check_destination(destination)
    return destination


def _split(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """To report on, to choose by, and to learn from. A source is in only one of them."""
    by_source = dict[str, list[Pair]]()
    for pair in dict.fromkeys(pairs):
        by_source.setdefault(pair[0].casefold(), []).append(pair)
    if len(by_source) < LEAST_PAIRS:
        raise TrainingError(
            f"There are {len(by_source)} different sentences with a translation, and tuning needs {LEAST_PAIRS}. "
            "For a few terms, use a glossary."
        )
    groups = [by_source[key] for key in sorted(by_source, key=lambda key: hashlib.blake2b(key.encode()).digest())]
    count = min(_MOST_HELD_OUT, len(groups) // _HELD_OUT_SHARE)
    held = [group[0] for group in groups[: 2 * count]]
    return held[:count], held[count:], [pair for group in groups[2 * count :] for pair in group]


def _recipe(name: str, start: Path, languages: Languages, minutes: float, pairs: int) -> Recipe:
    batch_tokens = min(4000, max(600, pairs))
    return Recipe(
        name=name,
        data=Data(source=languages[0], target=languages[1], train="train.csv", dev="dev.csv"),
        model=Model(start=str(start), dropout=0.1),
        training=Training(epochs=4, minutes=minutes, batch_tokens=batch_tokens, learning_rate=RATE, weight_decay=0),
    )


def _best_blend(
    old: Checkpoint, new: Checkpoint, dev: Sequence[Pair], everyday: Sequence[Pair], folder: Path
) -> tuple[Checkpoint, float | None]:
    """The best on the dev pairs, among those that have not forgotten; and how much it has kept."""
    languages, candidates = (*new.profile.sources, *new.profile.targets), []
    (folder / "blend").mkdir()
    for share in _BLENDS if everyday else _BLENDS[2:]:
        weights = {name: (1 - share) * old.weights[name] + share * tensor for name, tensor in new.weights.items()}
        write_bundle(blend := replace(new, weights=weights), folder / "blend", "fp32", Scales())
        gained, kept = (_score(folder / "blend", pairs, (languages[0], languages[1])) for pairs in (dev, everyday))
        if kept is None or kept >= _LEAST_KEPT:
            candidates.append((gained or 0, blend, kept))
    _, best, kept = max(candidates, key=lambda candidate: candidate[0], default=(0, blend, kept))
    return best, kept


def _score(bundle: Path, pairs: Sequence[Pair], languages: Languages) -> float | None:
    sources, references = [source for source, _ in pairs], [target for _, target in pairs]
    return chrf(_translate(bundle, sources, languages), references).score if pairs else None


def _translate(bundle: Path, texts: Sequence[str], languages: Languages) -> list[str]:
    with Translator(bundle, source=languages[0], target=languages[1], threads=torch.get_num_threads()) as translator:
        return [result.text for result in translator.translate_batch(texts)]
