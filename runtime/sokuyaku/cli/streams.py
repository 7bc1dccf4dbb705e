"""Where commands read and write: standard input, and output files."""

import io
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, cast

import click

from sokuyaku.errors import InputError
from sokuyaku.io.atomic import check_writable, names_folder
from sokuyaku.io.files import stream_lines


def input_lines(languages: Collection[str] = (), encoding: str | None = None) -> Iterator[list[str]]:
    if sys.stdin is None:
        raise InputError("Standard input is closed; give the text as an argument.")
    return stream_lines(cast(io.BufferedReader, sys.stdin.buffer), "Standard input", languages, encoding)


class OutputFile(click.Path):
    """A file that a command writes when its work is done, and which is therefore tried first."""

    def __init__(self) -> None:
        super().__init__(path_type=Path, dir_okay=False, readable=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if names_folder(value):
            self.fail(f"{value} is a folder; add the file's name.", param, ctx)
        check_writable(Path(value))
        return super().convert(value, param, ctx)
