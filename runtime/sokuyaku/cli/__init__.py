"""The `sokuyaku` command. Each subcommand is imported only when it runs."""

import errno
import io
import sys
from contextlib import nullcontext
from importlib import import_module
from typing import Any, NamedTuple

import click

from sokuyaku.errors import OptionError, SokuyakuError, needing_extra


class _Entry(NamedTuple):
    module: str
    summary: str
    extra: str | None = None


_COMMANDS = {
    "translate": _Entry("sokuyaku.cli.translate", "Translate arguments or standard input."),
    "translate-file": _Entry("sokuyaku.cli.translate_file", "Translate a document, or a folder of them."),
    "import": _Entry("sokuyaku_export.commands", "Make a bundle from a hub id or a checkpoint's folder.", "export"),
    "train": _Entry("sokuyaku_train.commands", "Train a model from a recipe, or resume.", "train"),
    "export": _Entry("sokuyaku_export.commands", "Make a bundle from a training run.", "export"),
    "eval": _Entry("sokuyaku.cli.evaluate", "Score a model with BLEU and chrF.", "eval"),
    "bench": _Entry("sokuyaku.cli.bench", "Time models and settings on this machine."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in _COMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (entry := _COMMANDS.get(cmd_name)) is None:
            return None
        with needing_extra(f"`sokuyaku {cmd_name}`", entry.extra) if entry.extra else nullcontext():
            command: click.Command = getattr(import_module(entry.module), f"{cmd_name.replace('-', '_')}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (SokuyakuError, OSError) as cause:
            if isinstance(cause, OSError) and cause.errno == errno.EPIPE:
                raise  # click ends quietly when the reader has gone, as after `| head`
            click.echo(f"Error: {' '.join(str(cause).splitlines())}", err=True)
            ctx.exit(2 if isinstance(cause, OptionError) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sokuyaku")
def main() -> None:
    """Fast offline machine translation."""
    # A pipe's default encoding on Windows, or in a legacy locale, cannot hold every translation.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
