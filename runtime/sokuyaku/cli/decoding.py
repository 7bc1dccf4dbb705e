"""The flags and the progress bar of every command that decodes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn, TypeVar

import click
from tqdm import tqdm

import sokuyaku
from sokuyaku.catalog import AUTO
from sokuyaku.options import DEVICES, FORMALITIES

Command = TypeVar("Command", bound=Callable[..., None])

model_flag = click.option("--model", help="A bundle's folder or an installed name.  [default: chosen by the languages]")
threads_flag = click.option("--threads", type=int, help="[default: the usable cores]")
device_flag = click.option("--device", type=click.Choice(DEVICES), default="cpu", show_default=True)
_SEARCH_FLAGS = [
    click.option("--beam", type=int, help="The beam's width; 1 is greedy.  [default: the model's]"),
    click.option("--length-penalty", type=float, help="More favours longer output.  [default: the model's]"),
    click.option("--formality", type=click.Choice(FORMALITIES), help="[default: polite, where the model has it]"),
    threads_flag,
    device_flag,
]
keep_flag = click.option(
    "--keep", multiple=True, metavar="REGEX", help="Text that must stay unchanged; may be repeated."
)
_TEXT_FLAGS = [
    click.option("--glossary", type=click.Path(path_type=Path), help="Terms and their translations, as TSV or CSV."),
    click.option("--memory", type=click.Path(path_type=Path), help="Known translations: TMX, XLIFF, PO or a table."),
    keep_flag,
    click.option("--strict", is_flag=True, help="Exit with 1 if there was a warning."),
    click.option("--encoding", help="Of the input.  [default: detected]"),
]
no_split_flag = click.option("--no-split", is_flag=True, help="Take each line as one sentence.")


def language_flags(command: Command) -> Command:
    command = click.option("--to", "target_language", metavar="CODE", help="The target language.")(command)
    return click.option("--from", "source_language", metavar="CODE", help="The source language, or auto.")(command)


def search_flags(command: Command) -> Command:
    for flag in reversed(_SEARCH_FLAGS):
        command = flag(command)
    return command


def decoding_flags(command: Command) -> Command:
    return language_flags(model_flag(search_flags(command)))


def text_flags(command: Command) -> Command:
    for flag in reversed(_TEXT_FLAGS):
        command = flag(command)
    return command


def read_glossary(path: Path | None, translator: "sokuyaku.Translator") -> "sokuyaku.Glossary | None":
    source = None if translator.source == AUTO else translator.source
    return sokuyaku.Glossary.read(path, source, translator.target) if path else None


def point_to_larger_model(route: Sequence[str]) -> None:
    pair = "-".join(route[:2] if "ja" in route[:2] else route[-2:])
    click.echo(f"This text is beyond a small model. `sokuyaku get {pair}` installs a full-size one.", err=True)


def progress_bar(total: int | None, wanted: bool = True) -> "tqdm[NoReturn]":
    """Shown on a terminal, once the work has taken a while."""
    return tqdm(total=total, unit=" lines", delay=2, leave=False, disable=None if wanted else True)
