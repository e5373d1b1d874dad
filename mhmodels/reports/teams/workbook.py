"""A team's list as a workbook, with columns for its answers."""

from datetime import date
from pathlib import Path

from mhmodels.lists.sections import NOT_SCORED
from mhmodels.reports.pages import chances, day
from mhmodels.reports.teams.read import Patient, TeamWeek
from mhmodels.reports.week_info import WeekInfo
from mhmodels.reports.workbooks import PATIENT_ID, WorkbookColumn, add_sheet, workbook

_WHO = (WorkbookColumn("Record number"), WorkbookColumn("Care coordinator"))
_CONTACTS = (WorkbookColumn("Last attended", 12), WorkbookColumn("Next booked", 12))
_TEAMS = WorkbookColumn("Other teams", 22)
_NOT_PRINTED = {"Recent weeks, oldest first": 24, "From the notes": 55, _TEAMS.title: 22, "Week": 14, "Team": 14}
_LIST = (
    WorkbookColumn("Place", 7),
    *_WHO,
    *(WorkbookColumn(title, 10, choices=("Yes", "No")) for title in ("Reviewed", "Agreed", "Acted")),
    WorkbookColumn("New or rising", 9),
    WorkbookColumn("Chance", 9, "0.0%"),
    WorkbookColumn("Reasons", 48),
    *_CONTACTS,
    WorkbookColumn("In hospital since", 12),
    *(WorkbookColumn(title, width, is_printed=False) for title, width in _NOT_PRINTED.items()),
    PATIENT_ID,
)


def write_team_workbook(file: Path, about: WeekInfo, team: TeamWeek) -> None:
    title = f"{team.name}: week of {day(about.week)}" + " (simulated patients)" * about.is_simulated
    others = "; ".join(f"{count:,} {NOT_SCORED[reason]}" for reason, count in team.not_scored.items())
    preamble = [
        f"Review list for {title}",
        f"Data up to the start of {day(about.data_as_of)}. An order in which to review the caseload.",
        "Not being listed does not mean being safe. The page beside this file says how to use it.",
        f"In crisis, on a ward or just left one: {len(team.in_crisis):,}. See the sheet 'In crisis' first. "
        f"Others not scored: {others or 'none'}.",
        "Answer Yes or No: did you review the patient, agree that they needed it, and act on it?",
    ]
    sheets = [("In crisis", "What happened", team.in_crisis), ("Left the list", "Why", team.left)]
    if team.added or team.removed:
        sheets.append(("Changed", "Added, or why removed", [*team.added, *team.removed]))
        preamble[0] += ". It replaces an earlier list: see the sheet 'Changed'."
    with workbook(file) as book:
        add_sheet(book, "List", preamble, _LIST, [_listed(patient, about.week, team.team) for patient in team.listed])
        for name, heading, patients in sheets:
            rows = [
                (*_who(patient), patient.remark, *_contacts(patient), patient.other_teams, patient.patient_id)
                for patient in patients
            ]
            add_sheet(
                book,
                name,
                [f"{name}, for {title}"],
                (*_WHO, WorkbookColumn(heading, 50), *_CONTACTS, _TEAMS, PATIENT_ID),
                rows,
            )


def _who(patient: Patient) -> tuple[object, ...]:
    return patient.record_number, patient.care_coordinator


def _contacts(patient: Patient) -> tuple[object, ...]:
    return patient.last_contact, patient.next_contact


def _listed(patient: Patient, week: date, team: str) -> tuple[object, ...]:
    return (
        patient.position,
        *_who(patient),
        *[None] * 3,
        patient.remark,
        patient.probability,
        "\n".join(reason.description for reason in patient.reasons),
        *_contacts(patient),
        patient.on_ward_since,
        chances(patient.trend),
        "\n".join(f"{day(quote.written_on)}: {quote.sentence}" for quote in patient.quotes) or None,
        patient.other_teams,
        week,
        team,
        patient.patient_id,
    )
