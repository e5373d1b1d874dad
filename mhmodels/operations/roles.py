"""What each kind of reader is granted. The server's administrator makes the roles."""

from collections.abc import Sequence

from psycopg2.extensions import quote_ident

from mhmodels.core import Refusal
from mhmodels.lists.places import UNASSIGNED
from mhmodels.store import Connection, Warehouse, live_mode

_STUDY = "studies cohort_flow cohort weekly accuracy comparisons note_cohorts subgroups calibration decision_curves"
_HELD_TO_TEAMS = "current_list crisis_list reasons scores champion_scores not_scored caseloads outcomes feedback"
_GRANTS = {
    "analyst": [
        "grant usage on schema risk, study to {role}",
        "grant select on all tables in schema risk to {role}",
        "alter default privileges in schema risk grant select on tables to {role}",
        f"grant select on study.{_STUDY.replace(' ', ', study.')}, study.importance to {{role}}",
    ],
    "team": [
        "grant usage on schema risk, care to {role}",
        f"grant select on risk.{_HELD_TO_TEAMS.replace(' ', ', risk.')} to {{role}}",
        "grant select (run_id, week, status, run_at, data_as_of, model, model_version) on risk.runs to {role}",
        "grant select on care.patients, care.trends, care.quotes to {role}",
    ],
    "coder": [
        "grant usage on schema risk, coding to {role}",
        "grant select on risk.diagnosis_suggestions, coding.audit, coding.runs to {role}",
    ],
}
_SCHEMAS = "risk, study, care, coding"


def grant(warehouse: Warehouse, kind: str, role: str, teams: Sequence[str]) -> bool:
    """Grant a role, whose teams become exactly those given. Return whether it can see rows yet."""
    if (kind == "team") != bool(teams):
        raise Refusal("A team role needs --team CODE, once for each team. No other kind takes it.")
    with warehouse.connect() as connection, connection.transaction():
        name = _existing(connection, role)
        require_teams(connection, teams)
        for statement in _GRANTS[kind]:
            connection.execute(statement.format(role=name))
        if teams:
            connection.execute("delete from ops.team_roles where role_name = %s", [role])
            connection.execute("insert into ops.team_roles select distinct %s, unnest(%s)", [role, list(teams)])
        both = "has_schema_privilege(%s, 'care', 'usage') and has_table_privilege(%s, 'risk.performance', 'select')"
        if connection.value(f"select {both}", [role, role]):
            raise Refusal(f"{role} would be both an analyst and held to its teams. Run `mhmodels revoke` on it first.")
        return not teams or live_mode.is_live(connection)


def revoke(warehouse: Warehouse, role: str) -> None:
    with warehouse.connect() as connection, connection.transaction():
        name = _existing(connection, role)
        connection.execute(f"revoke all on schema {_SCHEMAS} from {name}")
        connection.execute(f"revoke all on all tables in schema {_SCHEMAS} from {name}")
        connection.execute(f"alter default privileges in schema risk revoke select on tables from {name}")
        connection.execute("delete from ops.team_roles where role_name = %s", [role])


def require_teams(connection: Connection, teams: Sequence[str]) -> None:
    known = connection.rows("select team from raw.teams union select team from raw.referrals")
    if unknown := sorted(set(teams) - {UNASSIGNED, *(row.team for row in known)}):
        raise Refusal(f"No team has the code {unknown[0]}. Case counts.")


def _existing(connection: Connection, role: str) -> str:
    name = quote_ident(role, connection)
    is_owner = connection.value(
        "select pg_has_role(oid, current_user, 'usage') from pg_roles where rolname = %s", [role]
    )
    if is_owner is None:
        raise Refusal(f"There is no role {role}. Ask the server's administrator for `create role {name} login ...`.")
    if is_owner:
        raise Refusal(f"{role} has the pipeline's own rights, which no grant can narrow.")
    return name
