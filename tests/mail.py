"""A local mail server, and the manual's URL pointed at it."""

import re
import socket
import ssl
import subprocess
from contextlib import contextmanager
from email import message_from_bytes, policy
from pathlib import Path

from aiosmtpd.controller import Controller

MANUALS_URL = re.search(r"SMTP_DEFAULT='(.*)'", (Path(__file__).parents[1] / "docs" / "operating.md").read_text())[1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def certificate(folder):
    """Writes server.crt and server.key, for localhost."""
    made = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*made, "-keyout", "server.key", "-out", "server.crt"], cwd=folder, check=True, capture_output=True)
    return folder / "server.crt", folder / "server.key"


@contextmanager
def mail_server(*, busy=0, tls_in=None):
    """Gives the mails as they arrive, and the environment that sends alerts here.

    It is a plain relay, unless it has a folder for a certificate. Its first `busy` connections end with a 421.
    """
    mails, refused, context, environment = [], [], None, {}

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            if len(refused) < busy:
                refused.append(session)
                return "421 Too busy"
            mail = message_from_bytes(envelope.content, policy=policy.default)
            mails.append(f"{envelope.rcpt_tos} {mail['Subject']} {mail.get_body().get_content()}")
            return "250 OK"

    if tls_in:
        (context := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)).load_cert_chain(*certificate(tls_in))
        environment["SSL_CERT_FILE"] = str(tls_in / "server.crt")
    server = Controller(Handler(), "127.0.0.1", free_port(), tls_context=context, require_starttls=bool(context))
    server.start()
    environment["AIRFLOW_CONN_SMTP_DEFAULT"] = re.sub(r"//[^?]*", f"//localhost:{server.port}", MANUALS_URL)
    try:
        yield mails, environment | {"MHMODELS_ALERT_TO": "data@localhost,safety@localhost"}
    finally:
        server.stop()
