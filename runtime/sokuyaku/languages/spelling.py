"""Spellings that mean what a plainer one does: half-width kana, decomposed marks, curly quotes."""

import unicodedata

from sokuyaku.patterns import deferred

_WIDTHS_AND_LIGATURES = "｡-ﾟ０-９Ａ-Ｚａ-ｚﬀ-ﬆ\u00a0\u202f"
_QUOTES, _MINUS, _INVISIBLE = "‘’“”„", "\u2212", "\u00ad\u200b\u2060"
# For the regex package. It takes one letter at a time, so that offsets stay exact.
OTHER_SPELLING = rf"[ｦ-ﾝ][ﾞﾟ]|[ᄀ-ᇿ]{{2,3}}|\p{{L}}\p{{M}}++|[{_WIDTHS_AND_LIGATURES}{_QUOTES}{_MINUS}{_INVISIBLE}]"
_FOLDED = deferred(f"[{_WIDTHS_AND_LIGATURES}]+")
_PLAIN = str.maketrans(_QUOTES + _MINUS, '\'\'"""-', _INVISIBLE)


def plain_spelling(text: str) -> str:
    # Not NFKC throughout, which would turn m² into m2 and ① into 1.
    folded = _FOLDED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", folded).translate(_PLAIN)
