"""The whole job on a simulated trust, in a home of its own."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from shlex import quote

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.features.checks.check import check
from mhmodels.models.encode import encode
from mhmodels.models.training.train import train
from mhmodels.operations.weekly import score
from mhmodels.simulate import simulate
from mhmodels.sources.ingest import ingest
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import Cluster

SMALL_ENCODER = "google/bert_uncased_L-2_H-128_A-2"
_YEARS = 5
_MARK = ".simulated"
_SHOWN = 5


def demo(settings: Settings, patients: int, seed: int) -> Iterator[str]:
    """Yields each step's report. It never touches the trust's own database."""
    home = settings.folder() / "demo"
    # A folder is how an encoder reaches a closed network.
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
        yield ingest(warehouse, home / "extract").render()
        yield check(warehouse).render()
        try:
            yield encode(warehouse).render()
        except Refusal as refusal:  # on a closed network the demo still has a list to show
            progress.warn(str(refusal))
        yield train(warehouse, trials=0).render()
        yield score(warehouse).render()
        yield _top_of_a_list(warehouse)
    finally:
        Cluster(own).stop()
    yield (
        f"Look further with:\n  export MHMODELS_HOME={quote(str(home))}\n"
        f"  export MHMODELS_ENCODER={quote(encoder)} MHMODELS_QUOTE_NOTES=true\n"
        '  mhmodels sql "select * from risk.crisis_list"\n  mhmodels explain PATIENT\n  mhmodels evaluate'
    )


def _top_of_a_list(warehouse: Warehouse) -> str:
    with warehouse.connect() as connection:
        listed = connection.rows(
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
    lines = [f"The top of team {row.team}'s list (simulated patients):" for row in listed[:1]]
    for row in listed:
        lines.append(f"  {row.position}. {row.patient_id}  {row.probability:.0%} chance of a crisis in 28 days")
        lines += [f"       {reason}" for reason in row.reasons]
    return "\n".join(lines)
