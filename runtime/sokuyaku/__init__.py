"""Fast offline machine translation."""

from typing import TYPE_CHECKING

from sokuyaku.errors import SokuyakuError
from sokuyaku.results import Alternative, Segment, Translation, TranslationWarning

if TYPE_CHECKING:
    from sokuyaku.translator import Translator

__all__ = ["Alternative", "Segment", "SokuyakuError", "Translation", "TranslationWarning", "Translator"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `sokuyaku --help` does not wait for ONNX Runtime.
    if name == "Translator":
        from sokuyaku.translator import Translator

        return Translator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
