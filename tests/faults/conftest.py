import pytest

from tests.clinic.fixtures import clinic, record, settings, staff
from tests.faults.processes import Server

__all__ = ["clinic", "record", "settings", "staff"]


@pytest.fixture
def start(settings, tmp_path):
    """Starts a server on the test's home folder, with further options for `serve`."""
    servers = []

    def start(*options, **how):
        servers.append(Server(settings.home, tmp_path / f"{len(servers)}.log", options, **how))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
