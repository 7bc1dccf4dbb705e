"""A group of commands, each of which is imported only when it is named.

A command imports what is slow to load in its body, so that its `--help` answers at once, even without its extra.
"""

from copy import copy
from importlib import import_module
from typing import Any, NamedTuple

import click

from sokuyaku.errors import needing_extra


class Entry(NamedTuple):
    module: str
    summary: str
    extra: str | None = None
    function: str | None = None  # NAME_command, unless that is taken


class Commands(click.Group):
    def __init__(self, *arguments: Any, table: dict[str, Entry], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._table = table

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._table)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in self._table.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (entry := self._table.get(cmd_name)) is None:
            return None
        function = entry.function or f"{cmd_name.replace('-', '_')}_command"
        command: click.Command = copy(getattr(import_module(entry.module), function))
        if entry.extra and command.callback:
            job = f"`sokuyaku {self.name} {cmd_name}`" if ctx.parent else f"`sokuyaku {cmd_name}`"
            command.callback = needing_extra(job, entry.extra)(command.callback)
        return command
