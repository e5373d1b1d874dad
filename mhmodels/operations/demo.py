"""The whole job on a simulated trust, in a home of its own."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.features.checks.check import check
from mhmodels.models.encode import encode
from mhmodels.models.training.train import train
from mhmodels.operations.weekly import StepResult, score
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


def demo(settings: Settings, patients: int, seed: int) -> Iterator[StepResult | DemoResult]:
    """Yield each step's result. It never touches the trust's own database."""
    home = settings.folder() / "demo"
    # On a closed network, the encoder comes from a local folder.
    encoder = settings.encoder if Path(settings.encoder).expanduser().is_dir() else SMALL_ENCODER
    own = settings.model_copy(update={"home": home, "database_url": None, "encoder": encoder, "quote_notes": True})
    if home.exists():
        if any(home.iterdir()) and not (home / _MARK).exists():
            raise Refusal(f"{home} was not made by the demo, which would replace it. Move it, or set MHMODELS_HOME.")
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
        top = _top_of_a_list(warehouse)
    finally:
        Cluster(own).stop()
    yield DemoResult(home, encoder, top)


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
