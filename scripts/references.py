"""Writes the manual's references for commands, settings, tables and hazards, from the code and a migrated database."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from typer.cli import get_docs_for_click

from mhmodels.cli.main import app
from mhmodels.core.settings import Settings
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import Cluster
from mhmodels.web.safety import hazard_log

_SCHEMAS = ["risk", "care", "coding", "study", "ops", "staff"]


def commands() -> Iterator[str]:
    yield "# Commands\n"
    yield "Results go to standard output, and progress and warnings to standard error. A failure exits non-zero with"
    yield "its cause. No command waits for an answer, and any can be stopped with Ctrl-C and run again.\n"
    group = typer.main.get_command(app)
    docs = get_docs_for_click(obj=group, ctx=typer.Context(group), name="mhmodels")
    plain = re.sub(r"\*\*\w+\*\*:\n\n|\* `--help`.*\n| <(int|float) range>", "", docs[docs.index("## ") :])
    yield re.sub(r"\n{3,}", "\n\n", re.sub(r"```console\n\$ (.*)\n```", r"    \1", plain)).strip()


def settings() -> Iterator[str]:
    yield "# Settings\n\nEach is an environment variable. A near miss of a name is refused.\n"
    yield "| variable | default | meaning |\n| --- | --- | --- |"
    for name, field in Settings.model_fields.items():
        default = "" if field.default is None or field.default_factory else f"`{field.default}`"
        yield f"| `MHMODELS_{name.upper()}` | {default} | {field.description} |"


def tables(warehouse: Warehouse) -> Iterator[str]:
    yield "# Tables\n\n[The analyst's page](../analyst.md) says who may read which. `features.scored_weeks` has the"
    yield "[features](features.md), `raw` the [extract's columns](../extract.md), and `risk_archive` replaced weeks."
    with warehouse.connect() as connection:
        columns = connection.rows(
            """
            select attrelid::regclass::text as relation, obj_description(attrelid, 'pg_class') as about,
                attname as name, format_type(atttypid, null) as kind, col_description(attrelid, attnum) as meaning
            from pg_attribute join pg_class on attrelid = pg_class.oid
            where relnamespace::regnamespace::text = any(%(schemas)s) and relkind in ('r', 'v') and attnum > 0
                and not attisdropped and relname != 'alembic_version'
            order by array_position(%(schemas)s, relnamespace::regnamespace::text), relname, attnum
            """,
            {"schemas": _SCHEMAS},
        )
    for (relation, about), group in groupby(columns, lambda column: (column.relation, column.about)):
        yield f"\n## `{relation}`\n" + (f"\n{about}\n" if about else "")
        own = list(group)
        if bare := [f"`{column.name}`" for column in own if not column.meaning]:
            yield f"{', '.join(bare)}." + "\n" * (len(bare) < len(own))
        if len(bare) < len(own):
            yield "| column | type | meaning |\n| --- | --- | --- |"
            yield from (f"| `{column.name}` | {column.kind} | {column.meaning} |" for column in own if column.meaning)


def hazards() -> Iterator[str]:
    yield "# A starter hazard log\n\nFor the trust's clinical safety case (DCB0129 and DCB0160). Rate each"
    yield "hazard, and add those of your own setting. Tests are under `tests/`.\n"
    yield "| hazard | control | test | left to the trust |\n| --- | --- | --- | --- |"
    for each in hazard_log():
        yield f"| {each.hazard} | {each.control} | `{'`, `'.join(each.tests)}` | {each.left_to_trust} |"


def references(warehouse: Warehouse) -> dict[str, str]:
    """Each page's text, by its path from the repository's root."""
    pages = {"commands": commands(), "settings": settings(), "tables": tables(warehouse), "hazards": hazards()}
    notice = "<!-- Written by `make generate`. Do not edit. -->"
    return {f"docs/reference/{name}.md": "\n".join([notice, *lines, ""]) for name, lines in pages.items()}


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        scratch = Settings(home=Path(home), database_url=None)
        try:
            for path, text in references(open_warehouse(scratch)).items():
                Path(path).write_text(text)
        finally:
            Cluster(scratch).stop()
