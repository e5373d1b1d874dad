"""Deletes the files, models and records that are past the trust's retention periods. By default nothing is deleted."""

import re
import shutil
from datetime import date

from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK
from mhmodels.lists import runs
from mhmodels.store import Connection, Lock, ModelKind, Registry


def expire_team_files(connection: Connection, settings: Settings) -> None:
    """Delete old team files and patient pages, and their rows in schema `care`. The newest week always stays."""
    if not settings.keep_team_files_weeks:
        return
    newest = connection.value("select max(week) from risk.runs where status = 'published'")
    oldest = min(newest, settings.today() - settings.keep_team_files_weeks * WEEK)
    for table in "patients", "trends", "quotes":
        connection.execute(f"delete from care.{table} where week < %s", [oldest])
    for root in settings.folder("teams"), settings.delivery_folder():
        for folder in root.glob("*/*"):
            named = re.fullmatch(r"(?:replaced-|withdrawn-)?(\d{4}-\d\d-\d\d)(?:-run-\w+)?", folder.name)
            if named and named[1] < str(oldest) and (folder / ".run").exists():
                shutil.rmtree(folder)
    for page in settings.folder("patients").glob("*.html"):
        if date.fromtimestamp(page.stat().st_mtime) < oldest:
            page.unlink()


def expire_models(connection: Connection, settings: Settings) -> None:
    """Delete old models' files. Their rows stay, for the scores that name them.

    It keeps those in use, the champion that a rollback would restore, and the one behind the newest list.
    """
    if not settings.keep_models_weeks:
        return
    with connection.advisory_lock(Lock.REGISTRY):
        tasks, notes = Registry.of_each_task(connection), Registry(connection, ModelKind.NOTES)
        crisis = (version for each in tasks for version in (*each.in_use().values(), each.previous_champion()))
        needed = (*crisis, notes.champion(), runs.newest(connection))
        connection.execute(
            "update ops.model_versions set deleted_at = now() "
            "where deleted_at is null and trained_at < now() - %s and model_version != all(%s)",
            [settings.keep_models_weeks * WEEK, [each.model_version for each in needed if each]],
        )
        for row in connection.rows("select kind, model_version from ops.model_versions where deleted_at is not null"):
            if (folder := ModelKind(row.kind).folder(settings) / row.model_version).exists():
                shutil.rmtree(folder)


def expire_staff_records(connection: Connection, settings: Settings) -> None:
    """Delete old reviews, each with all its versions, and log entries. A removed account goes once none names it."""
    if weeks := settings.keep_reviews_weeks:
        connection.execute(
            """
            delete from staff.reviews where (patient_id, week, team) in (
                select patient_id, week, team from staff.reviews
                group by 1, 2, 3 having max(written_at) < now() - %(age)s
            );
            delete from staff.coding_decisions where written_at < now() - %(age)s
            """,
            {"age": weeks * WEEK},
        )
    if weeks := settings.keep_access_log_weeks:
        connection.execute("delete from staff.access_log where viewed_at < now() - %s", [weeks * WEEK])
    unnamed = " and ".join(
        f"not exists (select from staff.{table} where account_id = accounts.account_id)"
        for table in ("reviews", "coding_decisions", "access_log")
    )
    connection.execute(f"delete from staff.accounts where removed_at is not null and {unnamed}")
