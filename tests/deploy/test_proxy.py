"""The clinic behind the HTTPS proxy that compose.yaml ships."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest
import yaml
from playwright.sync_api import expect

from clinic.accounts.roles import LOCAL_USER
from clinic.visits.history import read_visit
from tests.clinic.fixtures import PASSWORD
from tests.clinic.scripted import photo
from tests.deploy.proxying import HOST, proxying
from tests.webapp.serving import PHONE, browsing, chromium, diagnose, pick, serving, sign_in
from webapp.guards.gate import SESSION_COOKIE

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "compose.yaml").read_text())


class EchoCookies(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.headers["Cookie"].encode())


@pytest.fixture
def echo():
    """In Label Studio's place."""
    with HTTPServer((HOST, 0), EchoCookies) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://{HOST}:{server.server_port}"
        server.shutdown()


@pytest.fixture
def address(clinic, monkeypatch):
    trusted = COMPOSE["services"]["clinic"]["environment"]["FORWARDED_ALLOW_IPS"]
    monkeypatch.setenv("FORWARDED_ALLOW_IPS", trusted)
    with serving(clinic) as address:
        yield address


@pytest.fixture
def proxy(tmp_path, address, echo):
    with proxying(tmp_path, address, echo) as proxy:
        yield proxy


def test_an_officer_signs_in_and_records_a_visit_with_its_location(proxy, record, staff):
    place = {"permissions": ["geolocation"], "geolocation": {"latitude": 6.6, "longitude": 0.47}}
    large = photo(size=(2400, 1800), noise=2)
    with (
        chromium() as browser,
        browsing(browser, proxy.clinic, ignore_https_errors=True, **PHONE, **place) as page,
    ):
        page.goto("/")
        sign_in(page, "ama")
        page.get_by_text("Crop, farm and more optional").click()
        [cookie] = page.context.cookies()
        assert (cookie["name"], cookie["secure"], cookie["httpOnly"]) == (SESSION_COOKIE, True, True)
        page.get_by_role("button", name="Use my location").click()
        expect(page.get_by_label("Longitude", exact=True)).to_have_value("0.470000")
        pick(page, large)
        diagnose(page)
        expect(page.locator(".verdict")).to_contain_text("late blight")
        expect(page.locator(".photo img").first).not_to_have_js_property("naturalWidth", 0)
        page.goto("/account")
        expect(page.get_by_role("button", name="Change password")).to_be_visible()
    visit = read_visit(record, LOCAL_USER, 1)
    assert (visit.officer, visit.details.latitude, visit.details.longitude) == ("ama", 6.6, 0.47)


def test_a_visitor_through_the_proxy_is_never_the_local_admin(proxy, address):
    """Visitor, proxy and clinic are all on 127.0.0.1 here, so only the proxy's headers can tell."""
    assert httpx.get(f"{address}/api/v1/visits", trust_env=False).status_code == 200
    disguises = [
        {},
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-For": "", "X-Forwarded-Host": "", "X-Forwarded-Proto": ""},
        {"Connection": "close, X-Forwarded-For, X-Forwarded-Host, X-Forwarded-Proto, Via"},
    ]
    with proxy.client() as client:
        for headers in disguises:
            for path in ("/", "/users", "/api/v1/visits"):
                answer = client.get(path, headers=headers)
                assert (answer.status_code, "until it has an account" in answer.text) == (403, True), headers


def test_wrong_passwords_count_against_the_visitors_own_address(proxy, staff):
    def attempt(client, password, **headers):
        return client.post(
            "/sign-in", data={"name": "ama", "password": password}, headers=headers
        ).status_code

    with proxy.client() as guesser, proxy.client("127.0.0.2") as officer:
        answers = [attempt(guesser, "a guess", **{"X-Forwarded-For": f"127.0.1.{n}"}) for n in range(6)]
        assert answers == [401] * 5 + [429]
        assert attempt(officer, PASSWORD) == 303


def test_the_proxy_redirects_to_https_and_gives_away_no_secret(tmp_path, echo):
    with (
        socket.socket() as stopped_clinic,
        proxying(tmp_path, _bound(stopped_clinic), echo) as proxy,
        proxy.client() as client,
    ):
        # Caddy leaves the HTTPS port out, since outside of a test it is 443.
        assert client.get(f"{proxy.plain}/history").headers["location"] == f"https://{HOST}/history"
        client.headers["Cookie"] = f"sessionid=theirs; {SESSION_COOKIE}=ours"
        assert client.get(proxy.label_studio).text == f"sessionid=theirs; {SESSION_COOKIE}="
        assert client.get("/history?search=Mensah").status_code == 502
    assert "502" in proxy.log()
    assert "Mensah" not in proxy.log()


def _bound(unused):
    unused.bind((HOST, 0))
    return f"http://{HOST}:{unused.getsockname()[1]}"
