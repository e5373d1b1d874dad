"""What happened to one patient, and when."""

from datetime import date

import polars as pl

from mhmodels.store import Connection

# Each lane's table, first day, last day and condition.
LANES = {
    "Ward stays": ("admissions", "admitted_at", "coalesce(discharged_at, 'infinity')", "true"),
    "Crisis events": ("crisis_events", "occurred_at", "occurred_at", "true"),
    "Referrals": ("referrals", "referred_at", "referred_at", "true"),
    "Attended contacts": ("contacts", "occurred_at", "occurred_at", "coalesce(attendance, 'attended') = 'attended'"),
    "Missed appointments": ("contacts", "occurred_at", "occurred_at", "attendance = 'dna'"),
    "Risk assessments": ("risk_assessments", "assessed_at", "assessed_at", "true"),
    "Notes": ("notes", "written_at", "written_at", "restricted is not true"),
}


def timeline(connection: Connection, patient_id: str, since: date, until: date) -> pl.DataFrame:
    lanes = (
        f"""
        select '{lane}'::text as lane, greatest({first}, %(since)s)::date as first,
            least({last}, %(until)s)::date as last
        from raw.{table}
        where patient_id in (select patient_id from derived.stg_patient_keys where survivor_id = %(patient)s)
            and {condition} and {last} >= %(since)s and greatest({first}, recorded_at) < %(until)s
        """
        for lane, (table, first, last, condition) in LANES.items()
    )
    return connection.read_frame(" union all ".join(lanes), {"patient": patient_id, "since": since, "until": until})
