"""Caddy with the configuration that compose.yaml gives it, on loopback and with a certificate of its own."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

CADDYFILE = Path(__file__).parents[2] / "deploy" / "Caddyfile"
HOST = "127.0.0.1"


@dataclass
class Proxy:
    plain: str
    clinic: str
    label_studio: str
    folder: Path

    def client(self, address=HOST):
        """It trusts the proxy's certificate alone, and connects from the given loopback address."""
        trust = ssl.create_default_context(cafile=self.folder / "caddy/pki/authorities/local/root.crt")
        transport = httpx.HTTPTransport(verify=trust, local_address=address)
        return httpx.Client(base_url=self.clinic, transport=transport, timeout=60, trust_env=False)

    def log(self):
        return (self.folder / "log").read_text()


@contextmanager
def proxying(folder, clinic, label_studio):
    """The upstreams are addresses such as http://127.0.0.1:7860."""
    caddy = shutil.which(
        "caddy", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    assert caddy, "this test needs Caddy on PATH, which `make test` sees to"
    plain, secure, second = _free_ports(3)
    environment = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder)) | {
        "CLINIC_HOST": HOST,
        "CERTIFICATE": "internal",
        "PROXY_ADDRESS": HOST,
        "HTTP_PORT": str(plain),
        "HTTPS_PORT": str(secure),
        "LABEL_STUDIO_PORT": str(second),
        "CLINIC_UPSTREAM": clinic,
        "LABEL_STUDIO_UPSTREAM": label_studio,
    }
    proxy = Proxy(f"http://{HOST}:{plain}", f"https://{HOST}:{secure}", f"https://{HOST}:{second}", folder)
    adapted = subprocess.check_output([caddy, "adapt", "--config", CADDYFILE], env=environment)
    _assert_keeps_to_itself(json.loads(adapted))
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen([caddy, "run", "--config", CADDYFILE], env=environment, stderr=log) as process,
    ):
        try:
            _wait_for_certificate(process, proxy, secure)
            yield proxy
        finally:
            process.kill()


def _assert_keeps_to_itself(config):
    """Checked before it runs: no outside authority, no change to the system's trust, only loopback."""
    apps = config["apps"]
    policies = apps["tls"]["automation"]["policies"]
    assert [policy["issuers"] for policy in policies] == [[{"module": "internal"}]]
    assert apps["pki"]["certificate_authorities"] == {"local": {"install_trust": False}}
    assert config["admin"] == {"disabled": True}
    listening = [address for server in apps["http"]["servers"].values() for address in server["listen"]]
    assert {address.partition(":")[0] for address in listening} == {HOST}


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def _wait_for_certificate(process, proxy, port):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            return ssl.get_server_certificate((HOST, port), timeout=10)
        time.sleep(0.1)
    raise AssertionError(f"Caddy did not start: {proxy.log()}")
