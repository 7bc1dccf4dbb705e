"""Xcode's string catalogues, which hold every language in one file."""

import json
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, Self

from sokuyaku.documents.catalogs.json_tree import Value, parse_json
from sokuyaku.documents.catalogs.printf import flags_of
from sokuyaku.documents.catalogs.sheet import Entry, Form, Sheet, Texts
from sokuyaku.errors import InputError
from sokuyaku.languages import find_language, match_code
from sokuyaku.rewriting import Edit

_REVIEW = "needs_review"


class StringCatalog(Sheet):
    is_bilingual = True

    def read(self) -> None:
        root = parse_json(self.lines, self.job)
        strings, language = root.get("strings"), root.get("sourceLanguage")
        if not (strings and language and language.kind == '"' and all(one.kind == "{" for one in strings.children)):
            raise InputError("It is JSON, but not one of Xcode's string catalogues.")
        self._source, self._strings = self._load(language), dict[str, Value]()
        codes = {
            own.name
            for one in strings.children
            for own in (one.get("localizations") or one).children
            if one.get("localizations")
        }
        self.languages = {find_language(code).code for code in codes - {self._source}}
        regional = self.job.language.region and self.job.tag not in codes
        by_plain = {code.lower().replace("-", "_"): code for code in codes}
        self._target = (
            self.job.tag if regional else by_plain.get(match_code(self.job.tag, by_plain) or "", self.job.tag)
        )
        for string in strings.children:
            source = dict(_units(self._localization(string, self._source))) or {Form(): {"value": string.name}}
            target = dict(_units(self._localization(string, self._target)))
            sources, targets = (
                {form: str(unit.get("value", "")) for form, unit in side.items()} for side in (source, target)
            )
            is_new = all(unit.get("state") == "new" for unit in target.values()) and targets == sources
            state = " ".join(str(unit.get("state")) for _, unit in sorted(target.items()))
            is_prose = not ((wanted := string.get("shouldTranslate")) and wanted.kind == "f")
            flags = (
                frozenset()
                if any("%#@" in text or "%arg" in text for text in sources.values())
                else flags_of(" ".join(sources.values()))
            )
            entry = Entry(string.name, string.key[0], sources, {} if is_new else targets, state, flags, is_prose)
            self._strings[self.add(entry).key] = string

    def check_languages(self) -> None:
        if self.job.source != "auto" and not match_code(self._source, [self.job.source], any_script=True):
            raise InputError(f"It says that its sources are in {self._source}, not {self.job.source}.")

    def write(self, entry: Entry, texts: Texts, doubts: Sequence[str]) -> Iterable[Edit]:
        localization = deepcopy(self._localization(self._strings[entry.key], self._source))
        for form in entry.source:
            if form.plural:
                _at(localization, form.variant).clear()
        for form, text in texts.items():
            _at(localization, f"{form.variant}/{form.plural}")["stringUnit"] = {"state": _REVIEW, "value": text}
        return [self._setting(entry, localization)]

    def carry(self, entry: Entry, old: Self, kept: Entry, is_stale: bool) -> Iterable[Edit]:
        localization = old._localization(old._strings[kept.key], old._target)
        for _, unit in _units(localization) if is_stale else ():
            unit["state"] = _REVIEW
        return [self._setting(entry, localization)] if is_stale or old is not self else []

    def _load(self, value: Value) -> Any:
        return json.loads(self.text[value.start : value.end])

    def _localization(self, string: Value, code: str) -> dict[str, Any]:
        found = (holder := string.get("localizations")) and holder.get(code)
        return dict(self._load(found)) if found and found.kind == "{" else {}

    def _setting(self, entry: Entry, localization: dict[str, Any]) -> Edit:
        string = self._strings[entry.key]
        if holder := string.get("localizations"):
            return self._member(holder, self._target, localization)
        return self._member(string, "localizations", {self._target: localization})

    def _member(self, parent: Value, name: str, content: dict[str, Any]) -> Edit:
        """Laid out and sorted as Xcode does, so that it changes nothing when it saves the file."""
        outer = self.indent_at(parent.key[0]) or self.newline
        inner = outer + "  "
        written = json.dumps(content, ensure_ascii=False, indent=2, separators=(",", " : "), sort_keys=True).replace(
            "\n", inner
        )
        if present := parent.get(name):
            return present.start, present.end, written
        member = f"{json.dumps(name)} : {written}"
        if later := next((child for child in parent.children if child.name > name), None):
            return later.key[0], later.key[0], f"{member},{inner}"
        if parent.children:
            return parent.children[-1].end, parent.children[-1].end, f",{inner}{member}"
        return parent.start, parent.end, f"{{{inner}{member}{outer}}}"


def _units(node: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[Form, dict[str, Any]]]:
    """Each text, under its devices, substitutions and plural form."""
    for name, child in node.items() if isinstance(node, dict) else ():
        if name == "stringUnit" and isinstance(child, dict):
            is_plural = path[-2:-1] == ("plural",)
            yield Form("/".join(path[:-1]), path[-1]) if is_plural else Form("/".join(path)), child
        else:
            yield from _units(child, (*path, name))


def _at(node: dict[str, Any], path: str) -> dict[str, Any]:
    for name in filter(None, path.split("/")):
        node = node.setdefault(name, {})
    return node
