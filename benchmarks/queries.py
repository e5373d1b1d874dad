"""Times the manual's queries for a team's list and a patient's history, on five years of published weeks.

    python -m benchmarks.queries FOLDER

The earlier weeks are copies of the newest. This changes the trust, so run it last.
"""

import re
import statistics
import time
from pathlib import Path

from benchmarks.five_years import fill_five_years
from benchmarks.trust import command, loaded_trust, parser
from mhmodels.operations.going_live import go_live
from mhmodels.operations.roles import grant
from mhmodels.store import Warehouse
from mhmodels.store.cluster import ADMIN, Cluster

PATIENTS = 20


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
            connection.execute(
                "insert into risk.outcomes select week, patient_id, rank % 50 = 0, run_id from risk.champion_scores "
                "on conflict do nothing; analyze risk.outcomes"
            )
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
