"""The whole job on a simulated trust, in a home of its own."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.features.checks.check import check
from mhmodels.models.catalogue import FIRST_MODELS
from mhmodels.models.classifier_training.notes import TrainingOptions
from mhmodels.models.classifier_training.train import train_notes
from mhmodels.models.encode import encode
from mhmodels.models.training.train import train
from mhmodels.operations.accounts import ROLES, Rights, add_account
from mhmodels.operations.going_live import go_live
from mhmodels.operations.processes import answer_of
from mhmodels.operations.web_service import address, start_web_app, stop_web_app
from mhmodels.operations.weekly import StepResult, score
from mhmodels.reports.coding.score import score_notes
from mhmodels.reports.study.report import write_report
from mhmodels.reports.study.run import StudyOptions, run_study
from mhmodels.simulate import simulate
from mhmodels.sources.ingest import ingest
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import Cluster

SMALL_ENCODER = "google/bert_uncased_L-2_H-128_A-2"
_YEARS = 5
_MARK = ".simulated"
_SHOWN = 5


@dataclass(frozen=True)
class ListedPatient:
    team: str
    position: int
    patient_id: str
    probability: float
    reasons: list[str]


@dataclass(frozen=True)
class DemoResult:
    home: Path
    encoder: str
    top_of_a_list: list[ListedPatient]
    address: str  # of the web app
    passwords: dict[str, str | None]  # by account, each named after its role


def demo(settings: Settings, patients: int, seed: int) -> Iterator[StepResult | DemoResult]:
    """Yield each step's result. It never touches the trust's own database, and leaves its own web app running."""
    home = settings.folder() / "demo"
    # On a closed network, the encoder comes from a local folder.
    encoder = settings.encoder if Path(settings.encoder).expanduser().is_dir() else SMALL_ENCODER
    # None of the trust's folders, addresses or teams carries over.
    kept = settings.model_dump(include={"postgres_bin", "timezone", "workers", "web_port"})
    own = Settings.model_construct(**kept, home=home, encoder=encoder, quote_notes=True)
    if home.exists():
        if any(home.iterdir()) and not (home / _MARK).exists():
            raise Refusal(f"{home} was not made by the demo, which would replace it. Move it, or set MHMODELS_HOME.")
        stop_web_app(own)
        Cluster(own).stop()
        shutil.rmtree(home)
    (own.folder() / _MARK).touch()
    with progress.bar(f"Simulating {patients:,} patients"):
        simulate(patients, seed, years=_YEARS).write(home / "extract")
    try:
        warehouse = open_warehouse(own)
        yield ingest(warehouse, home / "extract")
        yield check(warehouse)
        try:
            yield encode(warehouse)
        except Refusal as refusal:  # on a closed network the demo still has a list to show
            progress.warn(str(refusal))
        yield train(warehouse, trials=0)
        yield score(warehouse)
        _audit_and_study(warehouse)
        go_live(warehouse, "the demo")
        top, own = _top_of_a_list(warehouse), _on_a_free_port(own)
        passwords = _add_accounts(warehouse)
        given = {"WEB_PORT": own.web_port, "POSTGRES_BIN": own.postgres_bin or "", "TIMEZONE": own.timezone}
        others = {name: text for name, text in os.environ.items() if not name.upper().startswith("MHMODELS_")}
        start_web_app(own, others | {f"MHMODELS_{name}": str(value) for name, value in given.items()})
    except BaseException:
        stop_web_app(own)
        Cluster(own).stop()
        raise
    yield DemoResult(home, encoder, top, address(own), passwords)


def _audit_and_study(warehouse: Warehouse) -> None:
    """With quick models, so that the coder and the safety officer have something to read."""
    try:
        run_study(warehouse, StudyOptions(FIRST_MODELS))
        write_report(warehouse)
        train_notes(warehouse, ["lr"], TrainingOptions())
        score_notes(warehouse)
    except Refusal as refusal:  # too few patients
        progress.warn(str(refusal))


def _on_a_free_port(settings: Settings) -> Settings:
    port = next(port for port in count(settings.web_port + 1) if not answer_of("127.0.0.1", port, "/health"))
    return settings.model_copy(update={"web_port": port})


def _add_accounts(warehouse: Warehouse) -> dict[str, str | None]:
    with warehouse.connect() as connection:
        busiest = connection.rows(
            "select team, care_coordinator from care.caseloads where care_coordinator is not null and has_referral "
            "group by 1, 2 order by count(position) desc, 1, 2 limit 1"
        )
    rights = {role: Rights([role]) for role in ROLES[2:]}
    for team, coordinator in busiest:
        rights = {
            "coordinator": Rights(["coordinator"], [team], [coordinator]),
            "manager": Rights(["manager"], [team]),
            **rights,
        }
    return {name: add_account(warehouse, name, own) for name, own in rights.items()}


def _top_of_a_list(warehouse: Warehouse) -> list[ListedPatient]:
    with warehouse.connect() as connection:
        return connection.rows_as(
            ListedPatient,
            """
            select team, position, patient_id, probability, array(
                select description from risk.reasons
                where reasons.patient_id = crisis_list.patient_id order by position limit 3
            ) as reasons
            from risk.crisis_list
            where position <= %s and team = (
                select team from risk.crisis_list
                where team != 'unassigned' group by 1 order by sum(probability) desc limit 1
            )
            order by position
            """,
            [_SHOWN],
        )
