"""BLEU and chrF, through sacrebleu."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from sokuyaku.errors import needing_extra

_BLEU_TOKENIZERS = {"ja": "ja-mecab", "zh": "zh"}


@dataclass(frozen=True)
class Score:
    name: str
    score: float
    signature: str


def bleu(translations: Sequence[str], references: Sequence[str], language: str) -> Score:
    if language == "ja":
        with needing_extra("Japanese BLEU", "eval"):
            import MeCab  # noqa: F401
    return _score("BLEU", BLEU(tokenize=_BLEU_TOKENIZERS.get(language, "13a")), translations, references)


def chrf(translations: Sequence[str], references: Sequence[str]) -> Score:
    return _score("chrF", CHRF(), translations, references)


def _score(name: str, metric: BLEU | CHRF, translations: Sequence[str], references: Sequence[str]) -> Score:
    return Score(name, metric.corpus_score(translations, [references]).score, str(metric.get_signature()))
