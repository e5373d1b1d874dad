"""Times the manual's queries for a team's list and a patient's history, on five years of published weeks.

    python -m benchmarks.queries FOLDER

The earlier weeks are copies of the newest, with the champion's scores alone. This changes the trust, so run it last.
"""

import re
import statistics
import time
from pathlib import Path

from benchmarks.trust import command, loaded_trust, parser
from mhmodels.core import progress
from mhmodels.operations.going_live import go_live
from mhmodels.operations.roles import grant
from mhmodels.store import Connection, Warehouse
from mhmodels.store.cluster import ADMIN, Cluster

WEEKS, PATIENTS = 260, 20
_COPIED = {
    "scores": "patient_id, model, model_version, is_champion, probability, rank from risk.scores where is_champion and",
    "crisis_list": "team, position, patient_id, probability, weeks_on_list from risk.crisis_list where",
    "reasons": "patient_id, position, feature, description, contribution from risk.reasons where",
    "caseloads": "team, patient_id from risk.caseloads where",
    "outcomes": "patient_id, rank % 50 = 0 from risk.scores where is_champion and",
}


def fill_five_years(connection: Connection) -> None:
    (newest,) = connection.rows("select * from risk.runs where status = 'published' order by week desc limit 1")
    published = connection.value("select count(*) from risk.runs where status = 'published'")
    with progress.bar("Copying weeks", WEEKS - published) as advance:
        for back in range(published, WEEKS):
            week = f"date '{newest.week}' - {7 * back}"
            for table, columns in _COPIED.items():
                selected = columns.replace(" from ", ", run_id from ")
                connection.execute(f"insert into risk.{table} select {week}, {selected} week = '{newest.week}'")
            advance(1)
    connection.execute("vacuum analyze " + ", ".join(f"risk.{table}" for table in _COPIED))


def main() -> None:
    given = parser(__doc__, 59_750).parse_args()
    manual = (Path(__file__).parents[1] / "docs" / "analyst.md").read_text()
    queries = dict(
        zip(("a team's list", "a patient's history"), re.findall(r"```sql\n(.*?)```", manual, re.S), strict=False)
    )
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        command(warehouse, "run", given.folder / "delta")
        go_live(warehouse, "the benchmark")
        with Warehouse(warehouse.settings, Cluster(warehouse.settings).dsn(user=ADMIN)).connect() as connection:
            fill_five_years(connection)
            print(f"{connection.value('select count(*) from risk.scores'):,} scores")
            listed = connection.rows("select patient_id from risk.current_list where team = 'CMHT-01'")[:PATIENTS]
            connection.execute("reset jit; create role analyst; create role team")
            for role, teams in ("analyst", []), ("team", ["CMHT-01"]):
                grant(warehouse, role, role, teams)
                connection.execute(f"set role {role}")
                for title, query in queries.items():
                    seconds = []
                    for patient in listed:
                        started = time.perf_counter()
                        found = connection.rows(query.replace("P000139", patient.patient_id))
                        seconds.append(time.perf_counter() - started)
                    print(
                        f"{title}, as {role}: {len(found)} rows, median {1000 * statistics.median(seconds):.0f} ms, "
                        f"worst {1000 * max(seconds):.0f} ms"
                    )
                connection.execute("reset role")


if __name__ == "__main__":
    main()
