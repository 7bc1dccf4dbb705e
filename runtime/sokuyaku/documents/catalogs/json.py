"""JSON locale files: flat or nested, ARB, i18next's and Chrome's."""

import json
from collections import defaultdict
from functools import partial

from sokuyaku.documents.catalogs.json_tree import Value, parse_json
from sokuyaku.documents.catalogs.keyed import KeyedSheet, Slot, is_plural
from sokuyaku.languages.plurals import CATEGORIES

# ARB keeps its notes under keys that start with @, and schemas theirs under $.
_NOTE_KEYS = "@", "$schema", "$id", "$ref"
# Beside one of the first, the others are for translators, as in Chrome's and FormatJS's files.
_MESSAGE_KEYS, _BESIDE_MESSAGE = {"message", "defaultMessage"}, {"description", "placeholders"}
_encode = partial(json.dumps, ensure_ascii=False)


class Json(KeyedSheet):
    def read(self) -> None:
        root = parse_json(self.lines, self.job)
        names = [{member.name for member in child.children} for child in root.children if child.name != "@metadata"]
        self._has_notes = all(own & _MESSAGE_KEYS and own <= _MESSAGE_KEYS | _BESIDE_MESSAGE for own in names)
        self._read(root, "", is_prose=True)

    def separator(self, slot: Slot) -> str:
        return ","

    def _read(self, value: Value, key: str, is_prose: bool) -> None:
        if value.kind not in "[{":
            self.add_value(key, value.key[0], self._slot(value), is_prose and value.kind == '"')
            return
        plurals = self._plurals(value) if is_prose else {}
        members = {id(child) for forms in plurals.values() for child in forms.values()}
        prefix = f"{key}." if key else ""
        for stem, forms in plurals.items():
            slots = {plural: self._slot(child, plural) for plural, child in forms.items()}
            self.add_plural(
                (prefix + stem).rstrip("._") + " (plural)", min(one.key[0] for one in forms.values()), slots
            )
        for child in (child for child in value.children if id(child) not in members):
            if child.name == "@@locale" and child.kind == '"':
                self.settings.append((child.start, child.end, _encode(self.job.tag.replace("-", "_"))))
                continue
            is_note = child.name.startswith(_NOTE_KEYS) or (
                bool(key) and self._has_notes and child.name in _BESIDE_MESSAGE
            )
            self._read(child, prefix + child.name, is_prose and not is_note)

    def _plurals(self, value: Value) -> dict[str, dict[str, Value]]:
        """By their stems: "cat_" of i18next's cat_one and cat_other, or "" where the object holds only forms."""
        groups = defaultdict[str, dict[str, Value]](dict)
        for child in value.children:
            stem, mark, plural = child.name.rpartition("_")
            if plural in CATEGORIES and child.kind == '"' and not stem.endswith("_ordinal"):
                groups[stem + mark][plural] = child
        if len(groups.get("", ())) < len(value.children):
            groups.pop("", None)
        return {stem: forms for stem, forms in groups.items() if is_plural(forms) and self._counts(forms)}

    def _counts(self, forms: dict[str, Value]) -> bool:
        other = forms["other"]
        return len(forms) > 1 or other.name == "other" or "count" in self.text[other.start : other.end]

    def _slot(self, value: Value, plural: str = "") -> Slot:
        written, name_end = self.text[value.start : value.end], value.key[1] - 1
        text = json.loads(written) if value.kind == '"' else written
        return Slot(
            (value.start, value.end), text, _encode, (value.key[0], value.end), (name_end - len(plural), name_end)
        )
