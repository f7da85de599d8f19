"""`leafclinic label-studio`."""

import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import InputError
from leafclinic.commands.engine_options import Device, Weights
from leafclinic.commands.home import open_clinic, open_record

if TYPE_CHECKING:
    from annotation.studio.connection import Connection

app = typer.Typer()

PublicUrl = Annotated[
    str | None, typer.Option(help="The address that annotators open, if it is another, as behind a proxy.")
]


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets in annotators on other computers.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8080,
    public_url: PublicUrl = None,
) -> None:
    """Install, start and connect Label Studio. Annotators review photos there. It runs until Ctrl+C."""
    if context.invoked_subcommand:
        return
    from annotation.studio import local_server
    from annotation.studio.connection import studio_folder

    with open_record() as record:
        settings = record.settings
    folder = studio_folder(settings)
    # A service manager's stop must reach the server too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with local_server.only_server(settings):
        connection = local_server.plan_connection(settings, host, port, public_url)
        if not local_server.is_installed(environment := local_server.environment_folder(settings)):
            typer.echo(f"Installing Label Studio {local_server.VERSION} in {environment} (about 1 GB)...")
            local_server.install(environment)
        typer.echo("Starting Label Studio. Its first start takes a minute...")
        with local_server.running(settings, connection, host, port) as server:
            _connect(connection)
            typer.echo(f"Its admin's email and password are in {folder / local_server.ADMIN_FILE}")
            typer.echo("Keep this running beside `leafclinic serve`. Ctrl+C stops it.")
            server.wait()
    raise InputError(f"Label Studio stopped; see {folder / local_server.LOG_FILE}")


@app.command()
def connect(
    url: Annotated[str, typer.Argument(help="Such as https://label.example.org")],
    public_url: PublicUrl = None,
) -> None:
    """Use your own Label Studio. A personal or legacy token is asked for, or read from standard input."""
    from annotation.studio.connection import parse_connection

    token = typer.prompt("Token", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    _connect(parse_connection(url, token, public_url))


@app.command()
def status() -> None:
    """Check the connection."""
    from annotation.health import check_label_studio

    with open_record() as record:
        typer.echo(check_label_studio(record))


@app.command()
def sync(weights: Weights = None, device: Device = "auto") -> None:
    """Send photos and fetch answers now. A running server does this by itself."""
    from annotation.studio.connection import require_connection
    from annotation.sync.rounds import sync_all

    with open_record() as record:
        require_connection(record.settings)
        typer.echo(sync_all(open_clinic(record, weights, device)))


@app.command()
def disconnect() -> None:
    """Stop syncing and forget the token. Tasks and answers stay on both sides."""
    from annotation.studio.connection import forget_connection

    with open_record() as record:
        forget_connection(record.settings)
    typer.echo("Label Studio is not connected now.")


def _connect(connection: "Connection") -> None:
    from annotation.sync import rounds

    with open_record() as record:
        invitation = rounds.connect(record, connection)
    typer.echo(f"Label Studio is connected. Annotators work at {connection.for_annotators}")
    if invitation:
        typer.echo(f"Invite them with {connection.for_annotators}{invitation}")
