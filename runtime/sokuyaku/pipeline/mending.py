"""Mends what can be mended of a part's choices, and says what cannot."""

from sokuyaku.checks.faults import UNUSABLE, Fault, cost
from sokuyaku.languages import Language
from sokuyaku.languages.punctuation import PAIRED, QUOTE_MARKS, STOPS, find_pairs, is_balanced
from sokuyaku.pipeline.values import Part, Translated
from sokuyaku.rewriting import Edit, Rewrite


def settle(result: Translated, languages: tuple[Language, Language]) -> Translated:
    part, choices = result.part, result.choices
    if choices and not (choices[0].faults or part.sentence.is_label or any(PAIRED.search(one.text) for one in choices)):
        return result
    faults = choices[0].faults if choices else [Fault("untranslated", "is empty")]
    if cost(faults) == UNUSABLE:
        cause = next(fault.cause for fault in faults if fault.code == "untranslated")
        return Translated(part, (), [Fault("untranslated", f"The model's translation {cause}, so the source is kept")])
    if any(fault.code == "placeholder-order" for fault in faults):
        cause = "The model cannot keep the unnumbered placeholders in order, so the source is kept; number them"
        return Translated(part, (), [Fault("placeholder-order", cause)])
    warnings = [
        fault._replace(cause=f"{fault.cause}, now put back by guesswork") if fault.code == "placement" else fault
        for fault in faults
        if fault.cause and fault.code != "unbalanced"
    ]
    return Translated(part, [one._replace(text=_mended(one.text, part, languages[1])) for one in choices], warnings)


def _mended(text: str, part: Part, target: Language) -> str:
    source = part.source
    if not source.is_whole(text):
        text = source.mend(text)
    if part.sentence.is_label and not source.text.endswith(tuple(STOPS)):
        text = text.rstrip(STOPS) or text
    return _with_marks_paired(text, source.text, target) if is_balanced(source.text) else text


def _with_marks_paired(text: str, source: str, target: Language) -> str:
    """Quotations get the target's marks. A lone mark gets a partner where the source has one at that end, or goes."""
    opening, closing = target.quotes
    edits: list[Edit] = []
    pairs = list(find_pairs(text))
    quotations = [(start, end) for start, end in pairs if start is not None and end and text[start] in QUOTE_MARKS]
    for start, end in pairs:
        if start is not None and end is not None:
            is_inner = any(first < start and end < last for first, last in quotations)
            if text[start] in QUOTE_MARKS and not is_inner and text[start] not in "『‹":
                first, last = start + 1 + text[start + 1].isspace(), end - text[end - 1].isspace()
                edits += [(start, first, opening), (max(first, last), end + 1, closing)]
        elif start is not None:
            is_last = text[start] in QUOTE_MARKS and source.rstrip(STOPS)[-1:] in QUOTE_MARKS
            edits += [(start, start + 1, opening * is_last), (len(text), len(text), closing * is_last)]
        elif end is not None:
            is_first = text[end] in QUOTE_MARKS and source[0] in QUOTE_MARKS
            edits += [(0, 0, opening * is_first), (end, end + 1, closing * is_first)]
    return Rewrite(text, sorted(edits)).text.strip()
