"""The features of each source. `known` holds only the facts that were known before the sheet's week."""

from tests.features import categories
from tests.features.reference.crises import WEEK, bed_days, counting, crisis_days, first_seen, monday, onsets
from tests.features.reference.sheet import ends, having, highest, starts, still_open

_MENTAL_DISORDERS = {
    *("organic", "substance", "psychotic", "mood", "neurotic", "behavioural", "personality"),
    *("learning_disability", "developmental", "childhood_onset"),
}


def demographics(sheet, known, person):
    week, born = sheet.week, person.details.get("birth_date")
    sheet["age_years"] = born and week.year - born.year - ((week.month, week.day) < (born.month, born.day))
    sheet["weeks_since_first_seen"] = sheet.weeks_since(first_seen(person, known))
    for prefix, column, values in (
        ("sex", "sex", categories.SEXES),
        ("ethnicity", "ethnicity", categories.ETHNICITIES),
        ("marital", "marital_status", categories.MARITAL_STATUSES),
    ):
        for value in (*values, None):
            sheet[f"{prefix}_{value or 'unknown'}"] = person.details.get(column) == value


def crisis_events(sheet, known):
    events = known["crisis_events"]
    sheet.happened(starts(events), "crisis_events", "crisis_event")
    sheet.happened([event.day for event in events if event.day.isoweekday() in (6, 7)], "crisis_weekend")
    for kind in categories.CRISIS_KINDS:
        sheet.happened(starts(having(events, "kind", kind)), f"crisis_{kind}", f"crisis_{kind}")
    for level in 1, 2, 3:
        name = f"crisis_severity_{level}"
        sheet.happened(starts(having(events, "severity", level)), name, name)


def episodes(sheet, known):
    days = crisis_days(known, sheet.week)
    sheet.happened(days, "crisis_days", "crisis")
    sheet.happened(sorted(days)[:1], timed="first_crisis")
    sheet.happened(onsets(days), "crisis_episodes")
    sheet.happened(onsets(days, stable_weeks=2), "separate_episodes")
    if not days:
        sheet.update(crisis_episodes_per_year=None, crisis_days_per_episode=None)
        return
    years = sheet["weeks_since_first_crisis"] / 52 + 1
    sheet["crisis_episodes_per_year"] = sheet["crisis_episodes_ever"] / years
    sheet["crisis_days_per_episode"] = len(days) / sheet["crisis_episodes_ever"]


def last_episode(sheet, known):
    all_days = crisis_days(known, sheet.week)
    onset = max(onsets(all_days), default=sheet.week)
    days, earlier = [day for day in all_days if day >= onset], [day for day in all_days if day < onset]
    events = [event for event in counting(known["crisis_events"]) if event.day >= onset]
    stays = [stay for stay in counting(known["admissions"]) if stay.day >= onset]
    kinds = [event.cells["kind"] for event in events]
    values = {
        "days": len(days),
        "weeks": len(set(map(monday, days))),
        "events": len(events),
        "events_per_day": days and len(events) / len(days),
        "severity": highest(events, "severity"),
        "home_treatment_events": kinds.count("home_treatment"),
        "police_events": kinds.count("street_triage") + kinds.count("place_of_safety"),
        "liaison_events": kinds.count("liaison"),
        "out_of_area_events": kinds.count("out_of_area"),
        "admissions": len(stays),
        "bed_days": len(bed_days(stays, sheet.week)),
        "longest_stay": max((len(bed_days([stay], sheet.week)) for stay in stays), default=0),
        "observation_level": highest(stays, "observation_level"),
        "stable_weeks_before": (onset - monday(max(earlier))) // WEEK - 1 if earlier else None,
    }
    sheet.update({f"last_episode_{name}": value if days else None for name, value in values.items()})


def _with_patient(known):
    return [
        contact.day
        for contact in known["contacts"]
        if contact.cells["attendance"] in ("attended", None) and contact.cells["kind"] != "carer"
    ]


def _not_followed_up(days, known):
    last = max(days, default=None)
    return last is not None and not any(day > last for day in _with_patient(known))


def stays(sheet, known):
    stays = known["admissions"]
    planned = having(stays, "planned", True)
    discharges = ends(stay for stay in stays if not stay.cells["planned"])
    sheet.happened(starts(stays), "admissions", "admission")
    sheet.happened(starts(planned), "planned_stays", "planned_stay")
    sheet.happened(discharges, "ward_discharges", "ward_discharge")
    sheet.happened(bed_days(stays, sheet.week), "bed_days")
    sheet["planned_stay_current"] = bool(still_open(planned))
    sheet["ward_discharge_not_followed_up"] = _not_followed_up(discharges, known)
    for ward in categories.WARDS:
        on_ward = having(stays, "ward", ward)
        sheet.happened(starts(on_ward), f"admissions_{ward}", f"admission_{ward}")
        sheet.happened(bed_days(on_ward, sheet.week), f"bed_days_{ward}")
    for level in 1, 2, 3, 4:
        days = starts(having(stays, "observation_level", level))
        sheet.happened(days, f"admissions_observation_{level}", f"observation_level_{level}")


