"""What is deleted once it is older than the trust wants to keep. By default nothing is."""

import re
import shutil
from datetime import date

from mhmodels.settings import Settings
from mhmodels.warehouse import vectors
from mhmodels.warehouse.connection import Connection, execute, value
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
