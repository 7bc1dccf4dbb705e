"""Fast offline machine translation."""

from importlib import import_module
from typing import TYPE_CHECKING

from sokuyaku.errors import CancelledError, SokuyakuError
from sokuyaku.results import (
    Alternative,
    Detection,
    Document,
    Doubt,
    FileReport,
    Segment,
    Translation,
    TranslationWarning,
)

if TYPE_CHECKING:
    from sokuyaku.checks import check
    from sokuyaku.references import Glossary, Memory
    from sokuyaku.translator import Translator

__all__ = [
    "Alternative",
    "CancelledError",
    "Detection",
    "Document",
    "Doubt",
    "FileReport",
    "Glossary",
    "Memory",
    "Segment",
    "SokuyakuError",
    "Translation",
    "TranslationWarning",
    "Translator",
    "check",
]
# Loaded on first use, so that `sokuyaku --help` does not wait for ONNX Runtime.
_LAZY = {
    "Glossary": "sokuyaku.references",
    "Memory": "sokuyaku.references",
    "Translator": "sokuyaku.translator",
    "check": "sokuyaku.checks",
}


def __getattr__(name: str) -> object:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
