"""Writes api.md from the docstrings of the stable names: `python docs/write_api.py`."""

import inspect
import re
import textwrap
from importlib import import_module
from pathlib import Path

import sokuyaku
from sokuyaku import errors

STABLE = {
    "sokuyaku": ["Translator", *(name for name in sokuyaku.__all__ if name != "Translator" and "Error" not in name)],
    "sokuyaku.translator": ["DocumentOptions", "TextOptions"],
    "sokuyaku.errors": [name for name in vars(errors) if name.endswith("Error")],
    "sokuyaku.explain": ["Explanation"],
    "sokuyaku.server.app": ["create_app"],
    "sokuyaku.server.settings": ["Settings"],
    "sokuyaku.vectors": ["Vectors", "Neighbour"],
    "sokuyaku.features": ["splitter", "ngrams", "Vocabulary"],
    "sokuyaku_train.word2vec": ["train_vectors", "Settings"],
}
UNSTABLE_MEMBERS = {"pipeline", "moved", "units", "columns", "origin_pattern"}
INTRODUCTION = """# API reference

The names below are stable: a release that breaks one gives the upgrade step in the changelog. So are the commands and
their flags, the warnings' codes, the server's endpoints and the [stored formats](formats.md). Anything else may change.
`SokuyakuError` and `CancelledError` can also be imported from `sokuyaku`. `docs/write_api.py` makes this page from the
docstrings.
"""


def signature(name, function):
    """Without annotations, which the source has."""
    parameters = [one.replace(annotation=one.empty) for one in inspect.signature(function).parameters.values()]
    return f"{name}{inspect.Signature([one for one in parameters if one.name != 'self'])}"


def prose(documented):
    """A docstring's Args, Attributes and Raises become lists."""

    def listed(section):
        items = re.split(r"\n(?=\S)", textwrap.dedent(section[2]).strip())
        lines = (re.sub(r"^(\w+):", r"- `\1`:", " ".join(item.split())) for item in items)
        return ("Raises:\n\n" if section[1] == "Raises" else "") + "\n".join(lines) + "\n"

    return re.sub(r"(?m)^(Args|Attributes|Raises):\n((?:    .*\n?)+)", listed, inspect.getdoc(documented)).strip()


def entry(name, thing):
    is_result = thing.__module__ in ("sokuyaku.results", "sokuyaku.explain") or name.endswith(("Options", "Neighbour"))
    yield f"### `{name if is_result else signature(name, thing)}`\n\n{prose(thing)}\n"
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        is_method = inspect.isfunction(value) or isinstance(value, classmethod)
        if member.startswith("_") or member in UNSTABLE_MEMBERS or not (is_method or isinstance(value, property)):
            continue
        if (found := getattr(thing, member)).__doc__:
            heading = signature(f"{name}.{member}", found) if is_method else f"{name}.{member}"
            yield f"#### `{'async ' * inspect.iscoroutinefunction(found)}{heading}`\n\n{prose(found)}\n"


def page():
    parts = [INTRODUCTION, "| Module | Stable names |\n|---|---|"]
    parts += [f"| `{module}` | {', '.join(f'`{name}`' for name in names)} |" for module, names in STABLE.items()]
    for module, names in STABLE.items():
        parts.append(f"\n## {module}\n")
        for name in names:
            thing = getattr(import_module(module), name)
            parts += [f"- `{name}`: {prose(thing)}"] if name.endswith("Error") else entry(name, thing)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(parts))


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8")
