"""Loading the extracts that have arrived."""

from collections.abc import Iterator

from mhmodels import progress
from mhmodels.errors import Refusal
from mhmodels.operation.inbox import waiting
from mhmodels.steps.loading.ingest import ingest
from mhmodels.warehouse.connection import Warehouse
from mhmodels.warehouse.locks import Lock, holding


def load_inbox(warehouse: Warehouse) -> Iterator[str]:
    """Yields each load's report. A refused extract fails once, and holds up the later ones, as it may be a delta."""
    with warehouse.connect() as connection, holding(connection, Lock.INBOX):
        for arrival in waiting(connection, warehouse.settings.inbox_folder()):
            if arrival.was_refused:
                progress.warn(f"the inbox waits for {arrival.folder} to be mended or removed.")
                return
            try:
                report = ingest(warehouse, arrival.folder)
            except Refusal as refusal:
                arrival.record(connection, is_loaded=False)
                raise Refusal(f"{arrival.folder}: {refusal}") from None
            arrival.record(connection, is_loaded=True)
            yield report.render()
