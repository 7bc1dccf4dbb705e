"""What languages are like: one record each, with neutral defaults for any other."""

from sokuyaku.languages.codes import find_language, language_tag, match_code
from sokuyaku.languages.language import Language

__all__ = ["Language", "find_language", "language_tag", "match_code"]
