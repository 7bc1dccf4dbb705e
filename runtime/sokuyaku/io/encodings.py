"""Which encoding a file is in, among those that its language is saved in."""

import codecs
from collections.abc import Collection

from sokuyaku.errors import InputError, OptionError
from sokuyaku.languages import find_language
from sokuyaku.languages.records import RECORDS

ADVICE = "save it as UTF-8, or give --encoding to a command that takes it"
_UNICODE = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"
_WESTERN = ("cp1252",)
_LEGACY = {encoding for record in RECORDS.values() for encoding in record.encodings.split()}
_UNSTATED = "ja", "en"
_TELLING = 0.2  # chardet's own threshold of confidence
_TELLING_BYTES = 64


def detect_encoding(data: bytes, name: str, languages: Collection[str], declared: str = "", whole: bool = True) -> str:
    """The text is in one of `languages`, if any are known. Unless it is `whole`, it may stop within a character."""
    if _is_utf8(data, whole):
        return "utf-8-sig"
    import chardet  # slow, and most files are UTF-8
    from chardet.registry import lookup_encoding

    # Given every encoding to choose from, a detector misreads short files.
    families = {find_language(code).encodings for code in set(languages) - {"auto"} or _UNSTATED}
    declared = lookup_encoding(declared) or "utf-8"
    own = {*_UNICODE, *(encoding for family in families for encoding in family.split()), declared}
    ranking = chardet.detect_all(
        data,
        ignore_threshold=True,
        include_encodings=own | _LEGACY,
        no_match_encoding=None,
        max_bytes=len(data) + 1 if whole else max(1, len(data) - 1),
        compat_names=False,
    )
    scores = {encoding: found["confidence"] for found in ranking if (encoding := found["encoding"])}
    fitting = [encoding for encoding in scores if encoding in own]
    confidence = scores[fitting[0]] if fitting else 0
    if max(scores.values(), default=0) > max(_TELLING, 2 * confidence):  # plainly in another language
        return next(iter(scores))
    if confidence >= _TELLING:
        return fitting[0]
    # Only the language vouches for it, which is enough where there are few bytes to go by, and no rival.
    is_scant = len(data) < _TELLING_BYTES or 3 * len(data.decode("ascii", "ignore")) > 2 * len(data)
    has_rival = len(fitting) > 1 and fitting[0] in _WESTERN and declared not in _WESTERN  # nearly any bytes fit it
    if fitting and is_scant and not has_rival:
        return fitting[0]
    raise InputError(f"{name} is not UTF-8, and its encoding is unclear; {ADVICE}.")


def _is_utf8(data: bytes, whole: bool) -> bool:
    """Even with a stray byte, which must be reported rather than make a legacy encoding fit the whole file."""
    if b"\0" in data or b"\x1b$" in data:  # UTF-16 and ISO-2022 can pass for ASCII
        return False
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(data, whole)
    strays = len(text.encode(errors="replace")) - len(text.encode(errors="ignore"))
    return 2 * strays <= len(text) - len(text.encode("ascii", "ignore"))


def of_pair(source: str | None, target: str | None) -> list[str]:
    """The languages that decide the encoding of a file with both in it. Every encoding can write English."""
    return [code for code in (source, target) if code and find_language(code).code != "en"]


def check_encoding(name: str | None) -> None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, TypeError, ValueError) as cause:
        raise OptionError(f"{name!r} is not a text encoding.") from cause
