"""Crisis days and episodes, and from them who is scored and the label."""

from datetime import date, timedelta

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)


def monday(day):
    return day - day.weekday() * DAY


def counting(facts):
    return [fact for fact in facts if fact.cells["is_crisis"]]


def bed_days(stays, until):
    """A stay with no discharge is still running on the day before `until`."""
    return {
        stay.day + number * DAY
        for stay in counting(stays)
        for number in range(((stay.end or until - DAY) - stay.day).days + 1)
    }


def crisis_days(known, until):
    return {event.day for event in counting(known["crisis_events"])} | bed_days(known["admissions"], until)


def onsets(days, stable_weeks=1):
    weeks = set(map(monday, days))
    return sorted(week for week in weeks if weeks.isdisjoint(week - (gap + 1) * WEEK for gap in range(stable_weeks)))


def first_seen(person, known):
    days = [fact.day for table, facts in known.items() for fact in facts if table != "events"]
    return min([*filter(None, [person.registered]), *days], default=None)


def has_left(person, known, week):
    left = person.details.get("left_at")
    return left and left.date() < week and all(fact.day <= left.date() for facts in known.values() for fact in facts)


def is_scored(person, known, week, cohort="caseload"):
    days = crisis_days(known, week)
    if (person.died and person.died < week) or has_left(person, known, week) or (days and max(days) >= week - 7 * DAY):
        return False
    if cohort == "relapse":
        return bool(days) and first_seen(person, known) <= week - 91 * DAY
    records = [*person.registrations, *(fact.day for facts in known.values() for fact in facts)]
    is_open = any(not referral.end for referral in known["referrals"])
    return bool(days) or is_open or any(week - 52 * WEEK <= day < week for day in records)


def labels(person, weeks, cutoff, outcomes=None, horizon=4):
    """By default the outcomes are the crises' onsets."""
    starts = onsets(crisis_days(person.known_before(date.max), cutoff)) if outcomes is None else outcomes
    left = person.details.get("left_at")

    def label(week):
        if any(week <= start < week + horizon * WEEK for start in starts):
            return 1
        return None if left and week <= left.date() < week + horizon * WEEK else 0

    return {week: None if week + horizon * WEEK > cutoff else label(week) for week in weeks}
