import io
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from fastapi import APIRouter, UploadFile
from PIL import Image

from clinic.accounts.credentials import create_token
from clinic.accounts.roles import Permission
from clinic.queue import PhotoQueue
from tests.clinic.scripted import LATE, photo
from tests.webapp.serving import serving
from webapp.guards.body_limit import takes_uploads
from webapp.routes import site

VISITS, DIAGNOSE = "/api/v1/visits", "/api/v1/diagnose"


def test_diagnose_answers_with_the_diagnosis_and_records_nothing(client, record):
    assert client.get("/health").json() == {"status": "ok", "model": "scripted-1"}
    result = client.post(DIAGNOSE, files={"photo": ("a.jpg", photo(orientation=6))}).json()
    assert [result[key] for key in ("photo", "width", "height", "status", "label")] == [
        "a.jpg",
        300,
        400,
        "diagnosed",
        LATE,
    ]
    assert result["boxes"] == [{"xyxy": [75, 100, 225, 300], "label": LATE, "score": 0.93}]
    narrowed = client.post(
        DIAGNOSE, files={"photo": photo()}, data={"crop": "Maize", "min_score": 0.99}
    ).json()
    assert (narrowed["status"], narrowed["boxes"]) == ("uncertain", [])
    empty = client.post(DIAGNOSE, files={"photo": ("b.jpg", b"")})
    assert (empty.status_code, empty.json()) == (422, {"photo": "b.jpg", "error": "the file is empty"})
    assert client.get(VISITS).json()["total"] == 0
    assert not record.photos.folder.exists()


def test_a_visit_is_created_once_listed_and_read_with_a_token(client, record, staff):
    original = photo(position=(6.5, -1.25))
    request = {
        "files": [("photo", original), ("photo", photo("wall"))],
        "data": {"farm": "Mensah", "crop": ""},
    }
    assert client.post(VISITS, **request).status_code == 401
    assert client.get(VISITS, headers={"Authorization": "Bearer wrong"}).status_code == 401
    client.headers["Authorization"] = f"Bearer {create_token(record, staff['ama'], 'test')}"
    created, again = client.post(VISITS, **request), client.post(VISITS, **request)
    visit = created.json()
    assert (created.status_code, again.status_code) == (201, 200)
    assert visit == again.json() == client.get(created.headers["location"]).json()
    assert (visit["officer"], visit["verdict"]["label"], visit["details"]["latitude"]) == ("ama", LATE, 6.5)
    assert [each["diagnosis"]["status"] for each in visit["photos"]] == ["diagnosed", "no_plant"]
    assert [client.get(VISITS, params={"search": word}).json()["total"] for word in ("mensah", "owusu")] == [
        1,
        0,
    ]
    picture = f"{VISITS}/{visit['id']}/photos/{visit['photos'][0]['id']}"
    assert client.get(picture).content == original
    assert not Image.open(io.BytesIO(client.get(picture, params={"size": "preview"}).content)).getexif()


def test_bad_requests_name_their_cause(client):
    def endless():
        yield b'--x\r\nContent-Disposition: form-data; name="name"; filename="a"\r\n\r\n'
        yield b"x" * 1_100_000

    for answer, status, cause in [
        (client.post(VISITS, data={"farm": "x"}), 422, "photo"),
        (client.post(VISITS, files={"photo": photo()}, data={"frm": "x"}), 422, "frm"),
        (client.post(VISITS, files={"photo": photo()}, data={"latitude": "91"}), 422, "latitude"),
        (client.post(VISITS, files=[("photo", b"x")] * 31), 422, "1 to 30 photos"),
        (client.get(VISITS, params={"status": "odd"}), 422, "status"),
        (client.get(f"{VISITS}/{10**40}"), 404, "no visit"),
        (client.post(DIAGNOSE, files={"photo": bytes(52_000_000)}), 413, "larger than 51 MB"),
        (
            client.post(
                "/sign-in", content=endless(), headers={"Content-Type": "multipart/form-data; boundary=x"}
            ),
            413,
            "1 MB",
        ),
    ]:
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text


@pytest.mark.parametrize("path", [DIAGNOSE, VISITS])
def test_past_the_queues_limit_the_answer_is_busy(client, clinic, path):
    clinic.queue, started, finish = PhotoQueue(workers=1, limit=1), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as other_caller:
        other_caller.submit(clinic.queue.map, lambda _: (started.set(), finish.wait(60)), [1])
        started.wait()
        busy = client.post(path, files={"photo": photo()})
        finish.set()
    assert (busy.status_code, busy.headers["retry-after"]) == (503, "5")
    assert client.post(path, files={"photo": photo()}).is_success


def test_a_large_upload_is_refused_unread_without_the_routes_permission(clinic, record, staff, monkeypatch):
    router = APIRouter()

    @router.post("/api/v1/archive")
    @takes_uploads(3_000_000, Permission.MANAGE_MODELS)
    def take_archive(archive: UploadFile):
        return archive.size

    monkeypatch.setattr(site, "router", router)
    with serving(clinic) as address:

        def status(name, size):
            """Only the headers are sent, so the first answer shows whether the body is wanted."""
            token = create_token(record, staff[name], "test")
            with socket.create_connection(("127.0.0.1", urlsplit(address).port)) as connection:
                connection.sendall(
                    f"POST /api/v1/archive HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
                    f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {size}\r\n"
                    "Expect: 100-continue\r\n\r\n".encode()
                )
                return int(connection.recv(100).split()[1])

        assert [status("ama", 2_000_000), status("yaw", 2_000_000), status("yaw", 3_000_001)] == [
            403,
            100,
            413,
        ]


def test_openapi_describes_the_api_and_nothing_else(client):
    document = client.get("/api/v1/openapi.json").json()
    assert all(path.startswith("/api/v1/") for path in document["paths"])
    for path in (DIAGNOSE, VISITS):
        assert list(document["paths"][path]["post"]["requestBody"]["content"]) == ["multipart/form-data"]
        assert document["paths"][path]["post"]["security"] == [{"HTTPBearer": []}]
