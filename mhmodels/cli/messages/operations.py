"""Formats the results of the weekly job and of operating the system."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

from mhmodels.cli.messages.dispatch import describes
from mhmodels.core import counted

if TYPE_CHECKING:
    from mhmodels.features.checks.findings import CheckResult
    from mhmodels.lists.feedback import FeedbackLoad
    from mhmodels.lists.publish import Publication
    from mhmodels.lists.task_scores import TaskScores
    from mhmodels.operations.demo import DemoResult
    from mhmodels.operations.forget import Erasure
    from mhmodels.operations.going_live import WentLive
    from mhmodels.operations.status import Status

_LEVELS = ("", "WARNING: ", "CRITICAL: ")
_WITHDRAWN = "`pause` withdrew that list. The teams get it only after `mhmodels score --republish REASON`."
_ADMINISTRATORS_STEPS = """\
Our tables' files are rewritten. The rest is for the server's administrator:
  1. Clear the write-ahead log: set wal_recycle = off, call pg_switch_wal() until pg_ls_waldir() shows no segment
     ahead of the current one, and then run CHECKPOINT twice. A replication slot that lags keeps old segments.
  2. Do the same on each replica.
  3. Expire the archived write-ahead log, base backups and disk snapshots from before now.
  4. Delete the server's logs from before now, if they record statements or errors, which can quote rows."""


@describes
def _verdict(verdict: CheckResult) -> Iterator[str]:
    yield str(verdict)  # a failed check's refusal says the same


@describes
def _publication(found: Publication) -> Iterator[str]:
    if run := found.run:
        waiting = f" {run.notes_not_encoded or 0:,} were scored without their latest notes, which are not encoded yet."
        yield (
            f"Published week {found.week} as run {found.run_id}, with {run.model_version}: "
            f"{run.patients_scored:,} patients scored, {found.listed:,} on {counted(found.lists, 'list')}, "
            f"{found.not_scored:,} not scored.{waiting * bool(run.notes_not_encoded)}"
        )
    else:
        yield (
            f"Week {found.week} is already published from this data and model." + f" {_WITHDRAWN}" * found.is_withdrawn
        )
    yield _team_files(found.folders)
    for scores in found.beside:
        yield from _task_scores(scores)


@describes
def _task_scores(found: TaskScores) -> Iterator[str]:
    if found.patients_scored is None:
        yield f"Week {found.week} is already published for {found.task} from this data and model."
    else:
        yield (
            f"Published week {found.week} for {found.task} in risk.task_scores, with {found.model_version}: "
            f"{found.patients_scored:,} patients scored."
        )


def _team_files(folders: Sequence[Path]) -> str:
    where = " and ".join(map(str, folders))
    return f"The teams' pages and workbooks are in {where}." if folders else "It has no team files."


@describes
def _went_live(found: WentLive) -> Iterator[str]:
    yield "Live mode is on."
    if found.week is None:
        yield "Teams get the next list that is published."
    else:
        yield (
            f"Week {found.week} is not delivered: {_WITHDRAWN}" if found.folders is None else _team_files(found.folders)
        )


@describes
def _feedback(load: FeedbackLoad) -> Iterator[str]:
    if load.patients:
        counts = ", ".join(f"{count:,} {name}" for name, count in load.yeses.items())
        yield f"Loaded answers on {load.patients:,} listed patients into risk.feedback: {counts}."
    else:
        yield f"{load.file.name} has no answer in its columns {', '.join(load.yeses)}. Nothing was loaded."


@describes
def _status(status: Status) -> Iterator[str]:
    return (f"{line.title:<10}{_LEVELS[line.level]}{line.text}" for line in status.lines)


@describes
def _erasure(erased: Erasure) -> Iterator[str]:
    yield (
        f"Erased {erased.rows:,} rows of {counted(erased.records, 'record')}, and took the patient out of "
        f"{erased.files:,} files. ops.forgotten has the audit entry, and later loads will leave them out."
        if erased.records
        else "This patient is forgotten already."
    )
    yield _ADMINISTRATORS_STEPS if erased.is_own_server else "Postgres's files and write-ahead log are cleared."
    if erased.models:
        yield (
            f"These models were trained on data that included the patient: {', '.join(erased.models)}. "
            "`mhmodels train` and `mhmodels notes train` make new ones, and MHMODELS_KEEP_MODELS_WEEKS deletes old."
        )
    inbox = f" The inbox still has {counted(erased.inbox_folders, 'loaded extract')}." * bool(erased.inbox_folders)
    yield (
        f"Extracts, and files that were copied elsewhere, are not reached.{inbox} "
        "A backup keeps the rows until it is restored."
    )
    for folder in erased.unreached_backups:
        yield f"Copy forgotten.txt and models/keys from {erased.home} into the backup that was at {folder}."


@describes
def _demo(demo: DemoResult) -> Iterator[str]:
    yield from (f"The top of team {row.team}'s list (simulated patients):" for row in demo.top_of_a_list[:1])
    for row in demo.top_of_a_list:
        yield f"  {row.position}. {row.patient_id}  {row.probability:.0%} chance of a crisis in 28 days"
        yield from (f"       {reason}" for reason in row.reasons)
    yield f"\nLook further with:\n  export MHMODELS_HOME={quote(str(demo.home))}"
    yield f"  export MHMODELS_ENCODER={quote(demo.encoder)} MHMODELS_QUOTE_NOTES=true"
    yield '  mhmodels sql "select * from risk.crisis_list"\n  mhmodels explain PATIENT\n  mhmodels evaluate'
    yield "  mhmodels down    # stops the demo's web app and database"
    yield f"\nThe web app is at {demo.address}. Sign in as:"
    yield from (f"  {name:<12} {password}" for name, password in demo.passwords.items())
