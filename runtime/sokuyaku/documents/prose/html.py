"""HTML. Prose and spoken attributes are spliced into the source, and nothing is laid out anew."""

import html
import re
from dataclasses import dataclass, replace

from sokuyaku.catalog import AUTO
from sokuyaku.documents.job import Job, Lines
from sokuyaku.documents.prose.html_tags import (
    RAW_TEXT,
    Token,
    add_with_templates,
    tag_template,
    tokens,
    with_utf8_declared,
)
from sokuyaku.errors import InputError
from sokuyaku.languages.scripts import has_letter
from sokuyaku.languages.wrapping import only_if_unfinished, unless_ended
from sokuyaku.markup.passages import Role, check_nesting
from sokuyaku.markup.splicing import Splice, Template


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_CODE = _names("code kbd samp var tt")
_INLINE = _CODE | _names(
    "a abbr acronym b bdi bdo big br cite data del dfn em font i img input ins label mark math nobr output picture "
    "q rb rp rt ruby s small source span strike strong sub sup svg time u wbr"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_VERBATIM = _CODE | _names("pre script style textarea xmp iframe noembed noframes svg math rp rt")
# The open elements that a start tag ends, since their end tags are optional.
_ENDS = dict.fromkeys(
    _names("address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header hr")
    | _names("main menu nav ol p pre section table ul"),
    _names("p"),
) | {
    name: _names(ended)
    for names, ended in {
        "a": "a",
        "li": "li p",
        "dt dd": "dt dd p",
        "td th": "td th p",
        "tr": "tr td th p",
        "tbody tfoot": "thead tbody tr td th p",
        "option": "option",
        "optgroup": "option optgroup",
        "rp rt": "rp rt",
    }.items()
    for name in names.split()
}
_LINE_SPACE = re.compile(r"((?<![ \t])[ \t]*+[\r\n\f][ \t\r\n\f]*+)")
_OPTION_TEXT = re.compile("[^<]*+")
_LINK_CONTENT = re.compile(r"(.{0,600}?)</a\s*>", re.DOTALL | re.IGNORECASE)
_NAME = re.compile(r"(?:[#@＃](?!\d)|[a-z]+://)\S+")
_SPACES = re.compile(r"[ \t]+")


@dataclass(frozen=True, slots=True)
class _Element:
    name: str
    verbatim: bool


def translate(text: str, job: Job) -> Template:
    return Page(text, text, 1, job).template


def translate_xhtml(text: str, job: Job) -> Template:
    if "<!ENTITY" in text:
        raise InputError("It declares XML entities, which are never expanded; write them out.")
    return Page(text, text, 1, job, is_xml=True).template


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def is_untranslatable(token: Token) -> bool:
    marked = token.value("translate").lower() == "no" or "notranslate" in token.value("class").split()
    return marked or token.name in _VERBATIM


def add_tag(passage: Splice, token: Token, content: Template) -> None:
    """Add an inline tag, or a comment."""
    if token.name == "br":
        passage.end_line(content, only_if_unfinished, essential=True)
    elif token.name in ("img", "input"):
        passage.add(Role.ORNAMENT, content)
    elif token.kind == "end":
        passage.close(token.name, content)
    elif token.kind == "start" and token.name not in _VOID:
        passage.open(token.name, content, essential=token.name == "a")
    else:
        passage.add(Role.PLACE, content)


class _OptionValue(Splice):
    """An attribute that is there only if the passage after its tag has changed."""

    def __init__(self, text: str, template: Template, place: int) -> None:
        super().__init__(0)
        self._attribute, self._template, self._place = f' value="{html.escape(text)}"', template, place

    def render(self) -> str:
        later = (self._template[at] for at in range(self._template.index(self, self._place) + 1, len(self._template)))
        return self._attribute * next(part for part in later if isinstance(part, Splice)).is_changed


class Page:
    """`view` is the text as HTML sees it: of the same length, but without the marks of a quotation around it."""

    def __init__(self, text: str, view: str, first_line: int, job: Job, is_xml: bool = False) -> None:
        self._is_xml = is_xml
        self.template: Template = []
        self._text, self._view, self._job = text, view, job
        self._lines, self._first_line = Lines(text), first_line
        self._languages = {job.source}
        self._open = [_Element("", False)]
        self._only_links, self._has_link = True, False  # so far in the passage
        self._passage = self._new_passage(0)
        self._verbatim: Template | None = None
        readers = {"text": self._read_text, "start": self._read_start, "end": self._read_end, "other": self._read_other}
        for token in job.cancellable(tokens(view, is_xml)):
            readers[token.kind](token)

    def _read_text(self, token: Token) -> None:
        if self._open[-1].verbatim:
            self._keep([self._written(token)], token)
            return
        position = token.start
        if self._only_links and has_letter(html.unescape(self._view[token.start : token.end])):
            self._only_links = any(element.name == "a" for element in self._open) or "-" in self._open[-1].name
        for place, part in enumerate(_LINE_SPACE.split(self._view[token.start : token.end])):
            written, position = self._text[position : position + len(part)], position + len(part)
            last = self._passage.pieces[-1] if self._passage.pieces else None
            if place % 2 and last and last.role is Role.BREAK:
                last.content.append(written)  # the line end after a <br> is not a second one
            elif place % 2:
                self._passage.end_line([written], unless_ended, Role.TEXT)
            else:
                add_with_templates(self._passage, written, part, lambda text: _SPACES.sub(" ", html.unescape(text)))
        if token.start < token.end:
            self._verbatim = None

    def _read_start(self, token: Token) -> None:
        self._end_implied(token.name)
        is_item = token.name == "a" or "-" in token.name
        if is_item and self._only_links and not self._open[-1].verbatim and self._has_link:
            self._passage = self._new_passage(token.start)  # a row of links is a menu, not a sentence
        self._has_link |= is_item
        verbatim = self._is_verbatim(token)
        self._add(token, self._start_tag(token, verbatim), verbatim)
        # In HTML itself, a slash closes only SVG's and MathML's elements. People mean it on their own too.
        is_closed = self._written(token).endswith("/>") and (self._is_xml or token.name not in RAW_TEXT)
        if token.name not in _VOID and not is_closed:
            self._open.append(_Element(token.name, verbatim))
            check_nesting(len(self._open) - 1, self._line(token))

    def _is_verbatim(self, token: Token) -> bool:
        if token.value("translate").lower() == "yes" and token.name not in ("script", "style"):
            return False
        language = (token.value("lang") or token.value("xml:lang")).lower().partition("-")[0]
        if token.name == "html":
            self._languages.add(language)
        # A quotation in a third language is not ours to translate.
        third = language not in ("", *self._languages) and self._languages != {AUTO}
        return self._open[-1].verbatim or third or is_untranslatable(token) or self._is_named_link(token)

    def _is_named_link(self, token: Token) -> bool:
        """A hashtag, a mention or an address, which is one word however many tags cut it up."""
        if token.name != "a" or not (inside := _LINK_CONTENT.match(self._view, token.end)):
            return False
        return "hashtag" in token.value("class") or bool(_NAME.fullmatch(re.sub("<[^<>]*>", "", inside[1]).strip()))

    def _start_tag(self, token: Token, verbatim: bool) -> Template:
        if token.name == "meta" and {"charset", "http-equiv"} & token.attributes.keys():
            return [with_utf8_declared(self._written(token))]
        # What is in these two stays, but their hints are prose.
        hinted = token.name in ("textarea", "iframe") and not self._open[-1].verbatim
        if token.name == "option" and "value" not in token.attributes and not verbatim:
            return self._option_tag(token)
        if not token.attributes or (verbatim and not hinted):
            return [self._written(token)]
        return tag_template(
            self._text,
            token,
            self._line(token),
            self._job.tag if token.value("xml:lang") or token.value("lang") else None,
        )

    def _option_tag(self, token: Token) -> Template:
        """Without a value, an option submits its text, which is about to change."""
        words = _OPTION_TEXT.match(self._view, token.end)[0]  # type: ignore[index]
        value = _OptionValue(" ".join(html.unescape(words).split()), self.template, len(self.template))
        return [*tag_template(self._text, replace(token, end=token.end - 1), self._line(token), None), value, ">"]

    def _read_end(self, token: Token) -> None:
        depth = next((at for at in reversed(range(len(self._open))) if self._open[at].name == token.name), 0)
        self._add(token, [self._written(token)], self._open[depth or -1].verbatim)
        if depth:
            del self._open[depth:]

    def _read_other(self, token: Token) -> None:
        written = self._written(token)
        content: Template = [with_utf8_declared(written) if written.startswith("<?xml") else written]
        if self._open[-1].verbatim:
            self._keep(content, token)
        else:
            self._passage.add(Role.PLACE, content)
            self._verbatim = None

    def _end_implied(self, name: str) -> None:
        for depth in reversed(range(1, len(self._open)) if name in _ENDS else []):
            if self._open[depth].name in _ENDS[name]:
                del self._open[depth:]
            elif self._open[depth].name not in _INLINE or name not in ("p", "li", "dt", "dd", "td", "th", "tr"):
                break

    def _add(self, token: Token, content: Template, verbatim: bool) -> None:
        within = verbatim and self._open[-1].verbatim and any(element.name in _INLINE for element in self._open)
        if not (token.name in _INLINE or "-" in token.name or within):
            self.template += content
            self._passage, self._verbatim = self._new_passage(token.end), None
        elif verbatim:
            self._keep(content, token)
        elif token.name in ("ruby", "rb"):
            self._passage.add(Role.PLACE, content)
            self._passage.pieces[-1].is_source_only, self._verbatim = True, None
        else:
            add_tag(self._passage, token, content)
            self._verbatim = None

    def _keep(self, content: Template, token: Token) -> None:
        """An untouched element, with all that is in it, is one piece."""
        if self._verbatim is None:
            self._verbatim = []
            role = Role.PLACE if token.name in ("rp", "rt") else Role.ORNAMENT if token.name == "svg" else Role.WORD
            self._passage.add(role, self._verbatim, "…" * (role is Role.WORD))
            self._passage.pieces[-1].is_source_only = role is Role.PLACE
        self._verbatim += content

    def _new_passage(self, offset: int) -> Splice:
        self._only_links, self._has_link = True, False
        self.template.append(passage := Splice(self._first_line + self._lines.number_at(offset) - 1, escape))
        return passage

    def _written(self, token: Token) -> str:
        return self._text[token.start : token.end]

    def _line(self, token: Token) -> int:
        return self._first_line + self._lines.number_at(token.start) - 1
