"""Restores the backup that `benchmarks.commands` left, and times each DAG under Airflow's scheduler.

    python -m benchmarks.dags FOLDER

Retraining is a slice: the last fortnight's notes, and a network for a minute.
"""

import json
import shutil
import sys
import time
from dataclasses import replace

from benchmarks.trust import Cost, command, new_home, parser
from mhmodels.core.weeks import WEEK
from mhmodels.simulate import DEFAULT_AS_OF
from mhmodels.store import Warehouse
from mhmodels.store.cluster import Cluster


def wait_for(airflow: Warehouse, query: str, *parameters: object) -> list[object]:
    with airflow.connect() as connection:
        while not (found := connection.rows(query, parameters)):
            time.sleep(1)
    return list(found[0])


def report(airflow: Warehouse, dag: str, run_type: str = "manual") -> None:
    state, seconds = wait_for(
        airflow,
        "select state, extract(epoch from end_date - queued_at) from dag_run "
        "where dag_id = %s and run_type = %s and end_date is not null",
        dag,
        run_type,
    )
    if state != "success":
        sys.exit(f"{dag} failed.")
    Cost(float(str(seconds))).print(dag)


def main() -> None:
    folder = parser(__doc__, 0).parse_args().folder
    shutil.rmtree(folder / "restored", ignore_errors=True)
    with new_home(folder / "restored") as warehouse:
        airflow = replace(warehouse, dsn=Cluster(warehouse.settings).dsn("airflow"))

        def trigger(dag: str, **conf: object) -> None:
            command(warehouse, "airflow", "dags", "trigger", dag, "--conf", json.dumps(conf))
            report(airflow, dag)

        command(warehouse, "restore", folder / "backup").print("restore")
        try:
            command(warehouse, "up").print("up")
            wait_for(airflow, "select 1 from dag having count(*) = 5")
            shutil.copytree(folder / "delta", draft := warehouse.settings.inbox_folder() / ".draft")
            draft.rename(draft.with_name("monday"))
            trigger("inbox")
            report(airflow, "weekly_list", "asset_triggered")
            trigger("list_deadline", week=str(DEFAULT_AS_OF))
            with warehouse.connect() as connection:
                connection.execute("delete from raw.notes where written_at < %s", [DEFAULT_AS_OF - 2 * WEEK])
            trigger("note_classifiers")
            trigger("monthly_retraining", models="struct_dnn", trials=0, minutes=1)
        finally:
            command(warehouse, "down").print("down")


if __name__ == "__main__":
    main()
