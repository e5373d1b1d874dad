"""Says what merging versions did to each row. Gaining an end is no correction, and any other change is one."""

from collections.abc import Sequence

from mhmodels.sources.merging.staging import StagedFile
from mhmodels.sources.report import Changes
from mhmodels.store import Connection


def count_changes(connection: Connection, staged: StagedFile) -> Changes:
    """Each row of `resolved` is compared with its stored self, or else with its earliest in `all_versions`."""
    table = staged.table
    lasting = [name for name in table.values if name not in table.ending]

    def differ(names: Sequence[str]) -> str:
        return "(" + (" or ".join(f"old.{name} is distinct from new.{name}" for name in names) or "false") + ")"

    stamps = differ(["deleted", "stamp", "first_stamp", "first_end_stamp"])
    had_end = f"old.{table.ending[0]} is not null" if table.ending else "false"
    has_end = f"new.{table.ending[0]} is not null" if table.ending else "false"
    counts = connection.rows(
        f"""
        with old as (
            select distinct on (id) *, bool_or(line = 0 and not deleted) over (partition by id) as was_stored
            from all_versions order by id, line = 0 and not %(filling)s desc, stamp, line
        ),
        compared as (
            select was_stored, new.deleted, not old.deleted and not new.deleted as lived,
                {differ(lasting)} or old.first_stamp > new.first_stamp
                    or (({had_end} or not {has_end}) and {differ(table.ending)}) as corrected,
                {has_end} and not {had_end} as ended,
                {stamps} or old.line > 0 as restamped,
                new.line = 0 and new.last_line > 0 and not %(filling)s as outdated
            from resolved new join old using (id)
        )
        select count(*) filter (where not was_stored and not deleted) as added,
            count(*) filter (where lived and ended and not corrected and was_stored and not %(filling)s) as ended,
            count(*) filter (where lived and corrected) as corrected,
            count(*) filter (where was_stored and deleted) as withdrawn,
            count(*) filter (where restamped) as restamped,
            count(*) filter (where outdated) as outdated
        from compared
        """,
        {"filling": staged.is_first_load},
    )
    return Changes(*counts[0])
