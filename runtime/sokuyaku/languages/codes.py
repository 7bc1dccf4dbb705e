"""From a code as people and checkpoints write it (en-US, zh_Hant, jpn, deu_Latn) to a language."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from sokuyaku.languages.language import Language
from sokuyaku.languages.records import RECORDS

_CODE = re.compile(r"([a-z]{2,3})(?:_([a-z]{4}))?(?:_r?([a-z]{2}|\d{3}))?(?:[_.@].*)?")
_SAME_LETTERS = {"Hang": "Kore"}
_ONE_LANGUAGE = {"no": "nb"}  # CLDR keeps these apart, but models have only one or the other


@lru_cache(maxsize=1024)
def find_language(code: str) -> Language:
    """Its record or, without one, the neutral defaults with the script that CLDR gives it."""
    if not (parts := _CODE.fullmatch(_plain(code))):
        return Language(_plain(code))
    base, script, region = parts[1], (parts[2] or "").title(), (parts[3] or "").upper()
    if base not in RECORDS:
        base = _unaliased(base)
    record = RECORDS.get(base) or Language(base, _only_script(base))
    if region and not script and record.script in ("Hans", "Hant"):
        script = _likely_script(f"{base}_{region}")
    script = _SAME_LETTERS.get(script, script) or record.script
    return record if (script, region) == (record.script, "") else replace(record, script=script, region=region)


def match_code(code: str, offered: Collection[str], any_script: bool = False) -> str | None:
    """The offered code that serves `code`: the same language, in the same script unless any will do."""
    if (plain := _plain(code)) in offered:
        return plain
    wanted = find_language(code)
    same = {other: found for other in offered if (found := find_language(other)).code == wanted.code}
    in_script = {other: found for other, found in same.items() if _script(found) == _script(wanted)}
    fitting = in_script or (same if any_script else {})
    return min(fitting, key=lambda other: (fitting[other].region != wanted.region, len(other)), default=None)


def language_tag(language: Language) -> str:
    """As BCP 47 writes it, such as pt-BR or zh-Hant."""
    script = language.script if language.script != find_language(language.code).script else ""
    return "-".join(filter(None, [language.code, script, language.region]))


@lru_cache(maxsize=64)
def full_tag(language: Language) -> str:
    """With its likeliest region, if it has none: ja-JP."""
    from babel.core import get_global, parse_locale

    likely = get_global("likely_subtags").get(language_tag(language).replace("-", "_"))
    region = language.region or (parse_locale(likely)[1] if likely else "")
    return "-".join(filter(None, [language.code, region]))


def _plain(code: str) -> str:
    return code.strip().lower().replace("-", "_")


def _script(language: Language) -> str:
    return language.script or _likely_script(language.code)


def _unaliased(code: str) -> str:
    from babel.core import get_global  # slow to import, and a record is usually enough

    code = str(get_global("language_aliases").get(code, code)).partition("_")[0]
    return _ONE_LANGUAGE.get(code, code)


def _likely_script(code: str) -> str:
    from babel.core import get_global, parse_locale

    likely = get_global("likely_subtags").get(code)
    return (parse_locale(likely)[2] or "") if likely else ""


def _only_script(code: str) -> str:
    """Empty unless CLDR has the language, and in one script alone."""
    from babel import localedata

    scripts = ("Latn", "Cyrl", "Arab", "Deva", "Mong")
    has_several = any(localedata.exists(f"{code}_{script}") for script in scripts)
    return _likely_script(code) if localedata.exists(code) and not has_several else ""
