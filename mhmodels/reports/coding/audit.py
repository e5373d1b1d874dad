"""Each patient's suggestions, and where they disagree with the codes. Nothing here writes to a recorded diagnosis."""

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl

from mhmodels.store import Connection

LIKELY_MISSING, NO_SUPPORT = "likely_missing", "no_support"
_MIN_NOTES = {LIKELY_MISSING: 2, NO_SUPPORT: 5}
_CATCH_ALL = "other"  # it stands for no single code that could be added or removed


def suggestions(connection: Connection, labels: Sequence[str], cutoff: date) -> pl.DataFrame:
    """Suggestions for the patients in `recent` whose notes are all scored. The caller is inside `current_build`."""
    return connection.read_frame(
        """
        with notes as (
            select *, bool_and(probabilities is not null) over (partition by patient_id) as is_whole
            from recent left join coding.note_scores using (patient_id, text_hash)
        ), by_group as (
            select patient_id, diagnosis_group, avg(score) as probability, max(score) as highest,
                count(*)::integer as notes_read, min(written_on) as first_note, max(written_on) as last_note,
                (array_agg(written_on order by score desc, text_hash) filter (where not restricted))[1] as written_on,
                (array_agg(text_hash order by score desc, text_hash) filter (where not restricted))[1]::text
                    as text_hash
            from notes, unnest(%(labels)s, probabilities) as scores (diagnosis_group, score)
            where is_whole group by 1, 2
        ), coded as (
            select patient_key, diagnosis_group, max(last_day) as coded_until from derived.coded_groups group by 1, 2
        ), codes as (
            select patient_key, string_agg(distinct code, ', ') as codes from derived.coded_groups
            where last_day >= %(cutoff)s group by 1
        )
        select by_group.*, coalesce(display_id, patient_id) as record_number, codes,
            coalesce(coded_until >= %(cutoff)s, false) as is_coded,
            coalesce(coded_until >= first_note, false) as was_coded
        from by_group join derived.stg_patient_keys using (patient_id) join raw.patients using (patient_id)
        left join coded using (patient_key, diagnosis_group) left join codes using (patient_key)
        order by patient_id, diagnosis_group
        """,
        {"labels": list(labels), "cutoff": cutoff},
    )


def findings(suggested: pl.DataFrame, thresholds: Mapping[str, float]) -> pl.DataFrame:
    """Find likely missing and unsupported codes. One that ended during the notes' period is not missing."""
    rules = {
        LIKELY_MISSING: ~pl.col("was_coded") & (pl.col("probability") >= max(0.5, thresholds["f1"])),
        NO_SUPPORT: pl.col("is_coded") & (pl.col("highest") < thresholds["f2"]),
    }
    named = suggested.filter(pl.col("diagnosis_group") != _CATCH_ALL)
    found = pl.concat(
        named.filter(rule, pl.col("notes_read") >= _MIN_NOTES[finding]).with_columns(finding=pl.lit(finding))
        for finding, rule in rules.items()
    )
    return found.drop("highest", "is_coded", "was_coded").sort(
        "finding", -(pl.col("probability") - 0.5).abs(), "patient_id"
    )
