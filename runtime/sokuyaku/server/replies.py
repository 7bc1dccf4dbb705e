"""What /translate answers for each of its texts."""

import threading
from collections.abc import Sequence
from typing import Any

from sokuyaku import Detection, Glossary, Segment, Translator
from sokuyaku.catalog import AUTO
from sokuyaku.server.jobs import cancellable
from sokuyaku.server.parameters import Text

Reply = dict[str, Any]


def described(found: Detection | None) -> Reply:
    """LibreTranslate's answer for an unknown language is English, with no confidence."""
    language, confidence = found or (None, 0.0)
    return {"confidence": round(100 * confidence, 1), "language": language or "en"}


def reply(
    asked: Text,
    text: str,
    warnings: Sequence[object] = (),
    detected: Detection | None = None,
    alternatives: Sequence[str] = (),
    segments: Sequence[Segment] = (),
) -> Reply:
    fields: Reply = {"translatedText": text, "warnings": warnings}
    if asked.source.lower() == AUTO:
        fields["detectedLanguage"] = described(detected)
    if asked.alternatives:
        fields["alternatives"] = alternatives
    if asked.segments:
        fields["segments"] = segments
    return fields


async def translate_text(translator: Translator, texts: list[str], asked: Text) -> list[Reply]:
    results = await translator.translate_batch_async(
        texts, glossary=asked.glossary, formality=asked.formality, alternatives=asked.alternatives
    )
    return [
        reply(asked, one.text, one.warnings, one.detected, [other.text for other in one.alternatives], one.segments)
        for one in results
    ]


async def translate_html(translator: Translator, texts: list[str], asked: Text) -> list[Reply]:
    def work(stop: threading.Event) -> list[Reply]:
        glossary = Glossary(asked.glossary) if asked.glossary else None
        pages = (
            translator.translate_document(
                text.encode(), "q.html", encoding="utf-8", glossary=glossary, formality=asked.formality, cancel=stop
            )
            for text in texts
        )
        return [reply(asked, page.content.decode(), page.doubts, page.detected) for page in pages]

    return await cancellable(work)
