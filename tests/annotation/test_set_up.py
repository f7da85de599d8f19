"""`leafclinic label-studio` and its sub-commands."""

import json
import socket
from contextlib import closing

import httpx
import pytest
from typer.testing import CliRunner

from annotation.studio import local_server
from annotation.studio.connection import load_connection, parse_connection
from annotation.sync.rounds import sync
from clinic.accounts.roles import LOCAL_USER
from engine.errors import InputError
from leafclinic.cli import app
from tests.annotation.studio import PASSWORD, Annotator
from tests.clinic.scripted import visit_of


def run(home, *arguments, token=None, **variables):
    environment = {"LEAFCLINIC_HOME": str(home)} | variables
    return CliRunner().invoke(app, ["label-studio", *arguments], input=token, env=environment)


def test_the_local_server_is_closed_to_strangers_and_keeps_its_secrets(server, sessions):
    assert server.url.startswith("http://127.0.0.1:")
    stranger, answer = server.session("/user/signup/", email="stranger@example.org", password=PASSWORD)
    with closing(stranger):
        assert (answer.status_code, stranger.get("/api/projects/").status_code) == (403, 401)
    folder = server.home / "label-studio"
    admin = json.loads((folder / "admin.json").read_text())
    assert {(folder / name).stat().st_mode & 0o777 for name in ("admin.json", "connection.json")} == {0o600}
    log = (folder / "server.log").read_text()
    assert not any(admin[secret] in server.output + log for secret in ("password", "token"))
    assert server.invitation.partition("=")[2] not in log
    assert "is already running" in run(server.home).output


def test_a_personal_token_connects_and_uploads(clinic, server, sessions):
    home, token = clinic.record.settings.home, sessions[1].post("/api/token/").json()["token"]
    assert "not connected" in run(home, "status").output
    assert "not connected" in run(home, "sync").output
    pasted, public = f"{server.url}/projects/?page=1", "https://label.example.org"
    connected = run(home, "connect", pasted, "--public-url", f"{public}/", token=f" {token}\r\n")
    assert f"Invite them with {public}/user/signup/?token=" in connected.output
    visit_of(clinic, LOCAL_USER, "unsure")
    assert sync(clinic).sent == len(Annotator(sessions[0], clinic.record).tasks()) == 1

    for url, typed, complaint in [
        (server.url, "0123456789", "does not accept the token"),
        (f"{server.url}/elsewhere", token, "check the address"),
        ("label.example.org", token, "http://"),
        (server.url, "", "token"),
    ]:
        refused = run(home, "connect", url, token=typed)
        assert (refused.exit_code, complaint in refused.output, token in refused.output) == (1, True, False)
    assert "accepts the token. Last sync" in run(home, "status").output
    run(home, "disconnect")
    assert load_connection(clinic.record.settings) is None


def test_settings_connect_without_a_command(tmp_path, server):
    url = {"LEAFCLINIC_LABEL_STUDIO_URL": server.url}
    assert "needs label_studio_token" in run(tmp_path, "status", **url).output
    both = url | {"LEAFCLINIC_LABEL_STUDIO_TOKEN": server.connection.token}
    assert "accepts the token" in run(tmp_path, "status", **both).output
    assert "remove it first" in run(tmp_path, "disconnect", **both).output


def test_other_computers_get_an_address_that_is_not_loopback(record, server):
    with pytest.raises(InputError, match=f"cannot listen on 127.0.0.1 port {server.port}"):
        local_server.plan_connection(record.settings, "127.0.0.1", server.port, None)
    planned = local_server.plan_connection(record.settings, "0.0.0.0", 0, None)
    assert httpx.URL(planned.url).host == "127.0.0.1"
    assert httpx.URL(planned.for_annotators).host == socket.gethostname().lower()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" HTTPS://Label.example.org/ ", "https://label.example.org"),
        ("http://[::1]:8080/user/account", "http://[::1]:8080"),
        ("https://example.org/studio/projects/3/data?tab=1", "https://example.org/studio"),
    ],
)
def test_any_of_its_pages_names_the_server(typed, meant):
    connection = parse_connection(typed, "Token abc\n")
    assert (connection.url, connection.token) == (meant, "abc")
