"""A dbt build is slow, so most tests here share two, each packed with many kinds of patient."""

import csv
from dataclasses import dataclass, replace

import pytest

from mhmodels.cli.messages import describe
from mhmodels.features.build import build, choose_week
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.sources.report import LoadReport
from mhmodels.store import Warehouse
from tests.features import by_hand
from tests.features.comparing import read_rows
from tests.features.copies import copies_of
from tests.features.extracts import lines_of, write_extract
from tests.features.generated import CUTOFF, draw_trusts, one_for_each_code
from tests.features.own_data import with_own_features
from tests.features.reference.code_lists import CodeLists


@dataclass(frozen=True)
class Built:
    warehouse: Warehouse
    report: LoadReport
    lists: CodeLists


def _build(warehouse, records, lists, server_zone, folder):
    with warehouse.connect() as connection:
        connection.execute(f"alter database {connection.info.dbname} set timezone = %s", [server_zone])
    report = ingest(warehouse, write_extract(lines_of(records), folder), LoadOptions(as_of=CUTOFF))
    assert not any(table.rejected for table in report.tables), describe(report)
    build(warehouse, choose_week(warehouse))
    return Built(warehouse, report, lists)


@pytest.fixture(scope="session")
def trusts():
    return draw_trusts(150)


@pytest.fixture(scope="session")
def generated(trusts):
    return [record for records in trusts for record in records] + one_for_each_code()


@pytest.fixture(scope="session")
def copies(trusts):
    return copies_of(trusts)


@pytest.fixture(scope="session")
def busiest():
    return by_hand.busiest()


@pytest.fixture(scope="session")
def packed(new_warehouse, tmp_path_factory, generated, copies, busiest):
    """Everyone, with the code lists as shipped, on a server 14 hours ahead of UTC."""
    records = [*generated, *copies, *by_hand.PATIENTS, busiest]
    return _build(
        with_own_features(new_warehouse()),
        records,
        CodeLists(),
        "Pacific/Kiritimati",
        tmp_path_factory.mktemp("packed"),
    )


@pytest.fixture(scope="session")
def generated_rows(packed):
    return read_rows(packed.warehouse, "starts_with(patient_id, 'generated/')")


@pytest.fixture(scope="session")
def some_generated(trusts):
    return [record for records in trusts[:40] for record in records]


@pytest.fixture(scope="session")
def overridden(new_warehouse, tmp_path_factory, some_generated):
    """A trust that has replaced every code list, on a server behind UTC whose clocks change on other days."""
    shipped = CodeLists()
    lists = replace(
        shipped,
        crisis_kinds=[
            line | {"is_crisis": str(line["kind"] != "triage").lower(), "severity": str(4 - int(line["severity"]))}
            for line in shipped.crisis_kinds
        ],
        wards=[line | {"is_crisis": str(line["ward"] != "secure").lower()} for line in shipped.wards],
        honos_factors=[line for line in shipped.honos_factors if line["item"] != "12"],
        diagnosis_groups=[
            *(line for line in shipped.diagnosis_groups if line["diagnosis_group"] != "diabetes"),
            {"diagnosis_group": "diabetes", "system": "icd9", "first_code": "008", "last_code": "009"},
        ],
    )
    warehouse = new_warehouse()
    for name, lines in vars(lists).items():
        with (warehouse.settings.folder("seeds") / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, lines[0])
            writer.writeheader()
            writer.writerows(lines)
    records = [*some_generated, *by_hand.PATIENTS]
    return _build(warehouse, records, lists, "America/Los_Angeles", tmp_path_factory.mktemp("overridden"))
