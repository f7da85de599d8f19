"""One Label Studio for all tests. Each test's clinic has a project of its own in it."""

import pytest

from annotation.sync.rounds import connect
from clinic.settings import Settings
from tests.annotation.studio import Annotator, Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("studio"))
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def sessions(server):
    clients = [server.invite(f"{name}@example.org") for name in ("abena", "bosco")]
    yield clients
    for client in clients:
        client.close()


@pytest.fixture
def settings(request, tmp_path):
    """No audit unless a test asks for one with `with_settings`, since the draw is random."""
    chosen = {"audit_share": 0} | getattr(request, "param", {})
    return Settings(home=tmp_path / "home", time_zone="Africa/Nairobi", **chosen)


def with_settings(**chosen):
    return pytest.mark.parametrize("settings", [chosen], indirect=True, ids=[""])


@pytest.fixture
def abena(record, server, sessions):
    """An annotator. Asking for her connects the clinic."""
    connect(record, server.connection)
    return Annotator(sessions[0], record)


@pytest.fixture
def bosco(record, sessions, abena):
    return Annotator(sessions[1], record)
