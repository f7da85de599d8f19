"""What no linter knows about compose.yaml and the image."""

import re
import tomllib
from pathlib import Path

import yaml

from annotation.studio.local_server import VERSION
from clinic.settings import Settings

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "compose.yaml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_nothing_starts_until_the_admin_has_chosen_every_secret():
    example = dict(re.findall(r"^(\w+)=(.*)$", (ROOT / "deploy/example.env").read_text(), re.MULTILINE))
    assert example == dict.fromkeys(re.findall(r"\$\{(\w+):\?", TEXT), "")
    for service in SERVICES.values():
        for name, value in service["environment"].items():
            if name.endswith(("PASSWORD", "_USER_TOKEN", "STUDIO_TOKEN")):
                assert re.fullmatch(r"\$\{(\w+)(:\?.*)?\}", value)[1] in example


def test_only_the_proxy_can_be_reached_from_outside():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy"]


def test_it_keeps_in_step_with_the_code():
    assert SERVICES["label-studio"]["image"].endswith(f":{VERSION}")
    assert {name.lower() for name in re.findall(r"LEAFCLINIC_(\w+)", TEXT)} <= Settings.model_fields.keys()
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    copied = (ROOT / ".dockerignore").read_text().splitlines()
    assert [name for name in build["targets"]["wheel"]["packages"] if f"!{name}" not in copied] == []
