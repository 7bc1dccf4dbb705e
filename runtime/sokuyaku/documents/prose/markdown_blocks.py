"""Blocks of MkDocs and MDX as rules for markdown-it, which would read them as paragraphs and code."""

import re

from markdown_it.rules_block import StateBlock

_ADMONITION = re.compile(r'(?:!!!|\?\?\?\+?|===[!+]*)(?: +[\w-]+)*+(?: +"(.*)")?\s*')
_MODULE = re.compile(
    r"""import (?:.*from )?["'].*["'];?\s*$|import \{[^}]*$|export (?:const|default|function|let|\{)"""
)
_INDENT = 4


def admonition(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Such as !!! warning "Be careful", or a tab, === "Summer". What is indented under it is Markdown again."""
    found = _ADMONITION.fullmatch(_line(state, first))
    if state.is_code_block(first) or not found or not re.search(r'[\w"]', found[0]):
        return False
    if silent:
        return True
    state.push("admonition_open", "", 1).markup = '"'
    if found[1]:
        title = state.push("inline", "", 0)
        title.content, title.map, title.children = found[1], [first, first + 1], []
    outer, state.blkIndent = state.blkIndent, state.sCount[first] + _INDENT
    state.line = first + 1
    state.md.block.tokenize(state, first + 1, end)
    state.blkIndent = outer
    state.push("admonition_close", "", -1)
    return True


def module(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """MDX's import or export, which runs to the next empty line."""
    if state.sCount[first] or state.level or not _MODULE.match(_line(state, first)):
        return False
    state.line = next((index for index in range(first + 1, end) if state.isEmpty(index)), end)
    state.push("module", "", 0)
    return True


def _line(state: StateBlock, index: int) -> str:
    return state.src[state.bMarks[index] + state.tShift[index] : state.eMarks[index]]
