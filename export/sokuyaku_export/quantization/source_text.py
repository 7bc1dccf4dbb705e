"""Sentences in a model's source language, on which to watch it."""

import re
from collections.abc import Sequence

import numpy as np
import sentencepiece

from sokuyaku.bundle import Bundle, PieceVocabulary
from sokuyaku.languages import find_language
from sokuyaku.languages.scripts import has_letter
from sokuyaku.tokenizer import Tokenizer

_CONTROL = re.compile(r"<.+>")


def pieces_by_frequency(bundle: Bundle, tokenizer: Tokenizer, size: int) -> list[str]:
    """A vocabulary lists common tokens first, though a table that gives them other ids may be alphabetical."""
    if isinstance(vocabulary := bundle.manifest.profile.vocabulary, PieceVocabulary):
        model = sentencepiece.SentencePieceProcessor(model_proto=(bundle.folder / vocabulary.source_model).read_bytes())
        pieces = model.id_to_piece(list(range(len(model))))
    else:
        pieces = tokenizer.pieces(range(size), as_target=False)
    return [piece for piece in pieces if not _CONTROL.fullmatch(piece)]


def made_up(pieces: Sequence[str], source: str, shape: tuple[int, int], random: np.random.Generator) -> list[str]:
    """[sentences, length] pieces of the language's script. Zipf's law gives common and rare ones their due."""
    letters = find_language(source).letters
    usable = [piece for piece in pieces if letters.search(piece) or not has_letter(piece)] or pieces
    ranks = np.exp(random.uniform(0, np.log(len(usable) + 1), shape)).astype(int) - 1
    rows = ([usable[rank] for rank in row] for row in ranks.tolist())
    if any(piece.startswith("▁") for piece in pieces):
        return ["".join(row).replace("▁", " ").strip() for row in rows]
    return [" ".join(row).replace(" ##", "") for row in rows]


def written_in(sample: Sequence[str], source: str) -> list[str]:
    """The lines that are mostly in the language's script."""
    letters = find_language(source).letters
    return [line for line in sample if 2 * len(letters.findall(line)) > sum(map(str.isalpha, line))]
