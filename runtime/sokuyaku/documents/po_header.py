"""The header of a gettext catalogue: its language, and how many plural forms that has."""

import re

from sokuyaku.errors import InputError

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


def plural_forms(fields: str, target: str, has_translations: bool, needs_forms: bool) -> tuple[str, int]:
    """The header for a catalogue in the target language, and its number of plural forms."""
    declared = re.search(r"^Language: *([a-z]{2,3})(?![a-z])", fields, re.MULTILINE | re.IGNORECASE)
    language = declared and declared[1].lower()
    if language != target.partition("_")[0]:
        if language and has_translations:
            raise InputError(
                f"Its header says that its translations are in {language}, not {target}; start from the template."
            )
        fields = with_field(fields, "Language", target)
    forms = re.search(r"^Plural-Forms: *nplurals *= *([1-9])\b", fields, re.MULTILINE | re.IGNORECASE)
    if forms and (has_translations or language == target):
        return fields, int(forms[1])
    if rule := _PLURAL_FORMS.get(target):
        return with_field(fields, "Plural-Forms", rule), int(rule[len("nplurals=")])
    if needs_forms:
        raise InputError(f"Its header has no Plural-Forms for {target}; make the catalogue with msginit first.")
    return fields, 1