def contacts(sheet, known):
    contacts = [contact for contact in known["contacts"] if contact.cells["attendance"] != "cancelled"]
    days, missed = starts(contacts), starts(having(contacts, "attendance", "dna"))
    cancelled = starts(having(known["contacts"], "attendance", "cancelled"))
    sheet.happened(days, "contacts", "contact")
    sheet.happened(missed, "contacts_dna", "contact_dna")
    sheet.happened(cancelled, "appointments_cancelled", "appointment_cancelled")
    sheet.happened(_with_patient(known), "contacts_with_patient", "contact_with_patient")
    sheet.happened(starts(having(contacts, "planned", False)), "contacts_unplanned", "contact_unplanned")
    for kind in categories.CONTACT_KINDS:
        sheet.happened(starts(having(contacts, "kind", kind)), f"contacts_{kind}", f"contact_{kind}")
    for weeks in 4, 12:
        before = [day for day in days if sheet.within(day, 2 * weeks) and not sheet.within(day, weeks)]
        sheet[f"contacts_change_{weeks}w"] = sheet[f"contacts_{weeks}w"] - len(before)
    recent = sheet["contacts_24w"]
    sheet["contacts_dna_share_24w"] = sheet["contacts_dna_24w"] / recent if recent else None
    sheet["contact_dna_not_followed_up"] = _not_followed_up(missed, known)


def referrals(sheet, known):
    referrals = known["referrals"]
    sheet.happened(starts(referrals), "referrals", "referral")
    sheet.happened(ends(referrals), "referrals_closed", "referral_closed")
    sheet["referrals_open"] = len(still_open(referrals))
    sheet["last_referral_just_closed"] = not still_open(referrals) and sheet["referrals_closed_4w"] > 0
    for source in categories.SOURCES:
        days = starts(having(referrals, "source", source))
        sheet.happened(days, f"referrals_from_{source}", f"referral_from_{source}")
    for service in categories.SERVICES:
        sent = having(referrals, "service", service)
        sheet.happened(starts(sent), f"referrals_to_{service}", f"referral_to_{service}")
        sheet[f"referrals_to_{service}_open"] = len(still_open(sent))
    for priority in categories.PRIORITIES:
        sheet.happened(starts(having(referrals, "priority", priority)), f"referrals_{priority}", f"referral_{priority}")
    for reason in categories.DISCHARGE_REASONS:
        days = ends(having(referrals, "discharge_reason", reason))
        sheet.happened(days, f"referrals_closed_{reason}", f"referral_closed_{reason}")


def _current(sheet, assessments):
    """The latest assessment if it was in the last 52 weeks, with any others made in the same second."""
    latest = max((assessment.at for assessment in assessments), default=None)
    return [assessment for assessment in assessments if assessment.at == latest and sheet.within(assessment.day, 52)]


def risks(sheet, known):
    assessments = known["risk_assessments"]
    current = _current(sheet, assessments)
    sheet.happened(starts(assessments), "risk_assessments", "risk_assessment")
    for risk in categories.RISKS:
        sheet[f"risk_{risk}"] = highest(current, risk)
        sheet.happened(starts(having(assessments, risk, True)), f"found_risk_{risk}", f"found_risk_{risk}")
    found = [sum(assessment.cells[risk] is True for risk in categories.RISKS) for assessment in current]
    sheet["risks_found"] = max(found, default=None)


def wellbeing(sheet, known):
    assessments = known["wellbeing_assessments"]
    sheet.happened(starts(assessments), "wellbeing_assessments", "wellbeing_assessment")
    for factor in categories.FACTORS:
        sheet[f"wellbeing_{factor}"] = highest(_current(sheet, assessments), factor)
        sheet[f"wellbeing_worst_{factor}"] = highest(assessments, factor)


def diagnoses(sheet, known, groups):
    diagnoses = known["diagnoses"]
    sheet.happened(starts(diagnoses), "diagnoses", "diagnosis")
    sheet["diagnoses_open"] = len(still_open(diagnoses))
    for when, among in ("ever", diagnoses), ("current", still_open(diagnoses)):
        held = {group for diagnosis in among for group in diagnosis.cells["groups"]}
        sheet.update({f"dx_{group}_{when}": group in held for group in groups})
        has_illness = bool(held & {"psychotic", "mood", "neurotic", "personality"})
        sheet[f"dx_dual_{when}"] = "substance" in held and has_illness
        sheet[f"dx_groups_{when}"] = len(held & _MENTAL_DISORDERS)


def legal_statuses(sheet, known):
    for status in categories.STATUSES:
        spells = having(known["legal_statuses"], "status", status)
        sheet.happened(starts(spells), f"legal_{status}", f"legal_{status}")
        sheet[f"under_{status}_current"] = bool(still_open(spells))
    sheet.happened(ends(having(known["legal_statuses"], "status", "detained")), timed="detention_ended")


def plans_and_notes(sheet, known):
    sheet.happened(starts(known["crisis_plans"]), "crisis_plans", "crisis_plan")
    sheet.happened(starts(known["notes"]), "notes", "note")
    sheet["crisis_plan_in_date"] = sheet["crisis_plans_52w"] > 0
