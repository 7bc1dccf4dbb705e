"""The built-in model's scores, how often its `unsure` warning fires, and how well it keeps to a formality.

    python benchmarks/builtin_model.py CORPORA

docs/builtin-model.md gives the layout of CORPORA. It exits with 1 if a target is missed.
"""

import sys
from pathlib import Path
from statistics import fmean

import click
from sacrebleu.metrics.chrf import CHRF

from sokuyaku import Translator
from sokuyaku.bench.tables import format_table
from sokuyaku.io.files import read_aligned
from sokuyaku.languages.formality import FORMALITIES, formality_of
from sokuyaku.scoring import bleu, chrf
from sokuyaku_train.calibrating import BAD_CHRF, GOOD_CHRF

# Each test set's formality, its measure, and the targets into English and Japanese.
TESTS = {
    "jaen_eval/software.test": (None, "chrF", {"en": 55, "ja": 47}),
    "jaen_eval/chat.test": (None, "BLEU", {"en": 18, "ja": 18}),
    "ntrex/ntrex": ("auto", "BLEU", {"en": 12.5, "ja": 14}),
    "tatoeba/test": ("auto", "BLEU", {"en": 35, "ja": 28.5}),
}
MOST_OF_GOOD, LEAST_HELD = 0.05, 0.95


def read(stem, translator):
    paths = (Path(f"{stem}.{language}") for language in (translator.source, translator.target))
    return zip(*read_aligned(*paths), strict=True)


def measure(translator, stem, formality):
    sources, references = read(stem, translator)
    results = translator.translate_batch(sources, formality=formality)
    texts, metric = [result.text for result in results], CHRF()
    lines = [
        (metric.sentence_score(result.text, [reference]).score, any(one.code == "unsure" for one in result.warnings))
        for result, reference in zip(results, references, strict=True)
    ]
    return {
        "BLEU": bleu(texts, references, translator.target).score,
        "chrF": chrf(texts, references).score,
        "unsure": fmean(warned for _, warned in lines),
        "of bad": fmean([warned for score, warned in lines if score < BAD_CHRF] or [float("nan")]),
        "of good": fmean([warned for score, warned in lines if score > GOOD_CHRF] or [float("nan")]),
    }


def held(translator, stem, formality):
    """Among the translations that have a formality at all, the share in the one asked for."""
    sources, _ = read(stem, translator)
    found = (formality_of(result.text) for result in translator.translate_batch(sources, formality=formality))
    return fmean(one == formality for one in found if one)


@click.command(help=__doc__)
@click.argument("corpora", type=Path)
@click.option("--model", default="builtin", show_default=True)
def main(corpora, model):
    rows, shares, missed = [], [], False
    for source, target in ("ja", "en"), ("en", "ja"):
        with Translator(model, source=source, target=target) as translator:
            for stem, (formality, name, targets) in TESTS.items():
                figures = measure(translator, corpora / stem, formality)
                missed |= figures[name] < targets[target] or figures["of good"] > MOST_OF_GOOD
                rows.append({"text": stem, "into": target} | {key: f"{value:.3f}" for key, value in figures.items()})
            for formality in FORMALITIES.get(target, ()):
                share = held(translator, corpora / "jaen_eval/chat.test", formality)
                missed |= share < LEAST_HELD
                shares.append(f"{formality} holds in {share:.1%} of chat")
    print(format_table(rows), *shares, sep="\n")
    sys.exit(missed)


if __name__ == "__main__":
    main()
