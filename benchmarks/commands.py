"""Times every command as a user would run it, start-up included, in the order of a trust's first weeks.

    python -m benchmarks.commands FOLDER [--patients N] [--seed S] [--skip A,B]

It leaves a backup from before the last week, for `benchmarks.dags`.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import openpyxl

from benchmarks.trust import command, new_home, parser, write_extracts
from mhmodels.core.weeks import WEEK
from mhmodels.models.catalogue import FIRST_MODELS
from mhmodels.simulate import DEFAULT_AS_OF
from mhmodels.store import Warehouse
from mhmodels.store.cluster import ADMIN, Cluster

Step = tuple[str, list[object]]


def first_week(folder: Path, patients: int, seed: int) -> Iterator[Step]:
    week = DEFAULT_AS_OF - WEEK
    yield "simulate", ["simulate", folder / "scratch", "--patients", patients, "--seed", seed]
    shutil.rmtree(folder / "scratch", ignore_errors=True)
    yield "inspect", ["inspect", folder / "first"]
    yield "ingest", ["ingest", folder / "first"]
    yield "build", ["build"]
    yield "check", ["check"]
    yield "features", ["features", "--from", week - 3 * WEEK, "--to", week, "--out", folder / "features.parquet"]
    yield "train", ["train", "--models", ",".join(FIRST_MODELS), "--trials", 0]
    yield "score", ["score"]
    yield "encode", ["encode", "--minutes", 0.25]
    yield "notes train", ["notes", "train", "--sample"]
    yield "notes score", ["notes", "score", "--minutes", 0.25]
    yield "backup", ["backup", folder / "backup"]


def later(folder: Path, warehouse: Warehouse) -> Iterator[Step]:
    yield "run", ["run", folder / "delta"]
    with replace(warehouse, dsn=Cluster(warehouse.settings).dsn(user=ADMIN)).connect() as connection:
        connection.execute("drop role if exists reader; create role reader")
        patient = connection.value("select patient_id from risk.current_list")
    yield "explain", ["explain", patient]
    book = openpyxl.load_workbook(max(warehouse.settings.folder("teams").glob("unassigned/*/list.xlsx")))
    book["List"]["D8"] = "Yes"
    book.save(folder / "answers.xlsx")
    yield "feedback", ["feedback", folder / "answers.xlsx"]
    yield "sql", ["sql", "select count(*) from risk.crisis_list"]
    yield "models", ["models"]
    yield "golive", ["golive", "--by", "the benchmark"]
    yield "pause", ["pause", "--reason", "the benchmark"]
    yield "grant", ["grant", "analyst", "reader"]
    yield "revoke", ["revoke", "reader"]
    yield "status", ["status"]
    yield "docs", ["docs"]
    (warehouse.settings.folder("queries") / "contacts.sql").write_text("select * from raw.contacts")
    yield "pull", ["pull", f"postgresql+psycopg2:///?dsn={warehouse.dsn}"]
    yield "notes compare", ["notes", "compare", "--sample", "--models", "keyword,lr,svm"]
    yield "notes explain", ["notes", "explain", "--minutes", 0.5, "--notes", 3]
    yield "evaluate", ["evaluate", "--models", ",".join(FIRST_MODELS)]
    yield "forget", ["forget", patient]


def main() -> None:
    arguments = parser(__doc__, 59_750)
    arguments.add_argument("--skip", default="", help="Names of rows, with commas between.")
    given = arguments.parse_args()
    write_extracts(given.folder, given.patients, given.seed)
    with new_home(given.folder / "home") as warehouse:
        for steps in first_week(given.folder, given.patients, given.seed), later(given.folder, warehouse):
            for title, words in steps:
                if title not in given.skip.split(","):
                    command(warehouse, *words).print(title)


if __name__ == "__main__":
    main()
