"""Figures that are saved whole or not at all, and can show Japanese."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import matplotlib_fontja  # noqa: F401  (registers its font)
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from sokuyaku.errors import OptionError
from sokuyaku.io.atomic import staged


def plot_format(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in FigureCanvasBase.get_supported_filetypes():
        raise OptionError(f"A plot cannot be saved as {path.name}; end the name in .png, .svg or .pdf.")
    return kind


@contextmanager
def drawing(path: Path, inches: tuple[float, float]) -> Iterator[Figure]:
    kind = plot_format(path)
    # A dollar sign in a user's word is not mathematics.
    with matplotlib.rc_context({"text.parse_math": False, "font.family": ["DejaVu Sans", "IPAexGothic"]}):
        yield (figure := Figure(figsize=inches, layout="constrained"))
        with staged(path) as temporary:
            figure.savefig(temporary, format=kind, dpi=130)
