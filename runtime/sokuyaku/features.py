"""Text as numbers: tokens, n-grams, ids, one-hot rows and bags of words."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Literal, Self, get_args

import numpy as np
import regex
from numpy.typing import NDArray

from sokuyaku.arguments import check_count
from sokuyaku.bundle import Bundle
from sokuyaku.catalog import model_folder
from sokuyaku.errors import InputError, OptionError, needing_extra
from sokuyaku.languages.morphemes import morphemes
from sokuyaku.tokenizer import load_tokenizer

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Unit = Literal["word", "morpheme", "subword", "character"]
Tokens = Sequence[str]
MARKS = PADDING, START, END, UNKNOWN = "[PAD]", "[START]", "[END]", "[UNK]"
MAX_NGRAM = 32


def splitter(unit: Unit, model: str | os.PathLike[str] = "builtin") -> Callable[[str], list[str]]:
    """A function from a text to its tokens. Subwords are those of `model`."""
    match unit:
        case "word":
            return regex.compile(r"\w+").findall
        case "morpheme":
            return lambda text: [token for token in morphemes(text) if not token.isspace()]
        case "character":
            return lambda text: list(regex.sub(r"\s\s+", " ", text))
        case "subword":
            bundle = Bundle.open(model_folder(model))
            tokenizer = load_tokenizer(bundle.folder, bundle.manifest.profile)
            return lambda text: tokenizer.pieces(tokenizer.encode(text), as_target=False)
    raise OptionError(f"The unit must be one of {', '.join(get_args(Unit))}, not {unit!r}.")


def ngrams(tokens: Tokens, shortest: int, longest: int | None = None, joiner: str = " ") -> list[str]:
    """Every run of that many tokens, the shorter first. For characters, join with ""."""
    check_count("An n-gram's length", shortest, 1, MAX_NGRAM)
    check_count("The longest n-gram's length", longest := longest or shortest, shortest, MAX_NGRAM)
    sizes = range(shortest, longest + 1)
    return [joiner.join(tokens[at : at + size]) for size in sizes for at in range(len(tokens) - size + 1)]


class Vocabulary:
    """Numbers tokens in the order given. Each method takes documents, and a document is a list of tokens."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self.tokens = list(tokens)
        self._columns = {token: column for column, token in enumerate(self.tokens)}
        if len(self._columns) < len(self.tokens):
            raise InputError(f"The vocabulary lists {Counter(self.tokens).most_common(1)[0][0]!r} more than once.")

    @classmethod
    def learn(cls, documents: Iterable[Tokens], size: int | None = None, min_count: int = 1) -> Self:
        """The `size` commonest tokens, in alphabetical order."""
        counts = Counter(chain.from_iterable(map(_checked, documents)))
        return cls(sorted(token for token, count in counts.most_common(size) if count >= min_count))

    def __len__(self) -> int:
        return len(self.tokens)

    def ids(self, documents: Iterable[Tokens]) -> NDArray[np.int64]:
        """[documents, longest + 2]: each with its start and end, then padding. They index `[*MARKS, *self.tokens]`."""
        unknown = MARKS.index(UNKNOWN) - len(MARKS)
        rows = [[self._columns.get(token, unknown) + len(MARKS) for token in _checked(one)] for one in documents]
        ids = np.full((len(rows), max(map(len, rows), default=0) + 2), MARKS.index(PADDING))
        for padded, row in zip(ids, rows, strict=True):
            padded[: len(row) + 2] = MARKS.index(START), *row, MARKS.index(END)
        return ids

    def columns(self, document: Tokens) -> list[int]:
        """Each known token's place in the vocabulary."""
        return [self._columns[token] for token in _checked(document) if token in self._columns]

    def bag_of_words(self, documents: Iterable[Tokens]) -> "csr_array":
        """Sparse counts, [documents, vocabulary]. Unknown tokens are not counted."""
        with needing_extra("A sparse matrix", "sparse"):
            from scipy.sparse import csr_array

        rows = [np.array(self.columns(document), np.int32) for document in documents]
        columns = np.concatenate([np.zeros(0, np.int32), *rows])
        starts = np.cumsum([0, *map(len, rows)])
        counts = csr_array((np.ones(len(columns), np.int64), columns, starts), shape=(len(rows), len(self)))
        counts.sum_duplicates()
        return counts

    def one_hot(self, document: Tokens) -> "csr_array":
        """Sparse, [tokens, vocabulary]. An unknown token's row is all zeros."""
        return self.bag_of_words([token] for token in _checked(document))


def _checked(document: Tokens) -> Tokens:
    if isinstance(document, str):
        raise OptionError("A document must be a list of tokens, not a str; cut it with sokuyaku.features.splitter.")
    return document
