"""Mails alerts through Airflow's connection `smtp_default`."""

import smtplib
import time
from html import escape

from airflow.providers.smtp.hooks.smtp import SmtpHook
from airflow.sdk.exceptions import AirflowException

from mhmodels.core import Refusal
from mhmodels.operations.alerts import Alert

_WAITS = (1, 4, 10)  # seconds before each further try


class _PlainRelayHook(SmtpHook):
    @property
    def smtp_starttls(self) -> bool:
        return False


def send(to: str, alert: Alert) -> None:
    """Mail an alert. Each try has a new connection, since a server that answers 421 has closed the old one."""
    for wait in (*_WAITS, None):
        try:
            with _connect() as hook:
                body = "".join(f"<p>{escape(line)}</p>" for line in alert.body.splitlines())
                return hook.send_email_smtp(to=to, subject=f"mhmodels: {alert.subject}", html_content=body)
        except (OSError, AirflowException) as error:
            if wait is None:
                raise Refusal(f"An alert could not be mailed: {error}. Check AIRFLOW_CONN_SMTP_DEFAULT.") from None
            time.sleep(wait)
    return None


def _connect() -> SmtpHook:
    """Connect with TLS if the server offers it. Without TLS, connect only if there is no password to send."""
    hook = SmtpHook()
    try:
        return hook.get_conn()
    except smtplib.SMTPNotSupportedError:
        hook.__exit__(None, None, None)
        if hook.smtp_user or hook.auth_type == "oauth2":
            raise
        return _PlainRelayHook().get_conn()
