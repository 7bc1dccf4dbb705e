"""The flags and the progress bar of every command that decodes."""

from collections.abc import Callable
from typing import NoReturn, TypeVar

import click
from tqdm import tqdm

Command = TypeVar("Command", bound=Callable[..., None])

_FLAGS = [
    click.option("--model", default="builtin", show_default=True, help="A bundle's folder, or a pair such as ja-en."),
    click.option("--beam", type=int, help="The beam's width; 1 is greedy.  [default: the model's]"),
    click.option("--length-penalty", type=float, help="More favours longer output.  [default: the model's]"),
    click.option("--threads", type=int, help="[default: the usable cores]"),
    click.option("--no-split", is_flag=True, help="Take each line as one sentence."),
]


def language_flags(command: Command) -> Command:
    command = click.option("--to", "target_language", metavar="CODE", help="The target language.")(command)
    return click.option("--from", "source_language", metavar="CODE", help="The source language.")(command)


def decoding_flags(command: Command) -> Command:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return language_flags(command)


def progress_bar(total: int | None, wanted: bool = True) -> "tqdm[NoReturn]":
    """Shown on a terminal, once the work has taken a while."""
    return tqdm(total=total, unit=" lines", delay=2, leave=False, disable=None if wanted else True)
