"""TeX mathematics as rules for markdown-it, which would otherwise read its marks as lists, headings and emphasis."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

_OPENER = re.compile(r"\$\$|\\\[(?=\s*$)|\\begin(\{[A-Za-z]+\*?\})")
_MOST_LINES = 200
# A lone dollar sign before a digit is a price.
_INLINE = re.compile(r"\$\$[^$]{1,2000}+\$\$|(?<![A-Za-z\d$])\$(?![\s\d])[^$\n]{1,200}+(?<!\s)\$(?!\d)")


def block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """From a line that starts with $$, \\[ or \\begin, to the one that closes it."""

    def line(index: int) -> str:
        return state.src[state.bMarks[index] + state.tShift[index] : state.eMarks[index]]

    if state.is_code_block(first) or not (opener := _OPENER.match(line(first))):
        return False
    closer = rf"\end{opener[1]}" if opener[1] else opener[0].replace("[", "]")
    for index in range(first, min(end, first + _MOST_LINES)):
        text = line(index)[opener.end() * (index == first) :]
        if text and state.sCount[index] < state.blkIndent:  # its list item has ended
            break
        if closer in text:
            # Words after it make it a part of a sentence. A label, as in $$ (1) or $$ {#eq:one}, does not.
            if not re.fullmatch(r"[\s.,]*(?:[({].*[)}]\s*)?", text.partition(closer)[2]):
                break
            if not silent:
                state.push("math_block", "", 0)
                state.line = index + 1
            return True
    return False


def inline(state: StateInline, silent: bool) -> bool:
    if not (found := _INLINE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("math", "", 0)
    state.pos = found.end()
    return True
