"""The outbox of alerts. Each is kept until the mail server has taken it, and none holds anything from the data."""

from collections.abc import Callable
from dataclasses import astuple, dataclass

from mhmodels.core.settings import Settings
from mhmodels.store import Connection, Lock


@dataclass(frozen=True)
class Alert:
    key: str  # an alert with a key that was used before is not sent again
    subject: str
    body: str


def queue(connection: Connection, settings: Settings, alert: Alert) -> None:
    if settings.alert_to:
        statement = "insert into ops.alerts (alert_key, subject, body) values (%s, %s, %s) on conflict do nothing"
        connection.execute(statement, astuple(alert))


def send_waiting(connection: Connection, send: Callable[[Alert], None]) -> int:
    """Send the waiting alerts, oldest first. If one cannot be sent, it and the rest stay for the next try."""
    with connection.advisory_lock(Lock.ALERTS):
        waiting = connection.rows(
            "select alert_key, subject, body from ops.alerts where sent_at is null order by raised_at"
        )
        for row in waiting:
            send(Alert(*row))
            connection.execute("update ops.alerts set sent_at = now() where alert_key = %s", [row.alert_key])
    return len(waiting)


def count_waiting(connection: Connection) -> int:
    return int(connection.value("select count(*) from ops.alerts where sent_at is null"))
