"""Loading the extracts that have arrived."""

from collections.abc import Iterator

from mhmodels import progress
from mhmodels.errors import Refusal
from mhmodels.ingest.report import LoadReport
from mhmodels.operation import alerts, inbox
from mhmodels.operation.retention import expire_inbox
from mhmodels.steps.loading.ingest import ingest
from mhmodels.warehouse.connection import Warehouse
from mhmodels.warehouse.locks import Lock, holding


def load_inbox(warehouse: Warehouse) -> Iterator[LoadReport]:
    """Loads as far as the first extract that is refused. That holds up the later ones, as it may be a delta."""
    with warehouse.connect() as connection, holding(connection, Lock.INBOX):
        for arrival in inbox.waiting(connection, warehouse.settings.inbox_folder()):
            if arrival.refusal or arrival.is_changing:
                break
            content_hash = inbox.content_hash(arrival.folder)
            try:
                report = ingest(warehouse, arrival.folder)
            except Refusal as refusal:
                arrival.record(connection, content_hash, str(refusal))
                progress.warn(f"{arrival.folder} is refused: {refusal}")
                break
            arrival.record(connection, content_hash, None)
            yield report
        expire_inbox(connection, warehouse.settings)


def require_no_refusal(warehouse: Warehouse) -> None:
    """Fails for as long as a refused extract holds up the inbox, and raises one alert for each refusal."""
    with warehouse.connect() as connection:
        for arrival in inbox.waiting(connection, warehouse.settings.inbox_folder()):
            if arrival.refusal:
                alert = alerts.Alert(
                    f"inbox {arrival.folder.name} {arrival.signature}",
                    "an extract in the inbox was refused",
                    "It holds up the later ones. The log of inbox.check_refusals has the folder and the cause.",
                )
                alerts.queue(connection, warehouse.settings, alert)
                raise Refusal(f"{arrival.folder} holds up the inbox until it is fixed or removed.\n{arrival.refusal}")
