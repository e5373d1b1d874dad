-- A stay enters once its discharge is known. Until then the patient is in crisis, and is not scored.
with stays as (
    select * from {{ ref('stg_stays') }}
    where end_known_week <= (select cutoff.last_week from {{ ref('stg_cutoff') }} as cutoff)
),

stay_weeks as (
    select
        stays.patient_key,
        stays.ward,
        weeks.event_week,
        stays.end_known_week as known_week,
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
        bit_or(day_bits) as day_bits,
        max(last_day) as event_day
    from stay_weeks
    group by patient_key, event_week, known_week, rollup (ward)
)

select
    *,
    {{ newly_known_days('day_bits', 'earlier') }} as days
from weeks
window earlier as (
    partition by patient_key, event_week, ward order by known_week rows between unbounded preceding and 1 preceding
)
