"""What is deleted once it is older than the trust wants to keep. By default nothing is."""

import re
import shutil
from datetime import UTC, date, datetime

from mhmodels.operation import inbox
from mhmodels.publish import runs
from mhmodels.registry import note_models, versions
from mhmodels.settings import Settings
from mhmodels.warehouse import vectors
from mhmodels.warehouse.connection import Connection, execute, rows, value
from mhmodels.warehouse.locks import Lock, holding
from mhmodels.weeks import WEEK


def oldest_note(settings: Settings) -> date | None:
    return settings.today() - settings.keep_notes_weeks * WEEK if settings.keep_notes_weeks else None


def expire_notes(connection: Connection, oldest: date | None) -> None:
    """The words go. The row stays, since features count notes."""
    if oldest and execute(
        connection, "update raw.notes set text = null where written_at < %s and text is not null", [oldest]
    ):
        vectors.delete_orphans(connection)


def expire_team_files(connection: Connection, settings: Settings) -> None:
    """With the rows behind them. The newest week always stays."""
    if not settings.keep_team_files_weeks:
        return
    newest = value(connection, "select max(week) from risk.runs where status = 'published'")
    oldest = min(newest, settings.today() - settings.keep_team_files_weeks * WEEK)
    for table in "patients", "trends", "quotes":
        execute(connection, f"delete from care.{table} where week < %s", [oldest])
    for root in settings.folder("teams"), settings.delivery_folder():
        for folder in root.glob("*/*"):
            named = re.fullmatch(r"(?:replaced-|withdrawn-)?(\d{4}-\d\d-\d\d)(?:-run-\w+)?", folder.name)
            if named and named[1] < str(oldest) and (folder / ".run").exists():
                shutil.rmtree(folder)
    for page in settings.folder("patients").glob("*.html"):
        if date.fromtimestamp(page.stat().st_mtime) < oldest:
            page.unlink()


def expire_inbox(connection: Connection, settings: Settings) -> None:
    """Only folders that are as they were loaded. One that is waiting, refused or changed stays."""
    if settings.keep_inbox_weeks is None:
        return
    root, oldest = settings.inbox_folder(), datetime.now(UTC) - settings.keep_inbox_weeks * WEEK
    for arrival in inbox.loaded(connection, root):
        if arrival.loaded_at and arrival.loaded_at < oldest and arrival.folder != root:
            if arrival.folder.is_symlink():  # what it leads to is not ours
                arrival.folder.unlink()
            else:
                shutil.rmtree(arrival.folder)


def expire_models(connection: Connection, settings: Settings) -> None:
    """Their files go, and their rows stay for the scores that name them.

    It keeps those in use, the champion that a rollback would restore, and the one behind the newest list.
    """
    if not settings.keep_models_weeks:
        return
    with holding(connection, Lock.REGISTRY):
        needed = (
            *versions.in_use(connection).values(),
            versions.previous_champion(connection),
            note_models.in_use(connection),
            runs.newest(connection),
        )
        kept = [each.model_version for each in needed if each]
        for table, folder in ("models", settings.folder("models")), ("note_models", settings.folder("models", "notes")):
            execute(
                connection,
                f"update ops.{table} set deleted_at = now() "
                "where deleted_at is null and trained_at < now() - %s and model_version != all(%s)",
                [settings.keep_models_weeks * WEEK, kept],
            )
            for (version,) in rows(connection, f"select model_version from ops.{table} where deleted_at is not null"):
                if (folder / version).exists():
                    shutil.rmtree(folder / version)
