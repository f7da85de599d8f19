"""Fetching a zip from an address that an admin gave, without letting it reach into this network."""

import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from ipaddress import ip_address, ip_network
from typing import IO

import httpx

from engine.datasets.archive import MAX_ZIP_BYTES, too_large
from engine.errors import InputError

_MOST_REDIRECTS = 8
_TIMEOUT = httpx.Timeout(60, connect=15)
_DEFAULT_PORTS = {"http": 80, "https": 443}
# The rest of IPv6 is local, or wraps an IPv4 address that could be.
_IPV6_UNICAST = ip_network("2000::/3")
# Some versions of Python call these global.
_SPECIAL = [ip_network(network) for network in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")]


def download(
    address: str, file: IO[bytes], allow_private: bool, on_progress: Callable[[int, int | None], None]
) -> None:
    """`on_progress` gets the bytes so far, and the total if the server told it."""
    url = parse_address(address)
    for _ in range(_MOST_REDIRECTS + 1):
        with _get(url, allow_private) as response:
            if not response.has_redirect_location:
                return _save(url, response, file, on_progress)
            url = parse_address(response.headers["location"], url)
    raise InputError(f"the address redirects more than {_MOST_REDIRECTS} times")


def parse_address(address: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(address) if base else httpx.URL(address.strip())
        is_usable = url.scheme in _DEFAULT_PORTS and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        is_usable = False
    if not is_usable:
        raise InputError(f"{'it redirects to what' if base else 'that'} is not an http or https address")
    if url.userinfo:
        raise InputError("an address may not hold a name and password; download the zip, and add the file")
    return url


def is_public(address: str) -> bool:
    ip = ip_address(address)
    is_routed = ip.is_global and not ip.is_multicast and (ip.version == 4 or ip in _IPV6_UNICAST)
    return is_routed and not any(ip in network for network in _SPECIAL)


def resolve(host: str) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, None)))


@contextmanager
def _get(url: httpx.URL, allow_private: bool) -> Iterator[httpx.Response]:
    """A bare transport uses no proxy, follows no redirect and logs no address, which may hold a key."""
    try:
        with httpx.HTTPTransport() as transport, closing(_send(transport, url, allow_private)) as response:
            yield response
    except (socket.gaierror, UnicodeError):
        raise InputError(f"there is no host called {url.host}, or this computer is offline") from None
    except httpx.HTTPError as error:
        raise InputError(f"the download from {url.host} failed: {error or 'no answer'}") from None


def _send(transport: httpx.HTTPTransport, url: httpx.URL, allow_private: bool) -> httpx.Response:
    host = url.raw_host.decode()
    addresses = [address for address in resolve(host) if allow_private or is_public(address)]
    if not addresses:
        raise InputError(
            f"{url.host} is not a public address; the setting private_dataset_urls allows others"
        )
    headers = {"Host": url.netloc.decode(), "User-Agent": f"Leafclinic/{version('leafclinic')}"}
    # The certificate is checked against the name, although the connection goes to the checked address.
    extensions = {"sni_hostname": host, "timeout": _TIMEOUT.as_dict()}

    def send_to(address: str) -> httpx.Response:
        request = httpx.Request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)
        return transport.handle_request(request)

    for address in addresses[:-1]:
        try:
            return send_to(address)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            continue
    return send_to(addresses[-1])


def _save(
    url: httpx.URL, response: httpx.Response, file: IO[bytes], on_progress: Callable[[int, int | None], None]
) -> None:
    if response.status_code != httpx.codes.OK:
        raise InputError(f"{url.host} answered {response.status_code} {response.reason_phrase[:60]}")
    total = int(response.headers.get("content-length", 0)) or None
    # Raw, since a compressed answer could itself be a bomb. None was asked for.
    for chunk in response.iter_raw():
        if not file.tell() and chunk.lstrip().startswith(b"<"):
            raise InputError("the address leads to a web page; give the link that downloads the zip itself")
        if max(total or 0, file.tell() + len(chunk)) > MAX_ZIP_BYTES:
            raise too_large()
        file.write(chunk)
        on_progress(file.tell(), total)
