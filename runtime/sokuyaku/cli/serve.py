"""`sokuyaku serve`."""

import errno
import ipaddress
import socket
import sys

import click

from sokuyaku.cli.decoding import device_flag, model_flag, threads_flag
from sokuyaku.server.settings import Settings

_DRAINING_SECONDS = 60
_SWITCH_SECONDS = 0.0005


@click.command("serve", context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=5000, help="0 takes a free one.")
@model_flag
@threads_flag
@device_flag
@click.option("--api-key", envvar="SOKUYAKU_API_KEY", show_envvar=True, help="Require this key.")
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    help="A site or an extension that may call. * is any text.",
)
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="On loopback: a further name, as a proxy's.")
@click.option("--max-megabytes", type=click.FloatRange(0.001, 100), default=Settings.max_bytes / 1e6, help="A request.")
@click.option("--max-requests", type=click.IntRange(1), default=Settings.max_requests, help="At work or waiting.")
def serve_command(
    host: str,
    port: int,
    model: str | None,
    threads: int | None,
    device: str,
    api_key: str | None,
    origins: tuple[str, ...],
    hosts: tuple[str, ...],
    max_megabytes: float,
    max_requests: int,
) -> None:
    """Serve LibreTranslate's API, and a web page."""
    import uvicorn

    from sokuyaku.server.app import create_app
    from sokuyaku.server.protocol import ImpatientProtocol

    name = f"[{host}]" if ":" in host else host
    with _listen(host, port) as listener:
        # Connections inherit it. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback
        settings = Settings(
            model=model,
            threads=threads,
            device=device,
            api_key=api_key,
            origins=tuple(origin.rstrip("/") for origin in origins),
            hosts=(*Settings.hosts, name, *map(str.lower, hosts)) if is_local or hosts else ("*",),
            max_bytes=round(max_megabytes * 1e6),
            max_requests=max_requests,
        )
        # An access log would hold the texts that some clients send in the query string.
        config = uvicorn.Config(
            create_app(settings),
            access_log=False,
            log_level="warning",
            http=ImpatientProtocol,
            ws="none",
            timeout_graceful_shutdown=_DRAINING_SECONDS,
        )
        # A short request waits this long for the interpreter at each step, while a document is being parsed.
        sys.setswitchinterval(_SWITCH_SECONDS)
        click.echo(f"Serving at http://{name}:{port}/", err=True)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as cause:
        if cause.errno != errno.EADDRINUSE:
            raise
        holder = "AirPlay Receiver or another program" if sys.platform == "darwin" else "another program"
        raise click.ClickException(f"Port {port} is in use by {holder}; choose another with --port.") from cause
