"""The web app as a service: its address, its database role, and running it in the background."""

import os
import time
from collections.abc import Mapping

from psycopg2.extensions import quote_ident

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.operations.processes import Services, answer_of
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import Cluster

HEALTHY = "The mhmodels web app is up."
NEEDS_ROLE = (
    "The web app needs a database role of its own. Ask the server's administrator for `create role mhmodels_web login "
    "password ...`, and put its URL in MHMODELS_WEB_DATABASE_URL."
)
_STARTING_SECONDS = 120


def address(settings: Settings) -> str:
    return str(settings.web_url).rstrip("/") if settings.web_url else f"http://{listens_at(settings)}"


def listens_at(settings: Settings) -> str:
    host = settings.web_host
    return f"[{host}]:{settings.web_port}" if host.version == 6 else f"{host}:{settings.web_port}"


def has_role(settings: Settings) -> bool:
    return bool(settings.web_database_url or not settings.database_url)


def open_for_web(settings: Settings) -> Warehouse:
    """The database as the web app's role. Where the pipeline's own role is at hand, it migrates and grants first."""
    if not has_role(settings):
        raise Refusal(NEEDS_ROLE)
    if settings.web_database_url:
        web = Warehouse(settings, settings.web_database_url.get_secret_value(), "MHMODELS_WEB_DATABASE_URL")
        owner = open_warehouse(settings) if settings.database_url else None
    else:
        owner = open_warehouse(settings)
        web = Warehouse(settings, Cluster(settings).web_dsn())
    with web.connect() as connection:
        role = quote_ident(connection.value("select current_user"), connection)
        # By the schemas' ids, since looking one up by name needs a right to it.
        if connection.value(
            "select bool_or(has_schema_privilege(oid, 'usage')) from pg_namespace where nspname = any(%s)",
            [["raw", "versions", "vectors", "staff", "risk", "care", "coding"]],
        ):
            raise Refusal(f"The role {role} can read patients' data with nobody signed in. {NEEDS_ROLE}")
    if owner:
        with owner.connect() as connection:
            connection.execute(
                f"grant usage on schema web to {role}; grant select on all tables in schema web to {role}"
            )
    return web


def _services(settings: Settings) -> Services:
    return Services(settings, "web")


def started_at(settings: Settings) -> str:
    """Its address when it was last started, since a service keeps the settings that it started with."""
    return (settings.folder("web") / "address").read_text()


def is_running(settings: Settings) -> bool | None:
    """None if it has not been started, or was stopped."""
    return _services(settings).running().get("web")


def start_web_app(settings: Settings, environment: Mapping[str, str] = os.environ) -> None:
    host = "localhost" if settings.web_host.is_unspecified else str(settings.web_host)
    with (services := _services(settings)).lock(), progress.bar("Starting the web app"):
        if is_running(settings):
            return
        if answer_of(host, settings.web_port, "/health"):
            raise Refusal(f"Port {settings.web_port} is in use. Set MHMODELS_WEB_PORT to another.")
        (settings.folder("web") / "address").write_text(address(settings))
        services.launch("web", ["mhmodels", "serve"], {**environment, "MHMODELS_HOME": str(settings.home)})
        deadline = time.monotonic() + _STARTING_SECONDS
        while answer_of(host, settings.web_port, "/health") != HEALTHY.encode():
            if not is_running(settings) or time.monotonic() > deadline:
                raise Refusal(f"The web app did not start. See {services.log('web')}.")
            time.sleep(0.2)


def stop_web_app(settings: Settings) -> bool:
    return _services(settings).stop()
