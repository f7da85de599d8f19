"""Writes docs/commands.md from the command line's own help: `python -m tests.command_reference`."""

from enum import EnumType
from pathlib import Path
from typing import Literal, get_args, get_origin

from typer.main import get_command

from leafclinic.cli import app

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

Each follows `leafclinic`, takes `--help`, and works on the [home folder](settings.md#the-home-folder).
`python -m tests.command_reference` writes this page from that help.
"""


def reference():
    sections = [INTRODUCTION]
    for name, command in get_command(app).commands.items():
        rows = [f"| {usage} | {meaning} |" for usage, meaning in _rows(name, command)]
        sections.append("\n".join([f"## {name}", "", "| Usage | Meaning |", "|---|---|", *rows, ""]))
    return "\n".join(sections)


def _rows(name, command):
    parameters = [parameter for parameter in command.params if not parameter.hidden]
    arguments = [_usage(each) for each in parameters if each.param_type_name == "argument"]
    subcommands = getattr(command, "commands", {})
    if not subcommands or command.invoke_without_command:
        yield f"**`{' '.join([name, *arguments])}`**", " ".join(command.help.split())
    for parameter in parameters:
        yield f"`{_usage(parameter)}`", _meaning(parameter)
    for subname, subcommand in subcommands.items():
        yield from _rows(f"{name} {subname}", subcommand)


def _usage(parameter):
    placeholder = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        placeholder += "..." * (parameter.nargs == -1)
        return placeholder if parameter.required else f"[{placeholder}]"
    flags = ", ".join(parameter.opts + parameter.secondary_opts)
    return flags if parameter.is_flag else f"{flags} {placeholder}"


def _meaning(parameter):
    choices = _choices(parameter.type_descriptor.annotation)
    is_option = parameter.param_type_name == "option"
    sentences = [
        parameter.help,
        choices and f"One of: {', '.join(choices)}.",
        parameter.default and not isinstance(parameter.default, bool) and f"Default: {parameter.default}.",
        is_option and parameter.required and "Required.",
        parameter.envvar and f"Also read from `{parameter.envvar}`.",
    ]
    return " ".join(filter(None, sentences))


def _choices(annotation):
    if isinstance(annotation, EnumType):
        return [member.value for member in annotation]
    return get_args(annotation) if get_origin(annotation) is Literal else ()


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
