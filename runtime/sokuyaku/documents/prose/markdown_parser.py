"""markdown-it, set up to say where in a block each piece of inline markup stands."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from sokuyaku.documents.prose import markdown_blocks, markdown_math
from sokuyaku.markup.passages import MAX_NESTING

Structure = Counter[str]  # how many tokens of each type of markup
_Rule = Callable[[StateInline, bool], bool]
_RULES_BY_MARK = {"\n": "newline", "$": "math", "\\": "escape", "`": "backticks", "~": "strikethrough", "&": "entity"}
_RULES_BY_MARK |= {"*": "emphasis", "_": "emphasis", "[": "link", "!": "image", "<": "autolink html_inline"}
_PROSE = "text", "text_special", "softbreak", "hardbreak", "math"
_INTERRUPTED = ["paragraph", "reference", "blockquote", "list"]  # whose rules ask, line by line, if another begins


class Markup(NamedTuple):
    start: int
    end: int
    rule: str  # markdown-it's, or "link end"
    token: Token
    label: tuple[int, int] = (0, 0)  # of a link or an image


class Parser:
    """For one document, whose link definitions it remembers."""

    def __init__(self, stop_if_cancelled: Callable[[], object]) -> None:
        self._parser, self._definitions = _markdown_it(), dict[str, Any](stop_if_cancelled=stop_if_cancelled)

    def blocks(self, text: str) -> list[Token]:
        """Their inline content is not parsed, since most has no markup."""
        return self._parser.parse(text, self._definitions)

    def structure(self, text: str) -> Structure:
        return _structure(self._parser.inline.parse(text, self._parser, self._definitions, []))

    def locate(self, text: str) -> tuple[list[Markup], Structure]:
        """In order, with a link's two ends apart. What lies between them is plain text."""
        tokens, found = list[Token](), list[Markup]()
        self._parser.inline.parse(text, self._parser, self._definitions | {"watched": tokens, "found": found}, tokens)
        items: list[Markup] = []
        for item in found:
            if item.rule == "link":
                items += item._replace(end=item.label[0]), item._replace(start=item.label[1], rule="link end")
            elif item.token.tag == "strong":  # the parser keeps the inner of its two marks
                opens = item.token.nesting > 0
                items.append(item._replace(start=item.start - opens, end=item.end + (not opens)))
            elif item.token.type != "text":
                items.append(item)
        return sorted(items, key=lambda item: item.start), _structure(tokens)


def _structure(tokens: list[Token]) -> Structure:
    return Counter(token.type for token in tokens if token.type not in _PROSE)


@cache
def _markdown_it() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable(["table", "strikethrough"])
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.inline.ruler2.disable("fragments_join")
    parser.block.ruler.before("table", "cancel", _stop_if_cancelled, {"alt": _INTERRUPTED})
    parser.block.ruler.before("table", "math", markdown_math.block, {"alt": _INTERRUPTED})
    parser.block.ruler.before("table", "admonition", markdown_blocks.admonition, {"alt": _INTERRUPTED})
    parser.block.ruler.before("table", "module", markdown_blocks.module)
    ruler = parser.inline.ruler
    ruler.before("escape", "math", markdown_math.inline)
    rules = dict(zip(ruler.get_active_rules(), ruler.getRules(""), strict=True))
    by_mark = {mark: [(name, rules[name]) for name in names.split()] for mark, names in _RULES_BY_MARK.items()}
    ruler.push("marked", partial(_marked, by_mark))
    ruler.enableOnly(["text", "marked"])
    return parser


def _stop_if_cancelled(state: StateBlock, *_: object) -> bool:
    state.env["stop_if_cancelled"]()
    return False


def _marked(by_mark: dict[str, list[tuple[str, _Rule]]], state: StateInline, silent: bool) -> bool:
    """Only the rules for the mark at hand, where the parser would try every one at every mark."""
    state.env["stop_if_cancelled"]()
    return any(_recording(name, rule, state, silent) for name, rule in by_mark.get(state.src[state.pos], ()))


def _recording(name: str, rule: _Rule, state: StateInline, silent: bool) -> bool:
    """The parser gives no offsets within a block, so each rule notes what it has read."""
    start, count = state.pos, len(state.tokens) + bool(state.pending)
    if not rule(state, silent):
        return False
    if silent or state.tokens is not state.env.get("watched") or len(state.tokens) <= count:
        return True
    found, new = state.env["found"], state.tokens[count:]
    if name in ("emphasis", "strikethrough"):
        for token in new:  # one for each mark, which later becomes a tag or stays text
            found.append(Markup(start, start + len(token.content), name, token))
            start += len(token.content)
    elif name in ("link", "image"):
        bracket = start + (name == "image")
        label = bracket + 1, state.md.helpers.parseLinkLabel(state, bracket, False)
        found.append(Markup(start, state.pos, name, new[0], label))
    else:
        found.append(Markup(start, state.pos, name, new[0]))
    return True
