"""The built-in model's scores, and how often its `unsure` warning fires.

    python benchmarks/builtin_model.py tatoeba/test ntrex/ntrex

Each argument is the stem of a .ja and a .en file. It exits with 1 if a target is missed.
"""

import sys
from pathlib import Path
from statistics import fmean

import click
from sacrebleu.metrics.chrf import CHRF

from sokuyaku import Translator
from sokuyaku.bench.tables import format_table
from sokuyaku.io.files import read_aligned
from sokuyaku.scoring import bleu, chrf
from sokuyaku_train.calibrating import BAD_CHRF, GOOD_CHRF

TARGET_BLEU = {"en": 35, "ja": 28}
LEAST_OF_BAD, MOST_OF_GOOD = 0.85, 0.05


def measure(stem, source, target):
    sources, references = zip(*read_aligned(Path(f"{stem}.{source}"), Path(f"{stem}.{target}")), strict=True)
    with Translator("builtin", source=source, target=target) as translator:
        results = translator.translate_batch(sources)
    texts, metric = [result.text for result in results], CHRF()
    lines = [
        (metric.sentence_score(result.text, [reference]).score, any(one.code == "unsure" for one in result.warnings))
        for result, reference in zip(results, references, strict=True)
    ]
    return {
        "BLEU": bleu(texts, references, target).score,
        "chrF": chrf(texts, references).score,
        "unsure": fmean(warned for _, warned in lines),
        "of bad": fmean(warned for score, warned in lines if score < BAD_CHRF),
        "of good": fmean([warned for score, warned in lines if score > GOOD_CHRF] or [float("nan")]),
    }


@click.command(help=__doc__)
@click.argument("everyday", type=Path)
@click.argument("news", type=Path)
def main(everyday, news):
    rows, missed = [], False
    for source, target in ("ja", "en"), ("en", "ja"):
        easy, hard = (measure(stem, source, target) for stem in (everyday, news))
        missed |= easy["BLEU"] < TARGET_BLEU[target] or easy["of good"] > MOST_OF_GOOD or hard["of bad"] < LEAST_OF_BAD
        for stem, figures in (everyday, easy), (news, hard):
            rows.append({"text": stem.name, "into": target} | {name: f"{value:.3f}" for name, value in figures.items()})
    print(format_table(rows))
    sys.exit(missed)


if __name__ == "__main__":
    main()
