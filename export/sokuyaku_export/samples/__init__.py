"""Everyday sentences, model-written for this project, on which a model's behaviour can be measured."""

from pathlib import Path

from sokuyaku.languages import find_language


def sample_sentences(language: str) -> list[str]:
    """Empty for a language that has none."""
    path = Path(__file__).parent / f"{find_language(language).code}.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.is_file() else []
