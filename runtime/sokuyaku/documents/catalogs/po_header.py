"""The header of a gettext catalogue: its language, and how many plural forms that has."""

import re

from sokuyaku.languages import Language, match_code

_SLAVIC_FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2"
_PLURAL_FORMS = {
    code: forms
    for codes, forms in {
        "ja ko zh vi th id": "nplurals=1; plural=0;",
        "en de nl sv da nb no es it pt bg el fi et hu tr he": "nplurals=2; plural=(n != 1);",
        "fr": "nplurals=2; plural=(n > 1);",
        "ro": "nplurals=3; plural=(n==1 ? 0 : (n==0 || (n%100 > 0 && n%100 < 20)) ? 1 : 2);",
        "ru uk": f"nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : {_SLAVIC_FEW});",
        "pl": f"nplurals=3; plural=(n==1 ? 0 : {_SLAVIC_FEW});",
        "cs sk": "nplurals=3; plural=(n==1 ? 0 : (n>=2 && n<=4) ? 1 : 2);",
    }.items()
    for code in codes.split()
}


def with_field(fields: str, name: str, value: str) -> str:
    line = f"{name}: {value}\n"
    new, found = re.subn(f"^{name}:.*\n?", lambda _: line, fields, count=1, flags=re.MULTILINE | re.IGNORECASE)
    return new if found else fields + "\n" * (fields[-1:] not in ("", "\n")) + line


def declared_language(fields: str) -> str:
    found = re.search(r"^Language: *([a-z]{2,3}(?![a-z])\S*)", fields, re.MULTILINE | re.IGNORECASE)
    return found[1] if found else ""


def with_language(fields: str, language: Language, code: str) -> str:
    """A header that already names the language keeps its own plural forms."""
    is_own = match_code(declared_language(fields), [language.code], any_script=True)
    fields = fields if is_own else with_field(fields, "Language", code)
    if is_own and re.search(r"^Plural-Forms: *nplurals *= *[1-9]\b", fields, re.MULTILINE | re.IGNORECASE):
        return fields
    from babel.messages.plurals import PLURALS

    count, formula = PLURALS.get(language.code, (0, ""))
    rule = _PLURAL_FORMS.get(language.code) or (count and f"nplurals={count}; plural={formula};")
    return with_field(fields, "Plural-Forms", rule) if rule else fields
