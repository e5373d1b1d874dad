"""A load that changes more of the past than staff would by editing records."""

from collections.abc import Iterator
from datetime import timedelta

from mhmodels.sources.guards import FEW_ROWS
from mhmodels.sources.merging.changed_rows import DELETED, NEW, OLD, paired
from mhmodels.sources.merging.staging import StagedFile
from mhmodels.store import Connection

_MAX_SHARE = 0.05
_OUTCOMES_COME_WITHIN = timedelta(days=28)


def rewritten_history(connection: Connection, staged: StagedFile, file: str) -> Iterator[str]:
    """Rows from before the last cut-off that are added, changed or withdrawn. Ends and recent outcomes do not count."""
    table, cutoff = staged.table, staged.known_from
    if cutoff is None:
        return
    is_past = f"{table.date or 'registered_at'} < '{cutoff}'"
    was_past = is_past if table.date else "true"
    outcome = f"case when {table.date} < '{cutoff - _OUTCOMES_COME_WITHIN}' then attendance end"
    columns = ({"attendance": outcome, "text": "text_hash"}.get(name, name) for name in table.versioned)
    content = f"row({', '.join(columns)})::text"
    (found,) = connection.rows(
        f"""
        with was as (select pair, {content} as content, {was_past} as is_past from {paired(table, OLD)} as side),
        now as (select pair, {content} as content, {is_past} as is_past from {paired(table, NEW)} as side),
        differing as (
            select pair, was.pair is not null as was_stored, now.pair is not null as is_stored,
                was.is_past or now.is_past as is_past
            from was full join now using (pair, content) where was.pair is null or now.pair is null
        ),
        by_row as (
            select bool_or(was_stored) as was_stored, bool_or(is_stored) as is_stored from differing
            group by pair having bool_or(is_past)
        )
        select count(*) filter (where not was_stored) as added,
            count(*) filter (where was_stored and is_stored) as changed,
            count(*) filter (where not is_stored) + (select count(*) from {DELETED} where {was_past}) as withdrawn
        from by_row
        """
    )
    if (count := sum(found)) <= FEW_ROWS:
        return
    enough = int(count / _MAX_SHARE) + found.added + 1  # counting further would change nothing
    kept = connection.value(
        f"select count(*) from (select from raw.{table.name} where {was_past} limit {enough}) as past"
    )
    if count > _MAX_SHARE * (before := kept - found.added + found.withdrawn):
        yield (
            f"{file} would add {found.added:,}, change {found.changed:,} and withdraw {found.withdrawn:,} rows from "
            f"before the last cut-off, {cutoff}, where {before:,} are stored. If earlier extracts were wrong or "
            "incomplete, load it with --restate. Allow it only if the record really was edited."
        )
