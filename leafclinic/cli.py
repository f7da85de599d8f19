"""The `leafclinic` command."""

from typing import Any

import typer
from typer.core import TyperGroup

from engine.errors import InputError
from leafclinic.commands import datasets, label_studio, models, tokens, users
from leafclinic.commands.backup import backup, restore
from leafclinic.commands.demo import demo
from leafclinic.commands.diagnose import diagnose
from leafclinic.commands.doctor import doctor
from leafclinic.commands.evaluate import evaluate, scorecard
from leafclinic.commands.import_folder import import_folder
from leafclinic.commands.report import report
from leafclinic.commands.retrain import retrain
from leafclinic.commands.serve import serve
from leafclinic.commands.train import train


class _OneLineErrors(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=_OneLineErrors,
    help="A self-hosted plant clinic.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Drawing the help with Rich takes longer than all the rest of the start.
    rich_markup_mode=None,
)
app.command()(serve)
app.command()(diagnose)
app.command("import")(import_folder)
app.command()(report)
app.command()(demo)
app.add_typer(users.app, name="users")
app.add_typer(tokens.app, name="tokens")
app.add_typer(label_studio.app, name="label-studio")
app.add_typer(datasets.app, name="datasets")
app.command()(retrain)
app.add_typer(models.app, name="models")
app.command()(backup)
app.command()(restore)
app.command()(doctor)
app.command()(train)
app.command()(evaluate)
app.command()(scorecard)
