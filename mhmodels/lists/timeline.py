"""What happened to patients in the last year. The trust's code lists say what is a crisis, as in the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from mhmodels.core.weeks import DAY_FORMAT

TIMELINE_WEEKS, TREND_WEEKS = 52, 8
KINDS = {
    "crisis_stay": "Unplanned ward stay",
    "stay": "Other ward stay",
    "crisis": "Crisis event",
    "event": "Urgent contact, not counted as a crisis",
    "referral": "Referral",
    "attended": "Attended contact",
    "carer": "Contact with a carer",
    "missed": "Missed appointment",
    "assessment": "Risk assessment",
    "note": "Note",
}
_TIMELINES = """
    with events (patient_id, kind, detail, first_at, last_at, recorded_at) as (
        select patient_id, case when planned is not true and is_crisis is not false then 'crisis_stay' else 'stay' end,
            concat_ws(', ', case when planned then 'planned' end, ward), admitted_at,
            case when greatest(discharged_at, end_recorded_at) < %(known_until)s then discharged_at end, recorded_at
        from raw.admissions left join derived.wards using (ward)
        union all
        select patient_id, case when is_crisis is not false then 'crisis' else 'event' end, kind, occurred_at,
            occurred_at, recorded_at
        from raw.crisis_events left join derived.crisis_kinds using (kind)
        union all
        select patient_id, 'referral', service, referred_at, referred_at, recorded_at from raw.referrals
        union all
        select patient_id, case when attendance = 'dna' then 'missed' when kind = 'carer' then kind else 'attended' end,
            nullif(kind, 'carer'), occurred_at, occurred_at, recorded_at
        from raw.contacts where attendance is distinct from 'cancelled' and occurred_at < %(contacts_until)s
        union all
        select patient_id, 'assessment', null, assessed_at, assessed_at, recorded_at from raw.risk_assessments
        union all
        select patient_id, 'note', null, written_at, written_at, recorded_at from raw.notes where restricted is not true
    )
    select named.patient_id, array_agg(kind) as kinds, array_agg(detail) as details,
        array_agg(first_at::date) as first_days, array_agg(last_at::date) as last_days
    from ({named}) as named join derived.stg_patient_keys as own using (patient_id)
    join derived.stg_patient_keys as records using (patient_key) join events on records.patient_id = events.patient_id
    where first_at < %(until)s and (last_at is null or last_at >= %(week)s - 7 * {weeks})
        and (recorded_at is null or recorded_at < %(known_until)s)
    group by 1
"""


@dataclass(frozen=True)
class Event:
    kind: str
    detail: str | None
    first_day: date
    last_day: date | None  # none for a stay that has not ended

    @property
    def words(self) -> str:
        what = KINDS[self.kind] + (f" ({self.detail.replace('_', ' ')})" if self.detail else "")
        if self.last_day == self.first_day:
            return what
        return f"{what}, until {self.last_day:{DAY_FORMAT}}" if self.last_day else f"{what}, not ended"


def timelines_of(named: str) -> str:
    """A query for the rows of `care.timelines`, of the patients in another. It takes a context's parameters."""
    return _TIMELINES.format(named=named, weeks=TIMELINE_WEEKS)


def events_of(timelines: Sequence[Any]) -> list[Event]:
    """The events in a patient's row of `care.timelines`, if they have one, newest first."""
    events = (event for row in timelines for event in map(Event, *row[1:], strict=True))
    return sorted(events, key=lambda event: (event.first_day, event.kind, event.detail or ""), reverse=True)
