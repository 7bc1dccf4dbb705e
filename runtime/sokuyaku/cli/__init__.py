"""The `sokuyaku` command. Each subcommand is imported only when it runs."""

import atexit
import errno
import gc
import io
import signal
import sys
import threading
from typing import Any

import click

from sokuyaku.cli.commands import Commands, Entry
from sokuyaku.errors import OptionError, SokuyakuError

_COMMANDS = {
    "translate": Entry("sokuyaku.cli.translate", "Translate arguments or standard input."),
    "translate-file": Entry("sokuyaku.cli.translate_file", "Translate a document, or a folder of them."),
    "check": Entry("sokuyaku.cli.check", "Check anyone's translations, without a model."),
    "serve": Entry("sokuyaku.cli.serve", "Serve LibreTranslate's API, and a web page.", "serve"),
    "get": Entry("sokuyaku_export.commands", "Install a full-size model for a pair.", "export"),
    "models": Entry("sokuyaku.cli.models", "List, verify or remove installed models."),
    "import": Entry("sokuyaku_export.commands", "Make a bundle from a hub id or a checkpoint's folder.", "export"),
    "train": Entry("sokuyaku_train.commands", "Train a model from a recipe, or resume.", "train"),
    "tune": Entry("sokuyaku_train.commands", "Teach a model your own pairs, and install it if it is better.", "train"),
    "export": Entry("sokuyaku_export.commands", "Make a bundle from a training run.", "export"),
    "eval": Entry("sokuyaku.cli.evaluate", "Score models with BLEU and chrF.", "eval"),
    "bench": Entry("sokuyaku.cli.bench", "Time models and settings on this machine."),
    "explain": Entry("sokuyaku.cli.explain", "Show one sentence's way through a model, as a web page."),
    "vectors": Entry("sokuyaku.cli.vectors", "Train and use word vectors."),
    "features": Entry("sokuyaku.cli.features", "Turn text into tokens, ids, one-hot rows or bags of words."),
}


class _Main(Commands):
    def main(self, *args: Any, **options: Any) -> Any:
        # Searching freshly imported modules for cycles, as they load and again at exit, is a third of torch's import.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        if threading.current_thread() is threading.main_thread():
            # By default these end the process where it stands, and leave its temporary files.
            for number in (signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, lambda number, _: sys.exit(128 + number))
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (SokuyakuError, OSError) as cause:
            if isinstance(cause, OSError) and cause.errno == errno.EPIPE:
                raise  # click ends quietly when the reader has gone, as after `| head`
            click.echo(f"Error: {' '.join(str(cause).splitlines())}", err=True)
            ctx.exit(2 if isinstance(cause, OptionError) else 1)


@click.group(cls=_Main, table=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sokuyaku")
def main() -> None:
    """Fast offline machine translation."""
    # A pipe's default encoding on Windows, or in a legacy locale, cannot hold every translation.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
