"""A wheel of this checkout, installed and used somewhere else."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.clinic.scripted import photo

ROOT = Path(__file__).parents[2]
PACKAGES = ("engine", "clinic", "annotation", "reports", "webapp", "leafclinic")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder of the new environment. It borrows the dependencies, but not this checkout's own link."""
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *offline, "--no-build-isolation", "--wheel-dir", folder, ROOT], check=True)
    subprocess.run([*pip, "--python", folder, "install", *offline, *folder.glob("*.whl")], check=True)
    (packages_of(folder) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder


@pytest.fixture
def elsewhere(tmp_path):
    """How to run a program with no way into the checkout."""
    environment = os.environ | {"LEAFCLINIC_HOME": str(tmp_path / "home"), "PYTHONPATH": ""}
    return {"cwd": tmp_path, "env": environment, "text": True}


def packages_of(folder):
    return Path(sysconfig.get_path("purelib", "venv", {"base": folder}))


def test_the_wheel_holds_every_file_and_nothing_comes_from_the_checkout(installed, elsewhere):
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*.*") if path.suffix != ".pyc"]
    assert [path for path in files if not (packages_of(installed) / path.relative_to(ROOT)).exists()] == []
    program = (
        f"import importlib.util as u; print(*(u.find_spec(name).origin for name in {PACKAGES}), sep='\\n')"
    )
    found = subprocess.check_output([installed / "bin/python", "-c", program], **elsewhere).splitlines()
    assert [Path(path).parents[1] for path in found] == [packages_of(installed)] * len(PACKAGES)


def test_it_diagnoses_a_photo_and_serves_the_app(installed, elsewhere, tmp_path):
    command, leaf = installed / "bin/leafclinic", photo()
    (tmp_path / "leaf.jpg").write_bytes(leaf)
    printed = json.loads(subprocess.check_output([command, "diagnose", "leaf.jpg", "--json"], **elsewhere))
    assert (printed["width"], printed["height"]) == (400, 300)

    with subprocess.Popen([command, "serve", "--port", "0"], stdout=subprocess.PIPE, **elsewhere) as server:
        try:
            announced = re.search(r"http://\S+", server.stdout.readline())
            assert announced, "the server did not start"
            with httpx.Client(base_url=announced[0], timeout=120, trust_env=False) as client:
                served = client.post("/api/v1/diagnose", files={"photo": leaf}).json()
                assert [served[key] for key in ("model", "status")] == [printed["model"], printed["status"]]
                assert client.post("/api/v1/visits", files={"photo": leaf}).status_code == 201
                for path in ("/", "/reports", "/visits/1/sheet", "/favicon.ico"):
                    assert client.get(path, follow_redirects=True).status_code == 200, path
        finally:
            server.terminate()
