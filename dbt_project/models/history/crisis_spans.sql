with crisis_weeks as (
    select * from {{ to_build(ref('crisis_weeks')) }} as changed
),

stays as (
    select * from {{ to_build(ref('stg_stays')) }} as changed
),

-- `seen` holds the Mondays on which the last 7 days were known to hold a crisis. `happened` uses hindsight.
crises as (
    select
        patient_key,
        {{ weeks_between() }} as known,
        case when event_week = known_week then int4range(event_week, event_week + 1) end as seen,
        case when until_week is null then int4range(event_week, event_week + 1) end as happened
    from crisis_weeks
    union all
    select
        patient_key,
        {{ weeks_between() }} as known,
        {{ weeks_between(until='least(end_known_week, until_week)') }} as seen,
        case when until_week is null then int4range(event_week, end_day / 7 + 2) end as happened
    from stays
)

select
    patient_key,
    range_agg(known) as has_had_crisis,
    range_agg(seen) as in_crisis,
    range_agg(happened) as episodes
from crises
group by 1
