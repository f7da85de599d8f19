"""Which addresses a dataset may come from. Names are resolved by the test, to its own server."""

import io

import pytest

from clinic.datasets import download as downloads
from clinic.datasets.download import download, is_public, parse_address
from engine.errors import InputError
from tests.loopback_site import loopback_site

PRIVATE = """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 192.0.0.9 192.168.1.1 198.18.0.1
    224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::10.0.0.1
    64:ff9b::a00:1 2002:a00:1:: 2001::1"""


@pytest.fixture
def site(monkeypatch):
    """The server's pages, its port and its requests. Every name leads to it."""
    pages = {"/set.zip": b"PK the set"}
    monkeypatch.setattr(downloads, "resolve", lambda _host: ["127.0.0.1"])
    with loopback_site(pages) as (port, requests):
        yield pages, port, requests


def fetched(address, allow_private=False):
    file = io.BytesIO()
    download(address, file, allow_private, lambda *_: None)
    return file.getvalue()


def test_which_addresses_are_public():
    assert [address for address in PRIVATE.split() if is_public(address)] == []
    assert is_public("93.184.216.34")
    assert is_public("2a00:1450::1")


@pytest.mark.parametrize(
    "address",
    ["file:///a.zip", "ftp://a.test/", "a.zip", "http://", "http://a.test:99999/", "http://a:b@a.test/"],
)
def test_only_plain_web_addresses_are_taken(address):
    with pytest.raises(InputError, match="address"):
        parse_address(address)


def test_a_private_address_needs_the_setting(site):
    _, port, requests = site
    with pytest.raises(InputError, match=r"sets\.test is not a public address.*private_dataset_urls"):
        fetched(f"http://sets.test:{port}/set.zip")
    assert requests == []
    assert fetched(f"http://sets.test:{port}/set.zip", allow_private=True) == b"PK the set"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_however_it_is_spelt(host):
    with loopback_site({}) as (port, requests), pytest.raises(InputError, match="not a public address"):
        fetched(f"http://{host}:{port}/")
    assert requests == []


def test_the_checked_address_is_the_one_used_and_every_redirect_is_checked(site, monkeypatch):
    pages, port, requests = site
    pages["/near?key=1"] = 302, {"Location": "set.zip"}, b""
    pages["/inside"] = 307, {"Location": f"http://inside.test:{port}/set.zip"}, b""
    # No resolver knows these names, so a request can arrive only through the address that was checked.
    verdicts = [True, True, True, False]
    monkeypatch.setattr(downloads, "is_public", lambda _address: verdicts.pop(0))
    assert fetched(f"http://sets.test:{port}/near?key=1") == b"PK the set"
    with pytest.raises(InputError, match=r"inside\.test is not a public address"):
        fetched(f"http://sets.test:{port}/inside")
    assert requests == [(f"sets.test:{port}", path) for path in ("/near?key=1", "/set.zip", "/inside")]


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((404, {}, b""), "answered 404 Not Found"),
        ((302, {"Location": "/a"}, b""), "redirects more than 8 times"),
        ((302, {"Location": "file:///a.zip"}, b""), "not an http or https address"),
        ((200, {}, b"\n<!doctype html>"), "leads to a web page"),
        ((200, {"Content-Length": 100}, b"PK"), "download from sets.test failed"),
        ((200, {"Content-Length": 6 * 10**9}, b"PK"), "larger than 5 GB"),
    ],
)
def test_a_failed_download_names_the_cause(site, page, cause):
    pages, port, _ = site
    pages["/a"] = page
    with pytest.raises(InputError, match=cause):
        fetched(f"http://sets.test:{port}/a", allow_private=True)
