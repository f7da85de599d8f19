"""Logs hold no token, password or position."""

import socket
from resource import RLIMIT_FSIZE
from urllib.parse import urlsplit

from clinic.accounts.credentials import create_token
from tests.clinic.fixtures import PASSWORD
from tests.clinic.scripted import ScriptedEngine, photo
from tests.faults.receipts import VISITS
from webapp.guards.gate import SESSION_COOKIE


class FailingEngine(ScriptedEngine):
    def diagnose(self, photo, crop=None, *rest):
        if crop:
            raise RuntimeError(f"cannot diagnose the photo from {photo.position}")
        return super().diagnose(photo, crop, *rest)


def test_no_secret_is_logged_when_requests_succeed_fail_or_crash(start, record, staff):
    token = create_token(record, staff["ama"], "test")
    record.database.close()
    server, place = start(engine=FailingEngine), {"latitude": "6.73519", "longitude": "-1.58264"}
    located = {"photo": photo(position=(6.73519, -1.58264), noise=1)}
    with server.client() as client:
        statuses = [
            client.post("/sign-in", data={"name": PASSWORD, "password": PASSWORD}),
            client.post("/sign-in", data={"name": "ama", "password": PASSWORD}),
            client.get(VISITS, params=place | {"token": token}),
            client.get(VISITS, headers={"Authorization": f"Bearer {token}x"}),
            client.post(
                VISITS, files={"photo": photo()}, data=place, headers={"Authorization": f"Bearer {token}"}
            ),
            client.post(
                VISITS,
                content=f"--x\r\n{token}\r\n",
                headers={"Content-Type": "multipart/form-data; boundary=x"},
            ),
            crash := client.post(VISITS, files=located, data={"crop": "corn"}),
        ]
        server.limit(RLIMIT_FSIZE, 50_000)
        statuses.append(client.post(VISITS, files=located, data=place))
        session = client.cookies[SESSION_COOKIE]
    address = urlsplit(server.address)
    with socket.create_connection((address.hostname, address.port)) as broken_client:
        broken_client.sendall(f"GET / HTTP/1.1\r\nAuthorization Bearer {token}\r\n\r\n".encode())
        assert b"400" in broken_client.recv(100)

    assert [answer.status_code for answer in statuses] == [401, 303, 422, 401, 201, 400, 500, 507]
    assert "tell your admin" in crash.json()["error"]
    assert "in diagnose" in server.log and "RuntimeError" in server.log and "File too large" in server.log
    for secret in (token, session, PASSWORD, "6.735", "1.582"):
        assert secret not in server.log + crash.text
