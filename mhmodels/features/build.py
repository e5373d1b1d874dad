"""Building the features, and reading a build that cannot change underfoot."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from mhmodels.core.weeks import resolve_week
from mhmodels.features.catalogue import features
from mhmodels.features.common_codes import choose_common_codes
from mhmodels.features.dbt import DbtProject
from mhmodels.store import Build, Connection, Lock, Warehouse, builds

_WEEK_MODELS = "week_part_*+"


def build(warehouse: Warehouse, week: date | None = None, *, preload: str | None = None) -> Build:
    """Brings the histories up to date and, given a week, puts it in `features.scored_weeks`. Work done is skipped."""
    with warehouse.connect() as connection, connection.advisory_lock(Lock.DATA):
        if not connection.value("select exists (select from ops.common_codes)"):
            _choose_codes(warehouse, connection)
        return _build(DbtProject(warehouse, connection), connection, week, preload)


def review_common_codes(warehouse: Warehouse) -> None:
    """Before training, and not every Monday: a new code's features must be built for all weeks."""
    with warehouse.connect() as connection:
        if connection.value("select exists (select from raw.events) and exists (select from ops.common_codes)"):
            with connection.advisory_lock(Lock.DATA):
                _choose_codes(warehouse, connection)


def _choose_codes(warehouse: Warehouse, connection: Connection) -> None:
    choose_common_codes(connection, features(DbtProject(warehouse, connection).declared))


def _build(project: DbtProject, connection: Connection, week: date | None, preload: str | None) -> Build:
    with project.dbt_lock():
        monday = resolve_week(week, builds.stored_cutoff(connection))
        if built := builds.latest_build(connection, project.hash):
            if week and not builds.holds_week(connection, built, week):
                project.run(
                    connection,
                    f"Building week {week}",
                    week,
                    "run",
                    "--no-write-json",
                    "--select",
                    _WEEK_MODELS,
                    preload=preload,
                )
            return built
        is_incremental = builds.begin_build(connection, project.hash, project.code_lists, project.declared)
        chosen = ["--select", "config.materialized:incremental", _WEEK_MODELS] * is_incremental
        chosen += [] if week else ["--exclude", _WEEK_MODELS]
        project.run(connection, "Building the features", monday, "build", "--no-write-json", *chosen, preload=preload)
        builds.finish_build(connection)
        built = builds.latest_build(connection, project.hash)
        assert built is not None
        return built


@contextmanager
def current_build(
    warehouse: Warehouse, week: date | None = None, *, preload: str | None = None
) -> Iterator[tuple[Connection, Build]]:
    """Holds off loads and builds. It builds first if the data has changed, so nothing stale is ever read."""
    while True:
        with warehouse.connect() as connection, connection.advisory_lock(Lock.DATA, shared=True):
            built = builds.latest_build(connection, DbtProject(warehouse, connection).hash)
            if built and (week is None or builds.holds_week(connection, built, resolve_week(week, built.cutoff))):
                yield connection, built
                return
        build(warehouse, week, preload=preload)


def choose_week(warehouse: Warehouse, week: date | None = None) -> date:
    with warehouse.connect() as connection:
        return resolve_week(week, builds.stored_cutoff(connection))


def write_docs(warehouse: Warehouse) -> Path:
    """dbt's documentation as one page. It holds no patient data."""
    week = choose_week(warehouse)
    build(warehouse, week)
    with (
        warehouse.connect() as connection,
        connection.advisory_lock(Lock.DATA),
        (project := DbtProject(warehouse, connection)).dbt_lock(),
    ):
        project.run(connection, "Writing the dbt docs", week, "docs", "generate", "--static")
        return (project.folder / "target" / "static_index.html").replace(
            warehouse.settings.folder("reports") / "dbt-docs.html"
        )
