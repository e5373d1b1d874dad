"""Starting and stopping Airflow and the private database, with a record that `status` can read."""

from contextlib import suppress

from mhmodels.errors import Refusal
from mhmodels.operation import heartbeat
from mhmodels.scheduling import services
from mhmodels.settings import Settings
from mhmodels.warehouse.connection import Warehouse, open_warehouse


def start_airflow(warehouse: Warehouse, *, prepare_only: bool) -> None:
    (services.prepare if prepare_only else services.start)(warehouse.settings)
    with warehouse.connect() as connection:
        heartbeat.beat(connection)


def stop_airflow(settings: Settings) -> bool:
    """Returns whether it was up."""
    was_started, was_up = bool(services.running(settings)), services.stop(settings)
    if was_started:
        with suppress(Refusal), open_warehouse(settings).connect() as connection:  # else its silence will tell
            heartbeat.beat(connection, stopped=True)
    return was_up
