"""A task's rows, as views on the build. They need no run of dbt, so a new task leaves the features as they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg2

from mhmodels.core import Refusal
from mhmodels.features.catalogue import CRISIS_LABEL
from mhmodels.features.tasks.definition import OUTCOME_TABLES, Task
from mhmodels.sources.readers.yaml_file import place_in_yaml
from mhmodels.store import Build, Connection, Lock

_EPOCH = "date '0001-01-01'"
_LABEL_COLUMNS = "patient_id, patient_key, opted_out, week, row_hash, label, died_in_horizon"


@dataclass(frozen=True)
class TaskViews:
    weeks: str  # its rows of patient_weeks, with `label` and `died_in_horizon`
    labels: str  # the same without the features
    onsets: str  # one row for each patient and week with the outcome, with its first day


def task_views(connection: Connection, build: Build, task: Task) -> TaskViews:
    """Make the views, unless this build has them. The caller is inside `current_build`."""
    name = f"derived.task_{task.fingerprint}"
    views = TaskViews(f"{name}_weeks", f"{name}_labels", f"{name}_onsets")
    with connection.advisory_lock(Lock.TASKS), connection.transaction():
        made_for = connection.value("select obj_description(to_regclass(%s), 'pg_class')", [views.labels])
        if made_for != str(build.build_id):
            connection.execute(f"drop view if exists {views.labels}, {views.weeks}, {views.onsets}")
            connection.execute(f"drop table if exists {name}")
            with _blaming(task, "outcome_where"):
                connection.execute(f"create view {views.onsets} as {_onsets(connection, task)}")
                labelled = _labelled(connection, task, name, views.onsets)
            with _blaming(task, "cohort_where"):
                rows = labelled.format(rows=f"(select * from derived.patient_weeks where {task.in_cohort})")
                connection.execute(f"create view {views.weeks} as {rows}")
            if not task.rules.cohort_where:
                rows = labelled.format(rows=f"(select * from derived.labels where {task.in_cohort})")
            connection.execute(f"create view {views.labels} as select {_LABEL_COLUMNS} from ({rows}) as labelled")
            connection.execute(f"comment on view {views.labels} is '{build.build_id}'")
    return views


@contextmanager
def _blaming(task: Task, setting: str) -> Iterator[None]:
    try:
        yield
    except psycopg2.ProgrammingError as error:
        raise Refusal(f"{place_in_yaml(task.file, [setting])}: {error.diag.message_primary}.") from None
    except psycopg2.DataError as error:  # its message could quote a cell
        raise Refusal(f"{place_in_yaml(task.file, [setting])}: it fails on a value ({type(error).__name__}).") from None


def _onsets(connection: Connection, task: Task) -> str:
    """An outcome is judged with hindsight, from the latest versions."""
    rules = task.rules
    if rules.outcome == "crisis":
        return "table derived.onsets"
    if rules.outcome not in OUTCOME_TABLES:
        column = "died_at" if rules.outcome == "death" else "left_at"
        return f"select patient_key, {column}::date as onset from derived.cohort where {column} is not null"
    table = OUTCOME_TABLES[rules.outcome]
    if not connection.value("select exists (select from ops.cutoffs where table_name = %s)", [table.name]):
        raise Refusal(f"{place_in_yaml(task.file, ['outcome'])}: no file for {table.name} has been loaded.")
    return f"""
        select patient_key, min({table.date})::date as onset
        from (select * from raw.{table.name} where {rules.outcome_where or "true"}) as outcomes
        join derived.stg_patient_keys using (patient_id)
        group by patient_key, ({table.date}::date - {_EPOCH}) / 7
    """


def _labelled(connection: Connection, task: Task, table: str, onsets: str) -> str:
    """A query that adds the label to `{rows}`."""
    if task.label_name == CRISIS_LABEL:
        return f"select *, {CRISIS_LABEL} as label, died_within_28d as died_in_horizon from {{rows}} as rows"
    connection.execute(
        f"""
        create table {table} as
        select patient_key, left_week, died_week, is_withdrawn, coalesce(weeks, '{{}}') as onset_weeks,
            least(last_week, (select (as_of - {_EPOCH}) / 7 from ops.cutoffs where table_name = %s)) as last_week
        from derived.cohort left join (
            select patient_key, array_agg((onset - {_EPOCH}) / 7 order by onset) as weeks from {onsets} group by 1
        ) as outcomes using (patient_key);
        create unique index on {table} (patient_key);
        analyze {table}
        """,
        [task.rules.outcome],
    )
    week, horizon = f"(week - {_EPOCH}) / 7", task.horizon_weeks
    return f"""
        select rows.*, derived.label({week}, {horizon}, onset_weeks, left_week, last_week, is_withdrawn) as label,
            coalesce(died_week <= {week} + {horizon}, false) as died_in_horizon
        from {{rows}} as rows join {table} using (patient_key)
    """
