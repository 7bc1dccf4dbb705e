"""BLEU and chrF, through sacrebleu."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from sokuyaku.errors import MissingExtraError

_BLEU_TOKENIZERS = {"ja": "ja-mecab", "zh": "zh"}


@dataclass(frozen=True)
class Score:
    name: str
    score: float
    signature: str


def score_translations(translations: Sequence[str], references: Sequence[str], language: str) -> list[Score]:
    try:
        bleu = BLEU(tokenize=_BLEU_TOKENIZERS.get(language, "13a"))
    except RuntimeError as cause:
        raise MissingExtraError("Japanese BLEU", "MeCab", "train") from cause
    return [
        Score(name, metric.corpus_score(translations, [references]).score, str(metric.get_signature()))
        for name, metric in [("BLEU", bleu), ("chrF", CHRF())]
    ]
