"""A local mail server."""

import socket
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def mail_server():
    """Gives the mails as they arrive, and the environment that sends alerts here."""
    mails = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            mail = message_from_bytes(envelope.content, policy=policy.default)
            mails.append(f"{envelope.rcpt_tos} {mail['Subject']} {mail.get_body().get_content()}")
            return "250 OK"

    server = Controller(Handler(), "127.0.0.1", free_port())
    server.start()
    connection = f"smtp://127.0.0.1:{server.port}?disable_ssl=true&disable_tls=true&from_email=mhmodels@localhost"
    try:
        yield mails, {"AIRFLOW_CONN_SMTP_DEFAULT": connection, "MHMODELS_ALERT_TO": "data@localhost,safety@localhost"}
    finally:
        server.stop()
