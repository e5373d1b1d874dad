-- A stay enters once its discharge is known. Until then the patient is in crisis, and is not scored.
with stays as (
    select * from {{ to_build(ref('stg_stays')) }} as changed
    where end_known_week < coalesce(until_week, end_known_week + 1)
),

stay_weeks as (
    select
        stays.patient_key,
        stays.ward,
        weeks.event_week,
        stays.end_known_week as known_week,
        stays.until_week,
        covered.day_bits,
        covered.last_day
    from stays
    cross join lateral generate_series(stays.event_week, stays.end_day / 7 + 1) as weeks (event_week)
    cross join
        lateral (
            select
                {{ days_as_bits('days.day') }} as day_bits,
                max(days.day) as last_day
            from generate_series(weeks.event_week * 7 - 7, weeks.event_week * 7 - 1) as days (day)
            where days.day between stays.event_day and stays.end_day
        ) as covered
),

weeks as (
    select
        patient_key,
        case when grouping(ward) = 1 then 'any' else ward end as ward,
        event_week,
        known_week,
        until_week,
        bit_or(day_bits) as day_bits,
        max(last_day) as event_day
    from stay_weeks
    group by patient_key, event_week, known_week, until_week, rollup (ward)
)

select * from ({{ with_distinct_days('weeks', 'patient_key, ward') }}) as bed_weeks
