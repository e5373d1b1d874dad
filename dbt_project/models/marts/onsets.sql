-- The week before an onset holds no crisis, so an episode always starts with an event or an admission.
with starts as (
    select
        patient_key,
        event_day
    from {{ ref('stg_crisis_events') }}
    where is_crisis and until_week is null
    union all
    select
        patient_key,
        event_day
    from {{ ref('stg_stays') }}
    where until_week is null
)

select
    starts.patient_key,
    date '0001-01-01' + min(starts.event_day) as onset
from starts
inner join {{ ref('cohort') }} as cohort on starts.patient_key = cohort.patient_key
where starts.event_day / 7 = any(cohort.onset_weeks)
group by starts.patient_key, starts.event_day / 7
