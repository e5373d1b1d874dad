"""Values and rows that are stored, and that a file no longer has."""

from collections.abc import Iterator

from mhmodels.core import counted
from mhmodels.sources.contract import ColumnKind, Table
from mhmodels.sources.guards import FEW_ROWS
from mhmodels.sources.merging.changed_rows import NEW, OLD, paired
from mhmodels.sources.merging.staging import StagedFile
from mhmodels.store import Connection

_RARELY_CLEARED = ("died_at", "restricted")  # however large the trust


def cleared_columns(connection: Connection, staged: StagedFile, file: str) -> Iterator[str]:
    """Each column that loses more values than corrections would explain. An opt-out that turns to no is lost too."""
    table = staged.table
    names = [name for name in table.values if name not in table.required]
    if not names:
        return
    sides = (
        f"select pair, {', '.join(f'{_filled(table, name)} as {name}' for name in names)} "
        f"from {paired(table, side)} as side group by 1"
        for side in (OLD, NEW)
    )
    losses = ", ".join(f"coalesce(sum(greatest(was.{name} - now.{name}, 0)), 0)::bigint as {name}" for name in names)
    query = "select {} from ({}) as was join ({}) as now using (pair)".format(losses, *sides)
    for name, lost in zip(names, connection.rows(query)[0], strict=True):
        if not lost:
            continue
        left = connection.value(f"select {_filled(table, name)} from raw.{table.name}")
        if name not in staged.found:
            yield f"{file} has no column {name}, so {counted(lost, 'stored value')} would be lost. Was it renamed?"
        elif (lost > 1 and not left) or (lost > FEW_ROWS and _is_no_correction(connection, table, name, lost, left)):
            yield f"{file}, column {name}: {lost:,} of the {lost + left:,} stored values would be cleared."


def _is_no_correction(connection: Connection, table: Table, name: str, lost: int, left: int) -> bool:
    if name in _RARELY_CLEARED or (lost * 100 > lost + left and name != "left_at"):  # those who left may come back
        return True
    return not connection.value(f"select {_filled(table, name)} from incoming")


def _filled(table: Table, name: str) -> str:
    return f"count(*) filter (where {name})" if table.values[name] is ColumnKind.STRICT_YES_NO else f"count({name})"


def missing_rows(connection: Connection, table: Table, file: str) -> Iterator[str]:
    """Stored rows that a whole state lacks, whatever else it adds. Those older than all of its own have aged out."""
    kept = f"(select min({table.date}) from raw.{table.name})"
    (missing,) = connection.rows(f"""
        select count(*) as rows, count(distinct {"patient_id" if table.date else table.key}) as owners
        from {paired(table, OLD)} as was
        where not exists (select from {paired(table, NEW)} as now where now.pair = was.pair)
            {f"and {table.date} >= {kept}" if table.date else ""}
        """)
    if missing.rows > FEW_ROWS and missing.rows * 100 > connection.value(f"select count(*) from raw.{table.name}"):
        whose = f" of {counted(missing.owners, 'patient')}" if table.date else ""
        result = "those patients would lose all their records" if table.key == "patient_id" else "they would be deleted"
        yield (
            f"{file} lacks {missing.rows:,} stored rows{whose}, and {result}. Is part of the trust missing, or have "
            "the ids changed? To withdraw rows, mark them as deleted."
        )
