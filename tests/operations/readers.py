"""What each kind of reader must and must not see, however they connect."""

from mhmodels.operations.roles import grant
from mhmodels.store import Warehouse
from mhmodels.store.cluster import ADMIN
from tests.conftest import table

PASSWORD = "only for this test"
CLOSED = ("raw.notes", "raw.patients", "vectors.texts", "ops.models", "study.predictions", "features.scored_weeks")


def make_readers(warehouse, cluster, prefix):
    """An analyst, and a member of a group that is granted the largest team. Returns their names and that team."""
    analyst, group, member = (f"{prefix} {name}" for name in ("analyst", "group", "Member"))
    with Warehouse(warehouse.settings, cluster.dsn(ADMIN, ADMIN)).connect() as connection:
        connection.execute(f'create role "{group}"; create role "{analyst}" login password %s', [PASSWORD])
        connection.execute(f'create role "{member}" login password %s in role "{group}"', [PASSWORD])
    ((team,),) = table(
        warehouse, "select team from risk.caseloads where has_referral group by 1 order by count(*) desc limit 1"
    )
    grant(warehouse, "analyst", analyst, ())
    grant(warehouse, "team", group, [team])
    return analyst, member, team


def check_what_is_seen(warehouse, team, as_analyst, as_member):
    """Each takes a query and gives its one value as text, or None if it is denied. Live mode is on."""

    def as_owner(query):
        return str(table(warehouse, query)[0][0])

    for name in "current_list", "champion_scores", "reasons", "caseloads", "runs", "team_access":
        assert as_analyst(f"select count(*) from risk.{name}") == as_owner(f"select count(*) from risk.{name}") != "0"
    for name in "risk.current_list", "risk.crisis_list", "risk.caseloads", "care.patients":
        assert (
            as_member(f"select count(*) from {name}")
            == as_owner(f"select count(*) from {name} where team = '{team}'")
            != "0"
        )
    for name, among in {
        "risk.reasons": "caseloads",
        "care.trends": "crisis_list",
        "risk.champion_scores": "caseloads",
        "risk.not_scored": "caseloads",
    }.items():
        own = f"patient_id in (select patient_id from risk.{among} where team = '{team}')"
        assert as_member(f"select count(*) from {name}") == as_owner(f"select count(*) from {name} where {own}") != "0"
    for name in *CLOSED, "care.patients", "care.quotes", "coding.audit":
        assert as_analyst(f"select count(*) from {name}") is None
    for name in *CLOSED, "risk.performance", "risk.team_access", "risk_archive.scores", "risk.diagnosis_suggestions":
        assert as_member(f"select count(*) from {name}") is None
    for query in (
        "select max(note) from risk.runs",
        "select ops.dead_patient_ids()",
        "delete from risk.crisis_list returning 1",
    ):
        assert as_member(query) is None
