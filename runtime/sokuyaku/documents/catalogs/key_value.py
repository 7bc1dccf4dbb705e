"""Apple's .strings and Java's .properties: a key and its value, one after another."""

import re
from functools import partial

from sokuyaku.documents.catalogs.keyed import KeyedSheet, Slot
from sokuyaku.documents.catalogs.printf import flags_of
from sokuyaku.errors import InputError

_ESCAPE = re.compile(r"\\(?:[uU]([\da-fA-F]{4})|(?:\r\n?|\n)[ \t\f]*|(.))", re.DOTALL)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f"}
_WRITTEN = str.maketrans({"\\": "\\\\"} | {character: f"\\{letter}" for letter, character in _LETTERS.items()})

_APPLE_COMMENT = r"/\*.*?\*/|//[^\r\n]*+"
_APPLE_STRING = r'"(?:[^"\\]++|\\.)*+"|[\w$:./-]++'
_APPLE_GAP = rf"(?:\s|(?>{_APPLE_COMMENT}))*+"
_APPLE = re.compile(
    rf"\s*+(?:(?P<comment>{_APPLE_COMMENT})|\Z"
    rf"|(?P<key>{_APPLE_STRING}){_APPLE_GAP}(?:={_APPLE_GAP}(?P<value>{_APPLE_STRING}){_APPLE_GAP})?;)",
    re.DOTALL,
)
_CONTINUED = r"\\(?:\r\n|.|\Z)"
_PROPERTY = re.compile(
    rf"[ \t\f\r\n]*+(?:(?P<comment>[#!][^\r\n]*+)|(?P<key>(?:[^\\=: \t\f\r\n]|{_CONTINUED})*+)"
    rf"[ \t\f]*+[=:]?[ \t\f]*+(?P<value>(?:[^\\\r\n]|{_CONTINUED})*+))",
    re.DOTALL,
)


class AppleStrings(KeyedSheet):
    def read(self) -> None:
        position = 0
        while position < len(self.text):
            if not (found := _APPLE.match(self.text, position)):
                line = self.lines.number_at(len(self.text) - len(self.text[position:].lstrip()))
                raise InputError(f'Line {line:,} is not an entry such as "key" = "value";.')
            position = found.end()
            if found["comment"]:
                self.comments.append(found.span("comment"))
            elif found["key"]:
                key, text = (_unescaped(_bare(found[name] or found["key"])) for name in ("key", "value"))
                # A key alone is its own value.
                span = found.span("value") if found["value"] else (found.end("key"), found.end("key"))
                encode = partial(_apple_value, "" if found["value"] else " = ")
                self.add_value(key, found.start("key"), Slot(span, text, encode), flags=flags_of(text))

    def moved(self, old: KeyedSheet, slot: Slot, place: Slot) -> str:
        has_values = all(start < end for start, end in (slot.span, place.span))
        return old.text[slice(*slot.span)] if has_values else place.encode(slot.text)


class Properties(KeyedSheet):
    def read(self) -> None:
        for found in _PROPERTY.finditer(self.text):
            if found["comment"]:
                self.comments.append(found.span("comment"))
            elif found["value"]:
                text = _unescaped(found["value"])
                flags = (
                    {"java-format"} if re.search(r"\{\d", text) else {"java-printf-format"} if flags_of(text) else set()
                )
                slot = Slot(found.span("value"), text, self._value)
                self.add_value(_unescaped(found["key"]), found.start("key"), slot, flags=flags)

    def _value(self, text: str) -> str:
        """In ASCII, which every version of Java reads alike."""
        written = re.sub("^[ =:]", r"\\\g<0>", text.translate(_WRITTEN))
        return re.sub(
            "[^ -~]+", lambda found: "\\u" + found[0].encode("utf-16-be").hex("u", -2).replace("u", "\\u"), written
        )


def _bare(written: str) -> str:
    return written[1:-1] if written.startswith('"') else written


def _unescaped(written: str) -> str:
    def meaning(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _LETTERS.get(found[2], found[2] or "")

    return _ESCAPE.sub(meaning, written).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _apple_value(before: str, text: str) -> str:
    return before + '"' + text.translate(_WRITTEN).replace('"', '\\"') + '"'
