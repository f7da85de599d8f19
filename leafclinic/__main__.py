from leafclinic.cli import app

app(prog_name="leafclinic")
