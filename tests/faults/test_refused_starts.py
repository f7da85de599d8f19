"""A start that cannot work ends with one line, and leaves the record as it was."""

import socket
from importlib.resources import files

import pytest

from clinic.record.home import Record
from tests.clinic.scripted import photo
from tests.faults.receipts import Receipts


@pytest.fixture
def first_server(start):
    """A running server with a visit. After the test, a new server must still have all its visits."""
    server, receipts = start(), Receipts()
    with server.client() as client:
        receipts.send(client, photo())
    yield server, receipts
    server.kill()
    with start().client() as client:
        receipts.assert_kept(client)


def test_a_second_server_leaves_the_first_serving(start, first_server, settings):
    server, receipts = first_server
    assert f"another Leafclinic server is already using {settings.home}" in start().refusal()
    with server.client() as client:
        assert receipts.send(client, photo()).status_code == 201


def test_a_busy_port_and_corrupt_weights(start, first_server, tmp_path):
    first_server[0].kill()
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"port {port}: the port is in use" in start("--port", port).refusal()
    weights = tmp_path / "cut short.safetensors"
    weights.write_bytes((files("engine.weights") / "shipped.safetensors").read_bytes()[:1_000_000])
    assert f"{weights} is damaged" in start("--weights", weights, engine=None).refusal()


def test_a_record_from_a_newer_release_is_not_touched(start, settings):
    with Record(settings) as record, record.database.write() as transaction:
        transaction.insert("migrations", {"number": 999})
    before = record.database.path.read_bytes()
    assert "written by a newer release" in start().refusal()
    assert record.database.path.read_bytes() == before
