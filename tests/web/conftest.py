import json
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

import pytest
from lxml import html
from psycopg2.extensions import make_dsn, parse_dsn
from pydantic import SecretStr

from mhmodels.core.weeks import WEEK
from mhmodels.operations.accounts import Rights, add_account
from mhmodels.operations.going_live import go_live
from mhmodels.operations.processes import answer_of
from mhmodels.operations.web_service import open_for_web
from mhmodels.operations.weekly import score
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.store import Warehouse
from mhmodels.web.app import create_app
from tests.conftest import change, environment_of, table
from tests.mail import free_port

NAME = "Éa <b>O'Test</b>"  # of the coordinator's first patient


@dataclass(frozen=True)
class Trust:
    """A live home with two weeks of lists, and an account for each role."""

    warehouse: Warehouse
    web_dsn: str
    passwords: dict
    team: str
    other_team: str
    coordinator: str

    def rows(self, query, *parameters):
        return table(self.warehouse, query, *parameters)

    def value(self, query, *parameters):
        return self.rows(query, *parameters)[0][0]

    def change(self, statement, *parameters):
        return change(self.warehouse, statement, *parameters)

    def patient(self, condition="position is not null"):
        """The coordinator's patient with the highest chance who meets the condition."""
        own = "select * from care.caseloads where team = %s and care_coordinator = %s"
        return self.rows(f"{own} and {condition} order by rank, patient_id", self.team, self.coordinator)[0]

    def load(self, folder, days, **files):
        """A delta that runs this many days past the Monday."""
        as_of = self.value("select max(week) from risk.runs") + timedelta(days)
        (folder / "manifest.json").write_text(json.dumps({"as_of": str(as_of), "delta": True, "simulated": True}))
        for name, text in files.items():
            (folder / f"{name}.csv").write_text(text)
        ingest(self.warehouse, folder, LoadOptions(allow=["dates"]))

    def app(self, **settings):
        given = self.warehouse.settings.model_copy(update={"web_database_url": SecretStr(self.web_dsn), **settings})
        return create_app(open_for_web(given))

    @contextmanager
    def serving(self, log, port=None, **settings):
        """The real command. Yields its address."""
        port = port or free_port()
        given = {
            f"MHMODELS_{name.upper()}": text for name, text in {"web_database_url": self.web_dsn, **settings}.items()
        }
        command = [sys.executable, "-m", "mhmodels", "serve", "--port", str(port)]
        environment = environment_of(self.warehouse) | given
        with log.open("w") as said, subprocess.Popen(command, env=environment, stdout=said, stderr=said) as server:
            try:
                while not answer_of("127.0.0.1", port, "/health"):
                    assert server.poll() is None, log.read_text()
                    time.sleep(0.1)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()


def review(own, patient, **more):
    week = own.value("select max(week) from risk.runs")
    given = {"week": week, "team": own.team, "stage": "decision", "agreed": "yes", "answer": "contact", "comment": ""}
    return {"path": f"/patients/{patient.link}/reviews", **given, **more}


class Visitor:
    """Uses the app without a browser."""

    def __init__(self, app, trust=None, name=None):
        self.client = app.test_client()
        if name:
            assert self.post("/sign-in", name=name, password=trust.passwords[name]).status_code == 303

    def post(self, path, **form):
        token = html.fromstring(self.client.get("/sign-in").text).xpath("//input[@name='csrf_token']/@value")[0]
        return self.client.post(path, data={"csrf_token": token, **form})

    def status(self, path):
        return self.client.get(path).status_code

    def page(self, path, **query):
        response = self.client.get(path, query_string=query or None, follow_redirects=True)
        assert response.status_code == 200, response.text
        return html.fromstring(response.text)


@pytest.fixture(scope="session")
def live(last_week_published, copy_of, cluster, trust, tmp_path_factory):
    warehouse = copy_of(last_week_published)
    go_live(warehouse, "the tests")
    trust.delta(trust.as_of - WEEK).write(delta := tmp_path_factory.mktemp("delta"))
    ingest(warehouse, delta)
    score(warehouse)
    (team, coordinator), *others = table(
        warehouse,
        "select team, care_coordinator from care.caseloads where care_coordinator is not null and has_referral "
        "group by 1, 2 having count(position) > 1 and count(rank) > count(position) order by count(*) desc, 1, 2",
    )
    other_team = next(row.team for row in others if row.team != team)
    rights = {
        "coordinator": Rights(["coordinator"], [team], [coordinator.lower()]),
        "manager": Rights(["manager"], [team]),
        "other manager": Rights(["manager"], [other_team, "unassigned"]),
        **{role: Rights([role]) for role in ("data", "coder", "safety")},
    }
    passwords = {name: add_account(warehouse, name, own) for name, own in rights.items()}
    return Trust(warehouse, cluster.web_dsn(), passwords, team, other_team, coordinator)


@pytest.fixture(scope="session")
def copy_of_live(live, copy_of):
    def copy(**settings):
        warehouse = copy_of(live.warehouse, **settings)
        return replace(
            live, warehouse=warehouse, web_dsn=make_dsn(live.web_dsn, dbname=parse_dsn(warehouse.dsn)["dbname"])
        )

    return copy


@pytest.fixture
def own(copy_of_live):
    """A copy that a test may change."""
    return copy_of_live()


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"]
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or pytest.fail("run scripts/install-browser")
        yield playwright.chromium.launch(executable_path=program, args=quiet)
