"""Where a team's files go: TEAM/WEEK/. A team has one folder, so that access to it is granted once."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

from mhmodels.lists.places import UNASSIGNED

_RUN = ".run"


def folder_name(team: str) -> str:
    """A team's folder name: unique even on a disk that ignores case, and safe from path traversal."""
    if team == UNASSIGNED or (re.fullmatch(r"[A-Z0-9][A-Z0-9_-]{0,59}", team) and team != UNASSIGNED.upper()):
        return team
    readable = re.sub(r"[^A-Za-z0-9]+", "-", team).strip("-")[:50] or "team"
    return f"{readable}.{hashlib.sha256(team.encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class TeamFolders:
    """The teams' folders for one week and run. The caller holds the publishing lock."""

    root: Path
    week: date
    run_id: int

    def has(self, team: str) -> bool:
        return self._folder(team).exists()

    def retire_earlier_runs(self) -> None:
        self._retire("replaced", keeping=str(self.run_id))

    def withdraw(self) -> None:
        self._retire("withdrawn")

    def _retire(self, why: str, keeping: str | None = None) -> None:
        """Delete a run's pages and rename its folders as a warning. Workbooks stay, as they may hold answers."""
        for folder in list(self.root.glob(f"*/{self.week}")):
            run = (folder / _RUN).read_text() if (folder / _RUN).exists() else "unknown"
            if run != keeping:
                (folder / "list.html").unlink(missing_ok=True)
                names = (f"{why}-{self.week}-run-{run}{'_' * again}" for again in count())
                folder.rename(next(free for free in map(folder.with_name, names) if not free.exists()))

    @contextmanager
    def drafting(self, team: str) -> Iterator[Path]:
        """Yield a draft folder, which then becomes the team's atomically."""
        folder = self._folder(team)
        folder.parent.mkdir(exist_ok=True)
        draft = folder.with_name(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        (draft / _RUN).write_text(str(self.run_id))
        for file in draft.iterdir():
            file.chmod(0o660 if file.suffix == ".xlsx" else 0o640)  # parent folders control access
        draft.rename(folder)

    def _folder(self, team: str) -> Path:
        return self.root / folder_name(team) / str(self.week)
