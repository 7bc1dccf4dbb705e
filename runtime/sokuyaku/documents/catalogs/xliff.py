"""XLIFF 1.2 and 2.0. A new translation gets a state that asks for review, and a note for each doubt."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from sokuyaku.documents import xml
from sokuyaku.documents.catalogs.inline import Inline
from sokuyaku.documents.catalogs.printf import flags_of
from sokuyaku.documents.catalogs.sheet import Entry, Form, Sheet, Texts
from sokuyaku.errors import InputError
from sokuyaku.languages import match_code
from sokuyaku.rewriting import Edit, Rewrite

_NATIVE_CODE = {"ph", "bpt", "ept", "it"}
_UNTRANSLATED = {"new", "needs-translation", "initial"}
_OURS = "sokuyaku"
# By whether it is version 2.
_NEW_STATE = {False: "needs-review-translation", True: "translated"}
_DOUBTED_STATE = {False: "needs-review-translation", True: "initial"}


class _Place(NamedTuple):
    unit: xml.Node
    segment: xml.Node  # in 1.2, the unit itself
    source: xml.Node
    target: xml.Node | None
    inline: Inline


class Xliff(Sheet):
    is_bilingual = needs_every_target = True

    def read(self) -> None:
        self._tree = tree = xml.Tree(self.text)
        if tree.root.name != "xliff":
            raise InputError("It is XML, but not XLIFF.")
        self._is_2, self._places, self.comments = (
            tree.root.get("version").startswith("2"),
            dict[str, _Place](),
            tree.comments,
        )
        self._holders = [tree.root] if self._is_2 else list(tree.root.walk("file"))
        self._attribute = "trgLang" if self._is_2 else "target-language"
        for file in tree.root.walk("file"):
            self._read(file, file.get("original") or file.get("id"), file.get("translate") != "no")
        self.declared = [
            (one.get("srcLang") or one.get("source-language"), one.get(self._attribute)) for one in self._holders
        ]
        self.language = next((target for source, target in self.declared if target not in ("", source)), "")

    def check_languages(self) -> None:
        job, has_translations = self.job, any(map(self.translation, self.entries.values()))
        for source, target in self.declared:
            if source and job.source != "auto" and not match_code(source, [job.source], any_script=True):
                raise InputError(f"It says that its sources are in {source}, not {job.source}.")
            if has_translations and target not in ("", source) and not match_code(target, [job.target]):
                raise InputError(
                    f"It says that its translations are in {target}, not {job.target}; start from the template."
                )

    def write(self, entry: Entry, texts: Texts, doubts: Sequence[str]) -> Iterable[Edit]:
        place, state = self._places[entry.key], (_DOUBTED_STATE if doubts else _NEW_STATE)[self._is_2]
        name = self.text[place.source.start + 1 : place.source.inner[0] - 1].split()[0].replace("source", "target")
        attribute = "" if self._is_2 else f' state="{state}"'
        yield self._target(place, f"<{name}{attribute}>{place.inline.write(texts[Form()], xml.escape)}</{name}>")
        yield from self._in_state(place, state)
        yield from (
            (note.start - len(self.indent_at(note.start)), note.end, "")
            for note in self._notes(place, ours=True)
            if not self._is_2
        )
        label = "category" if self._is_2 else "from"
        yield from self._noted(place, [f'<note {label}="{_OURS}">{xml.escape(doubt)}</note>' for doubt in doubts])

    def carry(self, entry: Entry, old: Self, kept: Entry, is_stale: bool) -> Iterable[Edit]:
        place, theirs = self._places[entry.key], old._places[kept.key]
        target, state = theirs.target, _DOUBTED_STATE[self._is_2] if is_stale else kept.state
        assert target
        marked = [target.setting("state", state)] if is_stale and not self._is_2 else []
        edits = [(start - target.start, end - target.start, new) for start, end, new in marked]
        yield self._target(place, Rewrite(old.text[target.start : target.end], edits).text)
        yield from self._in_state(place, state)
        own = {self.text[note.start : note.end] for note in self._notes(place)}
        yield from self._noted(
            place, [text for note in old._notes(theirs) if (text := old.text[note.start : note.end]) not in own]
        )
        if (approved := theirs.unit.get("approved")) and not is_stale:
            yield place.unit.setting("approved", approved)

    def finish(self, edits: list[Edit], old: Self | None, dropped: Sequence[Entry]) -> str:
        holders = [
            one for one in self._holders if edits and not match_code(one.get(self._attribute), [self.job.target])
        ]
        return self.edited(
            [*edits, *self._tree.declaring_utf8(), *(one.setting(self._attribute, self.job.tag) for one in holders)]
        )

    def _read(self, group: xml.Node, file: str, is_prose: bool) -> None:
        for node in group.children:
            own = {"yes": True, "no": False}.get(node.get("translate"), is_prose)
            if node.name in ("body", "group"):
                self._read(node, file, own)
            elif node.name in ("trans-unit", "unit"):
                for segment in node.walk("segment") if self._is_2 else [node]:
                    self._add(node, segment, file, own)

    def _add(self, unit: xml.Node, segment: xml.Node, file: str, is_prose: bool) -> None:
        if not (source := segment.first("source")):
            return
        inline = Inline(
            self.text,
            lambda node: node.name in _NATIVE_CODE or node.get("translate") == "no" or node.get("mtype") == "protected",
        )
        target, text = segment.first("target"), inline.read(source)
        state = segment.get("state") if self._is_2 else target.get("state") if target else ""
        translation = inline.read(target) if target else ""
        # Some tools fill a new target with its source.
        texts = (
            {Form(): translation}
            if translation.strip() and not (state in _UNTRANSLATED and translation == text)
            else {}
        )
        name = unit.get("resname") or unit.get("id")
        entry = Entry(
            f"{file} {unit.get('id')}",
            unit.start,
            {Form(): text},
            texts,
            state,
            flags_of(text) & {"objc-format"},
            is_prose,
            name,
        )
        self._places[self.add(entry).key] = _Place(unit, segment, source, target, inline)

    def _target(self, place: _Place, written: str) -> Edit:
        if place.target:
            return place.target.start, place.target.end, written
        before = place.segment.first("seg-source") or place.source
        return before.end, before.end, self.indent_at(place.source.start) + written

    def _in_state(self, place: _Place, state: str) -> Iterator[Edit]:
        if self._is_2 and state:
            yield place.segment.setting("state", state)

    def _notes(self, place: _Place, ours: bool = False) -> list[xml.Node]:
        notes = place.unit.walk("note", "alt-trans")
        return [note for note in notes if not ours or _OURS in (note.get("from"), note.get("category"))]

    def _noted(self, place: _Place, notes: Sequence[str]) -> Iterator[Edit]:
        unit, indent = place.unit, self.indent_at(place.unit.children[0].start)
        if self._is_2:
            # A unit has one list of notes, before its segments, so only the first segment's go there.
            notes = (
                [note for note in notes if note not in self.text[unit.start : unit.end]]
                if place.segment is unit.first("segment")
                else []
            )
        if not notes:
            return
        if not self._is_2:
            yield unit.children[-1].end, unit.children[-1].end, "".join(indent + note for note in notes)
        elif holder := unit.first("notes"):
            yield holder.inner[1], holder.inner[1], "".join(notes)
        else:
            first = next(child for child in unit.children if child.name in ("originalData", "segment", "ignorable"))
            yield first.start, first.start, f"<notes>{''.join(notes)}</notes>{indent}"
