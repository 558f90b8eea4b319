"""`grader schema`: a JSON Schema for editors and scripts."""

import json
from typing import Literal

import click

from grader.schemas import json_schema


@click.command()
@click.argument("document", type=click.Choice(["rubric", "results"]))
def command(document: Literal["rubric", "results"]) -> None:
    """Print the JSON Schema of rubric.toml or of results.json."""
    click.echo(json.dumps(json_schema(document), indent=2))
