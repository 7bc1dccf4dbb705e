"""An explanation as one HTML file, which draws its pictures from the numbers in it."""

import base64
from dataclasses import replace
from importlib.resources import files
from string import Template

import msgspec

from sokuyaku.engine.session import Array
from sokuyaku.explain import Explanation

# The page works through the first layer.
_DRAWN = "encoder.embeddings", "encoder.input", "encoder.layers.0.", "encoder.position_bias", "encoder.states"


def render(explanation: Explanation) -> str:
    arrays = {name: array for name, array in explanation.arrays.items() if name.startswith(_DRAWN)}
    data = msgspec.json.encode(replace(explanation, arrays=arrays), enc_hook=_packed).decode()
    page, style, pictures, sections = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "pictures.js", "sections.js")
    )
    # Spelt so, a user's "</script>" stays text.
    return Template(page).substitute(style=style, script=pictures + sections, data=data.replace("<", "\\u003c"))


def _packed(array: Array) -> dict[str, object]:
    return {"shape": array.shape, "floats": base64.b64encode(array.astype("<f4").tobytes()).decode()}
