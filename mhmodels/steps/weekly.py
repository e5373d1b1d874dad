"""The whole weekly job."""

from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path

from mhmodels import progress
from mhmodels.crisis.families import FIRST_MODELS
from mhmodels.errors import Refusal
from mhmodels.registry import versions
from mhmodels.steps.check import check
from mhmodels.steps.encode import EncodeReport, encode, known_encoder
from mhmodels.steps.loading.ingest import ingest
from mhmodels.steps.scoring.score import score
from mhmodels.steps.training.train import Training, train
from mhmodels.warehouse import vectors
from mhmodels.warehouse.backlog import Backlog
from mhmodels.warehouse.connection import Warehouse

_ENCODING_MINUTES = 60


def train_first_models(warehouse: Warehouse) -> Training | None:
    """Trains the baselines and the trees, if no model is champion yet."""
    with warehouse.connect() as connection:
        champion = versions.champion(connection)
    return None if champion else train(warehouse, FIRST_MODELS, trials=0)


def has_notes_to_encode(warehouse: Warehouse) -> bool:
    """Whether a model in use reads vectors of the configured encoder, and some notes have none."""
    with warehouse.connect() as connection:
        wanted = {(version.card["encoder"] or {}).get("identity") for version in versions.in_use(connection).values()}
        encoder = known_encoder(warehouse) if wanted - {None} else None
        vectors.delete_orphans(connection)  # as `encode` would: words can be recovered from a withdrawn note's vector
        return bool(encoder and encoder.identity in wanted and Backlog(connection, encoder, 0, 1).count())


def encode_new_notes(warehouse: Warehouse) -> EncodeReport | None:
    """Encodes for a limited time. A list never waits for a backlog."""
    try:
        return encode(warehouse, minutes=_ENCODING_MINUTES) if has_notes_to_encode(warehouse) else None
    except Refusal as refusal:  # the run then says how many patients were scored without their latest notes
        progress.warn(str(refusal))
        return None


def run(
    warehouse: Warehouse,
    extract: Path,
    *,
    as_of: date | None = None,
    delta: bool | None = None,
    allow: Collection[str] = (),
    standard: str | None = None,
    mapping: Path | None = None,
    republish: str | None = None,
) -> Iterator[str]:
    """Yields each step's report as it finishes."""
    yield ingest(warehouse, extract, as_of=as_of, delta=delta, allow=allow, standard=standard, mapping=mapping).render()
    verdict = check(warehouse)
    yield verdict.render()
    if training := train_first_models(warehouse):
        yield training.render()
    if encoded := encode_new_notes(warehouse):
        yield encoded.render()
    yield score(warehouse, verdict.week, republish=republish).render()
