"""Keeps the paragraphs of an earlier translation whose sources are unchanged, where it is certain which is which."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from sokuyaku.documents.job import UNREVIEWED, Job
from sokuyaku.documents.record import DOUBTED, OURS, THEIRS, Contents, Stamp, short_digest
from sokuyaku.errors import ConflictError, InputError
from sokuyaku.languages.scripts import has_letter
from sokuyaku.markup.splicing import Splice

Parts = Callable[[str, Job], Iterable[str | Splice]]
_PARAGRAPH = "\0"


def update_prose(parts: Parts, text: str, earlier: str, job: Job) -> str:
    reusable = _reusable(parts, earlier, job) if earlier else {}
    sources: list[tuple[str, str, int] | None] = []  # each paragraph's digest, author and line

    def with_reuse() -> Iterator[str | Splice]:
        for part in parts(text, job):
            if isinstance(part, str) or not has_letter(written := part.render()):
                sources.append(None)
            elif waiting := reusable.get(source := short_digest(written)):
                kept, author = waiting.popleft()
                sources.append((source, author, part.line))
                job.kept += 1
                if author == DOUBTED:
                    job.doubt(part.line, *UNREVIEWED)
                part = kept
            else:
                sources.append((source, OURS, part.line))
            yield part

    rendered = job.render(with_reuse())
    if lost := [kept for waiting in reusable.values() for kept, author in waiting if author == THEIRS]:
        raise ConflictError(f"has a corrected paragraph whose source has changed or gone (“{lost[0][:40]}”)")
    doubted = {doubt.line for doubt in job.doubts}
    stamps = (
        Stamp(one[0], short_digest(new), DOUBTED if one[1] == OURS and one[2] in doubted else one[1])
        for one, new in zip(sources, rendered, strict=True)
        if one
    )
    frame = "".join(_PARAGRAPH if one else new for one, new in zip(sources, rendered, strict=True))
    job.contents = Contents(paragraphs=tuple(map(str, stamps)), frame=short_digest(frame))
    return "".join(rendered)


def _reusable(parts: Parts, earlier: str, job: Job) -> dict[str, deque[tuple[str, str]]]:
    """Each earlier paragraph and its author, by its source's digest."""
    contents = job.earlier.contents or Contents()
    paragraphs, frame = _outline(parts, earlier, job)
    stamps = list(map(Stamp.parse, contents.paragraphs))
    digests = list(map(short_digest, paragraphs))
    # A paragraph that stands where another did has been moved, so none can be trusted to be in its place.
    known = {stamp.translation for stamp in stamps}
    has_moved = any(new != stamp.translation and new in known for new, stamp in zip(digests, stamps, strict=False))
    if frame != contents.frame or len(paragraphs) != len(stamps) or has_moved:
        if job.earlier.is_untouched and all(stamp.author != THEIRS for stamp in stamps):
            return {}
        raise ConflictError("has been changed since sokuyaku wrote it, in more than the words of its paragraphs")
    reusable: dict[str, deque[tuple[str, str]]] = defaultdict(deque)
    for paragraph, new, stamp in zip(paragraphs, digests, stamps, strict=True):
        author = stamp.author if new == stamp.translation else THEIRS
        if author == THEIRS or job.earlier.has_same_settings:
            reusable[stamp.source].append((paragraph, author))
    return reusable


def _outline(parts: Parts, text: str, job: Job) -> tuple[list[str], str]:
    paragraphs, frame = [], []
    try:
        for part in parts(text, replace(job, source=job.target, doubts=[])):
            written = part if isinstance(part, str) else part.render()
            is_paragraph = isinstance(part, Splice) and has_letter(written)
            paragraphs += [written] * is_paragraph
            frame.append(_PARAGRAPH if is_paragraph else written)
    except InputError:
        return [], "unreadable"
    return paragraphs, short_digest("".join(frame))
