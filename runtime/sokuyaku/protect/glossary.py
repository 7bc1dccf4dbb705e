"""Terms whose translation the user decides."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sokuyaku.errors import OptionError
from sokuyaku.languages.scripts import is_inside_word
from sokuyaku.languages.spelling import plain_spelling
from sokuyaku.rewriting import Edit

_LEAST_INFLECTED = 3  # letters; with an ending, a shorter term is likelier another word


class Terms:
    """Finds a glossary's terms in a text."""

    def __init__(self, terms: Mapping[str, str | None]) -> None:
        if not isinstance(terms, Mapping):
            raise OptionError(f"A glossary must be a dict or a Glossary, not {type(terms).__name__}.")
        exact, recased = dict[str, str](), dict[str, str]()
        for term, translation in terms.items():
            _check_entry(term, translation)
            plain = plain_spelling(term.strip())
            exact[plain] = translation or term.strip()
            if plain.islower():
                recased |= {form: translation or form for form in (plain.capitalize(), plain.title(), plain.upper())}
        self._terms = recased | exact
        lengths = defaultdict(set)
        for term in self._terms:
            lengths[term[0]].add(len(term))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def entries(self) -> list[tuple[str, str]]:
        """Every form of a term that matches, with its translation."""
        return sorted(self._terms.items())

    def __len__(self) -> int:
        return len(self._terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Terms) and self._terms == other._terms

    def find(self, text: str, endings: Sequence[str] = ()) -> Iterator[Edit]:
        """The longest term at each place, from the left, with its translation. A word may have one of the endings."""
        end = 0
        for start, character in enumerate(text):
            if start < end or character not in self._lengths or is_inside_word(text, start):
                continue
            for length in self._lengths[character]:
                if (term := text[start : start + length]) not in self._terms:
                    continue
                allowed = ("", *endings) if len(term) >= _LEAST_INFLECTED else ("",)
                ends = (start + len(term + one) for one in allowed if text.startswith(one, start + len(term)))
                if whole := next((place for place in ends if not is_inside_word(text, place)), None):
                    end, translation = whole, self._terms[term]
                    yield (
                        start,
                        end,
                        text[start:end] if end > start + len(term) and translation == term else translation,
                    )
                    break


def _check_entry(term: object, translation: object) -> None:
    if not isinstance(term, str) or not isinstance(translation, str | None):
        raise OptionError(f"A glossary maps str to str or None, which {term!r}: {translation!r} does not.")
    if not plain_spelling(term).strip():
        raise OptionError("A glossary's term cannot be empty.")
    if len(f"{term}{translation}.".splitlines()) > 1:
        raise OptionError(f"The glossary's entry for {term!r} has a line end in it.")
