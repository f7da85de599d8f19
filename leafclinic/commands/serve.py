"""`leafclinic serve`."""

from typing import Annotated

import typer

from leafclinic.commands.engine_options import Device, Weights
from leafclinic.commands.home import open_clinic, open_record


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but this machine's own needs an account.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    weights: Weights = None,
    device: Device = "auto",
) -> None:
    """Serve the pages, /health and the API under /api/v1."""
    from annotation.sync.rounds import syncing_in_background
    from webapp.server import address_of, claim_address, run

    with open_record() as record, claim_address(record, host, port) as listener:
        clinic = open_clinic(record, weights, device)
        message = f"Leafclinic is at {address_of(listener)} with its data in {record.settings.home}"
        with syncing_in_background(clinic):
            run(clinic, listener, lambda: typer.echo(message))
