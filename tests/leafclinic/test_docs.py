"""The manual keeps up with the command line, and with itself."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from leafclinic.cli import app
from tests.command_reference import PAGE, reference

ROOT = Path(__file__).parents[2]
every_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python -m tests.command_reference"


@every_page
def test_relative_links_lead_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@every_page
def test_the_commands_and_options_shown_exist(page):
    shown = re.findall(r"(?m)(?:^|`|&& |\$\(|bin/)leafclinic ([a-z][^`#&)\n]*)", page.read_text("utf-8"))
    for line in shown:
        command, words = get_command(app), line.split()
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {flag for each in command.params for flag in each.opts + each.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= options | {"--help"}, line
